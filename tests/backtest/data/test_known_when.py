"""When a value becomes known, through any chain of a dataset's methods."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import backtest
from backtest import Dataset
from tests.support.markets import months, simulated, typed
from tests.support.scripted import Calls

NAN = np.nan


class TestDelay:
    def test_reaches_what_was_derived_and_nothing_else(self):
        formulas = {"a": lambda f: f.x1.diff(), "b": lambda f: f.a**2, "c": lambda f: f.x2}
        data = simulated(40)
        after = data.derive(**formulas).delay("x1", months=3)
        assert_array_equal(
            after.published(), data.delay("x1", months=3).derive(**formulas).published()
        )
        assert [after.lags[name] for name in "abc"] == [3, 3, 0]

    @pytest.mark.parametrize(
        "formula",
        [
            lambda f: f[["x1", "x2"]].mean(axis=1),
            lambda f: f.filter(like="x").sum(axis=1),
            lambda f: f.get("x1", f.x2),
            lambda f: f.to_numpy()[:, 5],
            lambda f: f.eval("x1 * x3"),
        ],
    )
    def test_however_the_formula_reads_the_column(self, formula):
        assert simulated(12).derive(z=formula).delay("x1", months=2).lags["z"] == 2

    def test_two_delayed_inputs_delay_the_result_once(self):
        data = simulated(12).derive(z=lambda f: f.x1 + f.x2)
        assert data.delay("x1", "x2", "z", months=1).lags["z"] == 1
        assert data.delay("x1", months=2).delay("x2", months=1).lags["z"] == 2

    def test_after_between_and_resample(self):
        data = typed([0.0] * 12, lags=1, x=range(1, 13)).derive(z=lambda f: 10 * f.x)
        later = data.between("2000-04").resample(3).delay("x", months=1).published()
        assert (later["x"].tolist(), later["z"].tolist()) == ([4, 7, 10], [40, 70, 100])

    def test_lags_add_before_they_round(self):
        years = pd.period_range("2000", periods=4, freq="Y")
        data = Dataset(pd.Series(0.05, years), 0.0, pd.DataFrame({"x": [1, 2, 3, 4]}, years), 1)
        data = data.derive(z=lambda f: f.x)
        for name in "xz":
            assert_array_equal(data.delay("x", months=11).published()[name], [NAN, 1, 2, 3])
            assert_array_equal(data.delay("x", months=12).published()[name], [NAN, NAN, 1, 2])


class TestQuarterlyValuesOnMonthlyRows:
    QUARTERS = pd.period_range("2000Q1", periods=4, freq="Q")

    def test_are_summed_once_each(self):
        data = typed([0.0] * 12).join(pd.Series(1.0, self.QUARTERS, name="q"), lags=0)
        assert data.resample(12, rules={"q": "sum"}).published()["q"].item() == 4

    def test_label_their_own_months(self):
        flag = pd.Series([0, 0, 1, 0], self.QUARTERS, name="flag")
        data = typed([0.0] * 6 + [0.01] * 3 + [0.0] * 3).join(flag, lags=0, hindsight=["flag"])
        assert data.labels["flag"].tolist() == [0] * 6 + [1] * 3 + [0] * 3
        parts = backtest.run(Calls(lambda history: 1.0), data).split("flag")
        assert parts["growth"].max() == pytest.approx(1.01**12 - 1)


def test_another_future_leaves_the_past_alone():
    quarters = pd.Series([1.0, 2.0], pd.period_range("2000Q1", periods=2, freq="Q"), name="q")
    data = typed([0.01] * 6, 0.001, lags=1, x=range(1, 7)).join(quarters, lags=0)
    other = data.with_future(4, lambda values, later: -values)
    assert_array_equal(other.published()[:4], data.published()[:4])
    assert other.published().iloc[-1][["returns", "risk_free", "x", "q"]].tolist() == [
        -0.01, -0.001, -5, -2,
    ]  # fmt: skip


STEPS = st.one_of(
    st.tuples(st.sampled_from(["delay", "between", "resample"]), st.integers(0, 5)),
    st.tuples(st.sampled_from(["derive", "rebuild", "join", "published"]), st.just(0)),
)


@settings(max_examples=150)
@given(st.sampled_from("MQY"), st.integers(0, 7), st.lists(STEPS, max_size=6))
def test_no_chain_of_methods_makes_a_value_known_earlier(frequency, lag, steps):
    """Each value is the month in which it is published, so no close may show a later one."""
    periods = pd.period_range("1995", "2004-12", freq=frequency)
    stamps = pd.Series(periods.asfreq("M", "end").asi8 + lag, periods, name="x")
    data = Dataset(pd.Series(0.0, months(36)), 0.0, stamps, lag)
    # The newest column, the one that it descends from by derive, and that one's delay so far.
    name, source, delay = "x", "x", 0
    for number, (step, size) in enumerate(steps):
        if step == "delay":
            data, delay = data.delay(source, months=size), delay + size
        elif step == "between" and len(data) > size + 2:
            data = data.between(data.calendar.period(size))
        elif step == "resample" and data.calendar.months == 1 and len(data) > 12:
            data = data.resample(3 * (1 + size % 2), ending=1 + size)
        elif step == "derive":
            data = data.derive(**{f"x{number}": lambda frame, name=name: frame[name]})
            name = f"x{number}"
        elif step in ("rebuild", "join", "published") and len(data) > 5:
            table = data.published() if step == "published" else data.predictors
            column = table[name].rename(f"x{number}")
            if column.iloc[: -data.calendar.periods_in(data.lags[name]) or None].isna().all():
                continue
            data = data.join(column, 0) if step == "join" else Dataset(data.returns, 0.0, column)
            name = source = column.name
        assert not (data.published()[name] + delay > data.calendar.ends).any()

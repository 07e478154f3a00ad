"""What each close sees of a series with vintages."""

import gc
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import backtest
from backtest import DataError, Dataset, LookAheadError, SettingsError, datasets
from backtest.extending import histories, last_history
from tests.support.markets import simulated, typed
from tests.support.vintages import as_seen, joined, tidy

NAN = np.nan
SMALL = {
    "2000-03-15": {"1999-12": 9, "2000-01": 10, "2000-02": 11},
    "2000-04-15": {"1999-12": 9, "2000-01": 10, "2000-02": 12, "2000-03": 13},
    # None in May. June's has a new base, lacks the early months and brings two new ones.
    "2000-06-30": {"2000-02": 120, "2000-03": 130, "2000-04": 140, "2000-05": 150},
}


def small(months=7, rows=SMALL, **marks):
    return typed([0.01] * months).join(datasets.vintages(tidy(rows), "x"), **marks)


def seen(data, name="x"):
    return [history[name] for history in histories(data)]


def test_each_close_sees_its_own_vintage_on_the_dates_of_first_release():
    expected = [
        [NAN], [NAN, NAN], [9, 10, 11], [9, 10, 12, 13], [9, 10, 12, 13, 13],
        [NAN, NAN, 120, 130, 130, 150], [NAN, NAN, 120, 130, 130, 150, 150],
    ]  # fmt: skip
    # The arrays are kept from close to close, so a later vintage must not overwrite them.
    for found, wanted in zip(seen(small()), expected, strict=True):
        assert_array_equal(found, wanted)
    assert_array_equal(small().published().x, [one[-1] for one in expected])


@given(st.integers(0, 99), st.integers(1, 4), st.integers(0, 3), st.integers(0, 40))
def test_histories_equal_the_slow_reading_of_the_table(seed, every, delay, start):
    data, table = joined(simulated(60), first=12, seed=seed, every=every, delay=delay)
    data = data.between(data.calendar.period(start))
    for history in histories(data):
        if len(history) % 4 == seed % 4:
            expected = as_seen(table, data.calendar.index[: len(history)])
            assert_array_equal(history["level"], expected)
            assert_array_equal(history.frame()["level"], expected)


def test_no_later_vintage_can_be_reached_from_a_history():
    history = next(histories(small(), 4))
    history["x"]
    pending, visited, numbers = [history], set(), set()
    while pending:
        one = pending.pop()
        if id(one) in visited or isinstance(one, type):
            continue
        visited.add(id(one))
        if isinstance(one, np.ndarray):
            numbers |= set(one.ravel().tolist())
            pending.append(one.base)
        pending += gc.get_referents(one)
    assert 13 in numbers
    assert not numbers & {120, 130, 140, 150}


def test_delay_puts_off_every_vintage_and_what_is_derived_from_it():
    data = small(8).derive(twice=lambda frame: 2 * frame.x).delay("x", months=1)
    assert_array_equal(seen(data)[4], [NAN, 9, 10, 12, 13])
    assert_array_equal(seen(data, "twice")[4], [NAN, 18, 20, 24, 26])
    assert_array_equal(data.published().x, [NAN, NAN, NAN, 11, 13, 13, 150, 150])
    assert_array_equal(data.resample(2).published().x, [NAN, 11, 13, 150])


def test_resample_adds_up_observations_and_not_repeated_rows():
    data = small(6).resample(3, rules={"x": "sum"})
    assert_array_equal(seen(data)[0], [9 + 10 + 11])
    assert_array_equal(seen(data)[1], [NAN, 130 + 140 + 150])
    assert_array_equal(seen(small(6).resample(3))[1], [120, 150])


def test_a_quarter_fills_the_months_until_the_next_is_out_and_is_summed_once():
    quarters = pd.period_range("1998Q1", "2000Q3", freq="Q")
    rows = {
        str(last.asfreq("M") + 2): {str(q): 1.0 + i for i, q in enumerate(quarters) if q <= last}
        for last in quarters[8:]
    }
    data = small(12, rows)
    assert_array_equal(seen(data)[-1], [7, 8, 8, 8, 9, 9, 9, 10, 10, 10, 11, 11])
    assert_array_equal(seen(data.resample(12, rules={"x": "sum"}))[-1], [8 + 9 + 10 + 11])


def test_derive_works_inside_each_vintage():
    data, table = joined(simulated(70), every=2)
    derived = data.derive(
        growth=lambda frame: np.log(frame.level).diff(3),
        mixed=lambda frame: frame.growth * frame.x1,
        plain=lambda frame: frame.x1 + 1,
    )
    assert derived.vintages == ("level", "growth", "mixed")
    assert "without vintages: x1" in derived.notes["mixed"]
    for history in histories(derived):
        stood = pd.Series(as_seen(table, data.calendar.index[: len(history)]))
        assert_allclose(history["mixed"], np.log(stood).diff(3) * history["x1"])
    final = np.log(data.revised().published().level).diff(3)
    assert_allclose(derived.revised().published().growth, final)


def test_derive_still_refuses_a_formula_that_looks_ahead():
    with pytest.raises(LookAheadError, match="looks ahead"):
        small().derive(ahead=lambda frame: frame.x.shift(-1))


def test_derive_names_the_vintage_in_which_it_fails():
    with pytest.raises(DataError, match="infinite in 2000-03, on the 2000-04 vintage of 'x'"):
        small().derive(inverse=lambda frame: 1 / (frame.x - 12))


def test_predictors_gives_the_last_vintage_as_hindsight():
    data = small()
    assert_array_equal(data.predictors.x, [NAN, 120, 130, 140, 150, NAN, NAN])
    assert data.hindsight == ()
    rebuilt = Dataset(data.returns, 0.0, data.predictors)
    assert (rebuilt.hindsight, rebuilt.lags) == (("x",), {"x": 1})


def test_revised_has_the_newest_values_on_the_same_dates_and_is_hindsight():
    data = small().revised()
    assert_array_equal(last_history(data)["x"], [NAN, NAN, 120, 130, 130, 150, 150])
    assert_array_equal(seen(data)[2], [NAN, NAN, 120])
    assert (data.vintages, data.hindsight, data.released) == ((), ("x",), ("x",))


def test_revised_releases_nothing_that_the_user_withheld():
    with pytest.raises(LookAheadError, match="'x' was made with hindsight"):
        last_history(small(hindsight=["x"]).revised())["x"]


def test_the_screen_reads_each_close_s_newest_value():
    data = simulated(120)
    months, coming = data.calendar.index, data.returns.shift(-1).fillna(0.0)
    rows = {
        # Only the first release gives the next return away. Every revision hides it.
        month: {**dict.fromkeys(months[:row], 0.0), month: coming[month]}
        for row, month in enumerate(months)
    }
    data = data.join(datasets.vintages(tidy(rows), "x"))
    assert backtest.screen(data).suspect["x"]


def test_the_hash_covers_revisions_that_a_close_can_see_and_no_others():
    def changed(vintage, date):
        return {**SMALL, vintage: {**SMALL[vintage], date: 77}}

    assert small(rows=changed("2000-04-15", "2000-01")).fingerprint != small().fingerprint
    assert small(5, changed("2000-06-30", "2000-02")).fingerprint == small(5).fingerprint
    assert pickle.loads(pickle.dumps(small())).fingerprint == small().fingerprint


def test_lags_and_vintages_after_the_data_are_refused():
    with pytest.raises(SettingsError, match="their own dates of release"):
        small(lags=1)
    with pytest.raises(DataError, match=r"first vintage .* 2000-03"):
        small(2)

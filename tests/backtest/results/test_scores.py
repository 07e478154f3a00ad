import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import backtest
from backtest import DataError, Timing
from backtest.statistics.significance import henriksson_merton, t_ratio
from signals import HistoricalMean, Regression
from strategies import BuyAndHold, MeanVariance, MertonTiming
from tests.support.markets import simulated, typed
from tests.support.scripted import Holds, Predicts

R = [0.02, -0.01, 0.03, 0.00]


def summary(strategy, data, **settings):
    return backtest.run(strategy, data, start="2000-01", **settings).summary()


def digits(value):
    return pytest.approx(value, abs=5e-7)


@pytest.mark.parametrize(
    ("bill", "sharpe"),
    [
        (0.0, 1.897367),
        (0.002, 1.517893),
        ([0.002] * 4, 1.517893),
        ([0.001, 0.002, 0.003, 0.004], 1.405564),
    ],
)
def test_sharpe_ratio(bill, sharpe):
    assert summary(BuyAndHold(), typed(R, bill))["sharpe"] == digits(sharpe)


def test_no_month_is_lost_from_growth():
    scores = summary(BuyAndHold(), typed([0.01] * 12))
    assert (scores["growth"], scores["wealth"]) == (digits(0.126825), digits(1.126825))


def test_the_first_loss_counts_as_drawdown():
    assert summary(BuyAndHold(), typed([-0.20, 0.05, -0.10]))["max_drawdown"] == digits(-0.244)


def test_accuracy_against_a_chosen_rival():
    forecasts = [0.01, 0, 0.015, 0.005, 0, 0]
    strategy = Timing(Predicts(lambda history: forecasts[len(history)]), MertonTiming())
    scores = summary(strategy, typed([*R, 0.01]), against=Predicts(lambda history: 0.005))
    assert scores[["r2_oos", "clark_west", "clark_west_p"]].tolist() == digits(
        [0.511111, 1.559626, 0.059424]
    )


def test_what_does_not_apply_is_nan():
    scores = summary(Holds(0.0), typed(R, [0.001, 0.002, 0.003, 0.004]))
    assert (
        scores[["sharpe", "cer_gain", "r2_oos", "clark_west", "break_even_cost_cer"]].isna().all()
    )
    assert np.isnan(summary(BuyAndHold(), typed(R))["break_even_cost"])


def test_switches_count_changes_among_out_long_and_short():
    script = [0.5, 1.0, 0.0, -0.2, 0.3, 0.3, 0.0]
    assert summary(Holds(script=script), typed([0.01] * 6))["switches"] == 3


def test_cer_gain_is_over_the_same_rule_fed_the_mean():
    data, rule = simulated(), MeanVariance(risk_aversion=5)
    own, mean = (
        backtest.run(Timing(signal, rule), data, start="2006", cost=0.004)
        for signal in (Regression("x1"), HistoricalMean())
    )
    cer = [12 * (r.returns.mean() - 2.5 * r.returns.var()) for r in (own, mean)]
    assert own.summary()[["cer", "cer_gain"]].tolist() == pytest.approx([cer[0], cer[0] - cer[1]])


def test_active_scores_are_against_the_chosen_benchmark():
    data = simulated(assets=2)
    result = backtest.run(Holds([1, 0]), data, benchmark=[0.6, 0.4])
    active = (data.returns @ [0.4, -0.4]).iloc[1:]
    expected = [12 * active.mean(), 12**0.5 * active.std(), 12**0.5 * active.mean() / active.std()]
    scores = result.summary()[["active_return", "tracking_error", "information_ratio"]]
    assert scores.tolist() == pytest.approx(expected)


def test_a_benchmark_in_percent_is_refused():
    with pytest.raises(backtest.SettingsError, match=r"60% is 0\.6"):
        backtest.run(BuyAndHold(), simulated(assets=2), benchmark=[60, 40])


class TestBreakEven:
    @pytest.mark.parametrize("seed", range(6))
    def test_in_or_out_has_a_closed_form(self, seed):
        strategy = Timing(Regression("x1", window=24), MertonTiming())
        result = backtest.run(strategy, simulated(300, seed=seed))
        scores, passive = result.summary(), (1 + result.benchmark_returns).prod()
        expected = 1 - (passive / scores["wealth"]) ** (1 / scores["switches"])
        assert scores["break_even_cost"] == pytest.approx(expected, rel=1e-9)

    def test_paying_it_erases_the_lead(self):
        data, strategy = (
            simulated(400, seed=3),
            Timing(Regression(["x1", "x2", "x3", "x4"]), MeanVariance()),
        )
        scores = backtest.run(strategy, data, benchmark=0.6).summary()
        at_wealth = backtest.run(strategy, data, benchmark=0.6, cost=scores["break_even_cost"])
        assert at_wealth.wealth.iloc[-1] == pytest.approx((1 + at_wealth.benchmark_returns).prod())
        at_cer = backtest.run(strategy, data, cost=scores["break_even_cost_cer"])
        assert scores["cer_gain"] > 0.01
        assert at_cer.summary()["cer_gain"] == pytest.approx(0, abs=1e-12)

    def test_is_infinite_when_no_cost_matters(self):
        assert summary(Holds(0.0), typed([-0.01, -0.02]))["break_even_cost"] == np.inf
        assert summary(Holds(0.0), typed([0.01, 0.02]))["break_even_cost"] == -np.inf
        assert summary(Holds(1.0), typed(R), benchmark=0.5)["break_even_cost"] == np.inf


@given(st.integers(0, 2**16), st.integers(5, 3_000), st.floats(0, 1))
def test_henriksson_merton_is_the_hypergeometric_tail(seed, count, skill):
    random = np.random.default_rng(seed)
    up = np.append(random.random(count) < 0.6, [True, False])
    called = np.where(random.random(count + 2) < skill / 3, up, random.random(count + 2) < 0.7)
    tail = stats.hypergeom.sf((called & up).sum() - 1, len(up), up.sum(), called.sum())
    expected = [called[up].mean(), 1 - called[~up].mean(), tail]
    assert henriksson_merton(1.0 * called, 1.0 * up) == pytest.approx(expected, 1e-8, 1e-290)


def test_newey_west_equals_statsmodels():
    values = np.convolve(np.random.default_rng(0).normal(0.1, 1, 200), np.ones(5), "valid")
    fit = sm.OLS(values, np.ones(len(values))).fit(
        cov_type="HAC", cov_kwds={"maxlags": 8, "use_correction": True}
    )
    assert t_ratio(values, 8) == pytest.approx(fit.tvalues[0])


def test_the_cer_test_holds_its_size():
    random, rejections = np.random.default_rng(0), 0
    base = simulated(240, assets=2)
    for _ in range(400):
        returns = pd.DataFrame(random.normal(0.006, 0.04, (240, 2)), base.returns.index)
        result = backtest.run(Holds([1, 0]), backtest.Dataset(returns, 0.0), benchmark=[0, 1])
        rejections += result.summary()["cer_vs_benchmark_p"] < 0.1
    assert stats.binomtest(rejections, 400, 0.1).pvalue > 0.01


class TestParts:
    @pytest.fixture
    def result(self):
        return backtest.run(Timing(Regression("x1"), MeanVariance()), simulated())

    def test_a_sub_period_scores_as_a_run_over_it(self, result):
        strategy = Timing(Regression("x1"), MeanVariance())
        alone = backtest.run(strategy, simulated(), start="2008", end="2011").summary()
        same = [
            "periods",
            "sharpe",
            "cer",
            "cer_gain",
            "wealth",
            "max_drawdown",
            "r2_oos",
            "clark_west",
        ]
        assert result.summary(start="2008", end="2011")[same].tolist() == pytest.approx(
            alone[same].tolist()
        )

    def test_a_split_scores_each_group(self, result):
        state = simulated().predictors["state"]
        for by in ("state", state, state.to_timestamp()):
            split = result.split(by)
            assert split["periods"].sum() == len(result.index)
            expected = 12 * result.returns.groupby(state[result.index]).mean()
            assert split["mean_return"].tolist() == pytest.approx(expected.tolist())
        assert result.summary(where="state")["cer"] == split.loc[1, "cer"]

    def test_months_outside_the_run_are_refused(self, result):
        with pytest.raises(DataError, match="covers 2005-02 to 2013-04"):
            result.summary(start="2001")


def test_a_ruined_run_ranks_last():
    line_up = {"ruined": Holds(2.0), "poor": Holds(1.0), "safe": Holds(0.0)}
    comparison = backtest.compare(line_up, typed([0.1, 0.3, -0.6, 0.1]))
    assert comparison.ranking(by="volatility").index.tolist() == ["poor", "safe", "ruined"]


@pytest.mark.filterwarnings("error")
def test_growth_and_drawdown_outlast_a_wealth_too_large_for_a_float():
    result = backtest.run(BuyAndHold(), typed([0.2] * 4500 + [-0.3]), start="2000-01")
    found = result.summary()
    assert found["wealth"] == result.wealth.iloc[-1] == np.inf
    assert found["growth"] == pytest.approx(np.expm1(12 * np.log1p(result.returns).mean()))
    assert found["max_drawdown"] == pytest.approx(-0.3)


def test_a_year_or_quarter_stands_for_the_part_of_it_that_the_run_covers():
    data = simulated(120)
    first, last = data.calendar.period(0).year + 2, data.calendar.period(0).year + 7
    result = backtest.run(Holds(0.6), data, start=f"{first}-05", end=f"{last}-11")
    for start, end in ((str(first), str(last)), (f"{first}Q2", f"{last}Q4")):
        assert result.summary(start=start, end=end).equals(result.summary())
    assert result.summary(start=str(last), end=str(last))["periods"] == 11
    for outside in ({"end": f"{last}-12"}, {"end": str(last + 1)}, {"start": f"{first}Q1"}):
        with pytest.raises(DataError, match="The run covers"):
            result.summary(**outside)

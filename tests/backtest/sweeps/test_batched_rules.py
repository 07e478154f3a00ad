"""Every rule's batch gives what single runs do, and refuses what they refuse."""

import itertools
import math
import warnings

import pytest

from backtest import BacktestError, Timing, run, sweep
from backtest.scores.table import SCORES
from backtest.sweeps.scorer import Scorer
from backtest.sweeps.settings import changed
from signals import HistoricalMean, Regression
from strategies import (
    ChangeLimit,
    ConstantMix,
    EWMAVariance,
    FractionalKelly,
    MeanVariance,
    MertonShare,
    MertonTiming,
    NoTradeBand,
    PowerUtility,
    RebalanceEvery,
    Tactical,
    TrendFollowing,
    VolatilityManaged,
    VolatilityTarget,
)
from tests.support.days import with_days
from tests.support.markets import simulated
from tests.support.scripted import Holds, Predicts
from tests.support.sweeps import assert_row_is

DATA = simulated()
SIGNAL = Regression("x1")
BOUNDS = [(-1, 2), (0.2, 0.7), (-math.inf, math.inf), (1, 0)]
TRACKED = Tactical(0.6, ranges=0.4, tracking_error=0.02)
RULES = [
    (MertonShare(), {"risk_aversion": [2, 7, 0], "bounds": BOUNDS}),
    (FractionalKelly(), {"fraction": [0.1, 0.9, 0, -1], "max_leverage": [None, 0.8]}),
    (PowerUtility(), {"bounds": BOUNDS, "max_leverage": [None, 0.8]}),
    (PowerUtility(), {"risk_aversion": [1, 4.5, -1], "bounds": BOUNDS}),
    (ConstantMix(), {"mix": [None, 0, -0.5, 1.4, math.inf]}),
    (TRACKED, {"policy": [-0.2, 0.6, 1.2], "ranges": [0, 0.7, 3], "risk_aversion": [2, 9]}),
    (TRACKED, {"ranges": [(0.1, 1.4), (0.7, 0.9)], "tracking_error": [None, 0.03, 0.9]}),
    (Tactical(0.6, ranges=1), {"cash": [(-0.3, 0.5), (0.1, 0.9), (0.5, 0.9), (0.4, 0.4)]}),
    (VolatilityTarget(), {"volatility": [0.05, 0.3, 2], "max_leverage": [0.5, 2, 0]}),
    (VolatilityTarget(MeanVariance()), {"volatility": [0.1, 0.4], "rule.max_leverage": [1, None]}),
    (VolatilityTarget(MertonShare(), volatility=0.3), {"rule.bounds": BOUNDS}),
    (VolatilityTarget(TRACKED), {"volatility": [0.02, 0.4], "max_leverage": [0.3, 2]}),
    (VolatilityManaged(), {"min_periods": [1, 2, 30, 999], "max_leverage": [0.9, 3]}),
    (VolatilityManaged(MeanVariance()), {"rule.risk_aversion": [2, 9], "rule.bounds": BOUNDS}),
    (ChangeLimit(MertonTiming()), {"limit": [0, 0.01, 0.3, 5]}),
    (RebalanceEvery(MeanVariance()), {"months": [0, 1, 5, 12], "ending": [1, 12, 13]}),
    (NoTradeBand(MeanVariance()), {"width": [0, 0.05, 0.4, -1], "rule.bounds": BOUNDS}),
    (NoTradeBand(ConstantMix(), width=0.1, trade_to="target"), {"rule.mix": [-1, 0.5, 1, 1.6]}),
    (
        NoTradeBand(ChangeLimit(TRACKED), width=0.3),
        {"rule.limit": [0.002, 0.1], "rule.rule.policy": [0.4, 1.0]},
    ),
    (
        RebalanceEvery(NoTradeBand(VolatilityManaged(MeanVariance()), width=0.1)),
        {"months": [2, 3], "rule.rule.rule.risk_aversion": [2, 8]},
    ),
]


@pytest.fixture
def singles(monkeypatch):
    """The variants that left the batched route."""
    seen, result = [], Scorer.result
    monkeypatch.setattr(Scorer, "result", lambda self, i: seen.append(i) or result(self, i))
    return seen


def refused(strategy, data, grid, **settings):
    """Hold each row to its single run, and count those that have none."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*variants failed")
        table = sweep(strategy, data, grid, **settings)
    for row, values in enumerate(itertools.product(*grid.values())):
        changes = dict(zip(grid, values, strict=True))
        terms = {name: changes.pop(name) for name in ("cost", "fee") if name in changes}
        try:
            own = changed(strategy, {tuple(key.split(".")): one for key, one in changes.items()})
            single = run(own, data, start=table.attrs["start"], **terms, **settings)
        except BacktestError as error:
            assert table["error"][row] == str(error)
        else:
            assert_row_is(table.iloc[row], single, SCORES)
    return table["error"].count()


@pytest.mark.parametrize(("rule", "grid"), RULES, ids=lambda one: type(one).__name__)
def test_only_what_is_refused_leaves_the_batch(rule, grid, singles):
    grid = {f"allocation.{key}": values for key, values in grid.items()}
    assert refused(Timing(SIGNAL, rule), DATA, grid, cost=0.002) == len(singles)


def test_a_schedule_on_quarters(singles):
    grid = {"allocation.months": [1, 3, 4, 12], "allocation.ending": [2, 12]}
    refused(Timing(SIGNAL, RebalanceEvery(MeanVariance())), simulated(400).resample(3), grid)
    assert singles == []


def test_a_count_that_is_no_whole_number_is_refused():
    grid = {"allocation.months": [2, 2.5, 3.0, 4]}
    assert refused(Timing(SIGNAL, RebalanceEvery(MeanVariance())), DATA, grid) == 2


def test_a_wrapper_around_a_timing_is_batched_too(singles):
    strategy = RebalanceEvery(ChangeLimit(Timing(SIGNAL, MeanVariance())))
    grid = {"months": [1, 4], "rule.limit": [0.05, 0.2], "rule.rule.signal.window": [70, None]}
    refused(strategy, DATA, grid | {"rule.rule.allocation.risk_aversion": [2, 6]})
    assert singles == []


@pytest.mark.parametrize("strategy", [TrendFollowing(), Holds(0.4), Timing(SIGNAL, PowerUtility())])
def test_the_terms_of_any_strategy_are_batched(strategy, singles):
    refused(strategy, DATA, {"cost": [0, 0.01], "fee": [0, 0.02]}, benchmark=0.7)
    assert singles == []


@pytest.mark.parametrize("days_late", [0, 2])
def test_days_need_no_single_runs(days_late, singles):
    grid = {"allocation.risk_aversion": [2, 6], "cost": [0, 0.01]}
    refused(Timing(SIGNAL, MeanVariance()), with_days(DATA), grid, days_late=days_late, fee=0.01)
    assert singles == []


def test_a_rule_that_reads_its_holdings_sees_the_late_ones():
    grid = {"allocation.limit": [0.01, 0.02, 0.1, 0.3]}
    refused(Timing(SIGNAL, ChangeLimit(MeanVariance())), with_days(DATA), grid, days_late=2)


def test_a_rule_that_began_before_the_first_month_keeps_its_holdings():
    class Gathers(Predicts):
        def forecast(self, history):
            self.seen = getattr(self, "seen", 0) + 1
            return history.excess[-6:].mean() if self.seen > 3 else None

    strategy = Timing(Gathers(None), ChangeLimit(MeanVariance()))
    limits, start = [0.01, 0.02, 0.1, 0.3], DATA.calendar.period(80)
    table = sweep(strategy, DATA, {"allocation.limit": limits}, start=start)
    single = Timing(Gathers(None), ChangeLimit(MeanVariance(), limit=0.01))
    assert_row_is(table.iloc[0], run(single, DATA, start=start), SCORES)


@pytest.mark.parametrize("widths", [[0.5, None, 0.05, 0.1], [None, 0.5, 0.05, 0.1]])
def test_the_common_start_waits_for_a_band_that_needs_a_variance(widths):
    strategy = Timing(HistoricalMean(), NoTradeBand(MertonTiming(), width=0.1), EWMAVariance())
    assert refused(strategy, DATA, {"allocation.width": widths}) == 0


def test_bands_of_stated_widths_wait_for_no_variance(singles):
    strategy = Timing(HistoricalMean(), NoTradeBand(MertonTiming()), EWMAVariance())
    table = sweep(strategy, DATA, {"allocation.width": [0.5, 0.2, 0.05, 0.1]})
    assert str(table.attrs["start"]) == "2000-02"
    assert singles == []

"""Late trades and closed assets leave every built-in equal to its event loop."""

import numpy as np
import pytest

from backtest import Allocation, BacktestError, Dataset, Signal, Timing, Variance
from backtest.checks.audit import first_change
from backtest.engine.decisions import Engine
from signals import MPP, HistoricalMean, Regression
from strategies import (
    Blend,
    ChangeLimit,
    ConstantWeights,
    MeanVariance,
    MertonTiming,
    NoTradeBand,
    RebalanceEvery,
    TrendFollowing,
    VolatilityTarget,
)
from tests.support.built_ins import built_ins, example, with_usual_columns
from tests.support.markets import simulated

WHOLE = simulated(130, 3)
RESTLESS = HistoricalMean(window=12)
TIMED = Timing(Regression("x1", min_periods=20), MeanVariance())
QUARTERLY = RebalanceEvery(ConstantWeights([0.5, 0.3, 0.1]), months=3)
PLUGINS = {cls.__name__: example(cls, assets=WHOLE.assets) for cls in built_ins()} | {
    "a blend of timings": Blend([TIMED, TrendFollowing()]),
    "a band around a blend": NoTradeBand(Blend([TIMED, TrendFollowing()]), width=0.05),
    "a blend that stands still": Blend([QUARTERLY, RebalanceEvery(TIMED, months=3)]),
    "a scaled sleeve": VolatilityTarget(Blend([QUARTERLY])),
    "two limits, late to begin": Timing(
        Regression("x1", min_periods=90),
        ChangeLimit(NoTradeBand(MeanVariance(), width=0.1), limit=0.2),
    ),
}


def closing():
    returns = WHOLE.returns
    returns.iloc[100:, 1] = np.nan
    return Dataset(returns, WHOLE.risk_free, WHOLE.predictors)


def as_strategy(plugin):
    if isinstance(plugin, Signal):
        return Timing(plugin, MeanVariance())
    if isinstance(plugin, Variance):
        return Timing(RESTLESS, MeanVariance(), plugin)
    return Timing(RESTLESS, plugin) if isinstance(plugin, Allocation) else plugin


def assert_routes_agree(strategy, data, days_late=0):
    def decided(paths):
        engine = Engine(data.panel, paths=paths, days_late=days_late)
        engine.opens = 100
        try:
            return engine.decide(strategy, 80)
        except BacktestError as error:
            return type(error)

    loop, whole = decided(False), decided(True)
    if isinstance(loop, type):
        assert whole is loop
    else:
        assert first_change(loop, whole, len(data)) is None
        assert len(loop.weights) == len(whole.weights)


@pytest.mark.parametrize("name", PLUGINS)
def test_an_asset_that_closes(name):
    assert_routes_agree(as_strategy(PLUGINS[name]), with_usual_columns(closing()))


@pytest.mark.parametrize("name", [n for n, p in PLUGINS.items() if not isinstance(p, Signal)])
def test_trades_a_day_late(name):
    assert_routes_agree(as_strategy(PLUGINS[name]), with_usual_columns(WHOLE), days_late=1)


@pytest.mark.parametrize(
    ("timing", "assets"),
    [
        (TIMED, 1),
        (TIMED, 3),
        (Timing(Regression("x1", target="log", horizon=3), MeanVariance(), "forecast"), 1),
        (Timing(RESTLESS, MertonTiming()), 1),
        (Timing(RESTLESS, NoTradeBand(MeanVariance(), width=0.1)), 3),
        (Timing(MPP(["x1", "x2"], window=60), MeanVariance()), 3),
    ],
)
def test_a_timing_inside_a_blend_takes_its_whole_path(timing, assets):
    data, blend = simulated(130, assets), Blend([timing])
    assert Engine(data.panel).trusts(blend)
    alone = Engine(data.panel, paths=False).decide(timing, 80)
    np.testing.assert_allclose(
        Engine(data.panel).decide(blend, 80).weights, alone.weights, atol=1e-9
    )

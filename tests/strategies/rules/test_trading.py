import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import backtest
from backtest import Forecast, SettingsError, Signal, Timing
from signals import HistoricalMean, Regression
from strategies import MeanVariance, MertonTiming
from strategies.rules.constant import ConstantMix
from strategies.rules.trading import ChangeLimit, NoTradeBand, RebalanceEvery
from tests.support.markets import simulated, typed
from tests.support.rules import Fixed, Scripted

RESTLESS = HistoricalMean(window=6)


def on_a_flat_market(wrap, script):
    timing = Timing(Fixed(0.0), wrap(Scripted(script)))
    return backtest.run(timing, typed([0.0] * len(script)), start="2000-01").weights.tolist()


def test_a_band_trades_to_its_edge_or_to_the_target():
    script = [0.5, 0.58, 0.9, 0.75, 0.0]
    edge = on_a_flat_market(lambda rule: NoTradeBand(rule, width=0.1), script)
    assert edge == pytest.approx([0.5, 0.5, 0.8, 0.8, 0.1])
    target = on_a_flat_market(lambda rule: NoTradeBand(rule, width=0.1, trade_to="target"), script)
    assert target == pytest.approx([0.5, 0.5, 0.9, 0.75, 0.0])


def test_a_change_limit_opens_in_full_and_then_steps():
    stepped = on_a_flat_market(lambda rule: ChangeLimit(rule, limit=0.4), [1, 0, 0, 0, 0, 1])
    assert stepped == pytest.approx([1, 0.6, 0.2, 0, 0, 0.4])


@given(st.integers(0, 99), st.integers(1, 3), st.floats(0.01, 0.5))
def test_turnover_never_exceeds_the_limit(seed, assets, limit):
    timing = Timing(RESTLESS, ChangeLimit(MertonTiming(), limit=limit))
    assert backtest.run(timing, simulated(60, assets, seed)).turnover.max() <= limit + 1e-15


@pytest.mark.parametrize("assets", [1, 3])
@pytest.mark.parametrize("start", ["2001-01", "2001-03"])
def test_trades_only_at_the_calendar_months_and_otherwise_exactly_nothing(assets, start):
    rule = RebalanceEvery(ConstantMix([0.3] * assets), months=3, ending=2)
    turnover = backtest.run(Timing(RESTLESS, rule), simulated(60, assets), start=start).turnover
    assert ((turnover != 0) == turnover.index.month.isin([2, 5, 8, 11])).all()


def test_on_quarterly_data_it_trades_at_the_first_close_that_is_due():
    rule = RebalanceEvery(ConstantMix(0.6), months=12, ending=5)
    turnover = backtest.run(Timing(RESTLESS, rule), simulated(60).resample(3)).turnover
    assert ((turnover != 0) == (turnover.index.quarter == 2)).all()


def test_an_inner_limit_sees_the_real_holdings():
    rule = RebalanceEvery(ChangeLimit(MertonTiming(), limit=0.1), months=6)
    turnover = backtest.run(Timing(RESTLESS, rule), simulated(160)).turnover
    assert turnover.max() == pytest.approx(0.1)


def test_a_constant_target_gets_the_known_small_cost_band():
    """For a fixed weight w the best half-width is (1.5 cost w^2 (1 - w)^2 / aversion)^(1/3)."""
    data = typed(np.random.default_rng(0).normal(0.0, 0.02, 2400))
    rule = NoTradeBand(ConstantMix(0.6), cost=0.001)
    result = backtest.run(
        Timing(Fixed(0.6 * 3 * 0.02**2, 0.02**2), rule, variance="forecast"), data
    )
    edge = abs(result.weights[result.turnover.shift() > 0].iloc[-1] - 0.6)
    # The widths that are tried lie a factor of sqrt(2) apart.
    assert 2**-0.5 < edge / (1.5 * 0.001 * 0.24**2 / 3) ** (1 / 3) < 2**0.5


@pytest.mark.parametrize("spell", [1, 4, 24])
def test_the_band_loses_about_as_little_as_the_best_in_hindsight_when_the_target_jumps(spell):
    script = np.repeat(np.random.default_rng(0).uniform(0, 1.5, 600 // spell), spell)

    class Jumpy(Signal):
        def forecast(self, history):
            return Forecast(3 * 0.002 * script[min(len(history), 599)], 0.002)

    def loss(**settings):
        timing = Timing(Jumpy(), NoTradeBand(MeanVariance(), **settings), "forecast")
        result = backtest.run(timing, typed([0.0] * 600), start="2000-01")
        return (1.5 * 0.002 * (result.weights - script) ** 2 + 0.005 * result.turnover).mean()

    assert loss(cost=0.005) < 1.1 * min(loss(width=width) for width in (0, 0.05, 0.1, 0.3, 0.8))


@pytest.mark.parametrize("rule", [MeanVariance(), MertonTiming()])
def test_the_band_does_not_waste_strong_forecasts_that_press_on_the_bounds(rule):
    data, signal = simulated(600, 4, seed=1), Regression(["x1", "x2"])
    plain, banded = (
        backtest.run(Timing(signal, one), data, cost=0.005).summary()
        for one in (rule, NoTradeBand(rule))
    )
    assert banded["turnover"] < plain["turnover"]
    assert banded["cer"] > plain["cer"] - 0.002


def test_the_band_grows_with_cost_from_nothing():
    data, plain = simulated(160), MeanVariance(risk_aversion=10)
    turnover = [
        backtest.run(Timing(HistoricalMean(), rule), data).turnover.sum()
        for rule in [plain, *(NoTradeBand(plain, cost=cost) for cost in (0, 1e-3, 1e-2))]
    ]
    assert turnover[0] == turnover[1] > turnover[2] > turnover[3]


def test_each_asset_can_have_its_own_cost():
    rule = NoTradeBand(ConstantMix([0.3, 0.3]), cost={"a": 0.0, "b": 0.01})
    weights = backtest.run(Timing(RESTLESS, rule), simulated(60, 2)).weights
    assert (weights["a"] == 0.3).all()
    assert weights["b"].std() > 0


def test_refuses_a_forecast_of_a_portfolio():
    timing = Timing(Fixed(0.01, portfolio=[0.5, 0.5]), ChangeLimit(MeanVariance()))
    with pytest.raises(SettingsError, match="forecast of a portfolio"):
        backtest.run(timing, simulated(20, 2))


@pytest.mark.parametrize(
    ("wrapper", "settings"),
    [
        (NoTradeBand, {"width": -0.1}),
        (NoTradeBand, {"width": 0.1, "cost": 0.01}),
        (NoTradeBand, {"trade_to": "middle"}),
        (ChangeLimit, {"limit": 0}),
        (RebalanceEvery, {"months": 1.5}),
        (RebalanceEvery, {"ending": 13}),
    ],
)
def test_names_a_bad_setting(wrapper, settings):
    with pytest.raises(SettingsError, match=next(iter(settings))):
        wrapper(MeanVariance(), **settings)


@pytest.mark.parametrize(("cost", "sized"), [(0.0005, 0.0005), ({"a": 0.02}, 0.02), (0, 0.005)])
def test_the_band_is_sized_for_the_cost_of_the_run(cost, sized):
    data, signal = simulated(), Regression("x1")
    stated = backtest.run(Timing(signal, NoTradeBand(MeanVariance(), cost=sized)), data, cost=cost)
    band = NoTradeBand(MeanVariance())
    for strategy in (Timing(signal, band), NoTradeBand(Timing(signal, MeanVariance()))):
        found = backtest.run(strategy, data, cost=cost)
        np.testing.assert_array_equal(found.weights, stated.weights)
        assert found.summary()["cer_gain"] == stated.summary()["cer_gain"]
    assert band.cost is None


def test_a_sweep_of_the_cost_sizes_the_band_for_each():
    data, costs = simulated(), [0.0005, 0.0, 0.02]
    strategy = Timing(Regression("x1"), NoTradeBand(MeanVariance()))
    table = backtest.sweep(strategy, data, {"cost": costs})
    alone = [backtest.run(strategy, data, cost=cost).summary() for cost in costs]
    for score in ("turnover", "cer_gain"):
        assert table[score].tolist() == pytest.approx([one[score] for one in alone])


def test_rounding_does_not_carry_a_step_as_wide_as_the_band_out_of_it():
    steps = ChangeLimit(MeanVariance(bounds=(-50, 50)), limit=0.1)
    rule = NoTradeBand(steps, width=0.1, trade_to="target")
    result = backtest.run(Timing(Regression("x1"), rule), simulated())
    assert (result.turnover.iloc[1:] == 0).all()

import numpy as np
import pandas as pd
import pytest

import backtest
from backtest import Dataset, SettingsError
from strategies import InverseVolatility, RiskParity, Rotation, TrendFollowing
from tests.support.markets import months, simulated, typed
from tests.support.universes import staggered, stopping

DATA = simulated(120, 4)
LATE = staggered()


def test_the_trend_rule_is_the_price_against_a_rolling_mean():
    prices = (1 + DATA.returns).cumprod()
    expected = (prices > prices.rolling(10).mean()).shift().iloc[10:].astype(float)
    found = backtest.run(TrendFollowing(), DATA).weights
    # The price before the first return is the first of ten.
    assert found.index[0] == DATA.returns.index[9]
    np.testing.assert_array_equal(found.iloc[1:], expected / 4)
    mixed = backtest.run(TrendFollowing({"a": 0.6, "c": 0.4}), DATA).weights
    np.testing.assert_array_equal(mixed.iloc[1:], expected * [0.6, 0, 0.4, 0])


def test_a_flat_price_is_not_above_its_mean():
    weights = backtest.run(TrendFollowing(months=3), typed([0, 0, 0.1, 0, 0, 0])).weights
    assert weights.tolist() == [0, 1, 1, 0]


def test_the_trend_rule_on_five_funds(published_files):
    funds = ["SPY", "EFA", "IEF", "VNQ", "DBC"]
    path = published_files / "etf" / "etf_adjusted_close_daily.csv"
    prices = pd.read_csv(path, index_col=0, parse_dates=True)[funds].resample("ME").last()
    data = Dataset(prices.to_period("M").pct_change().dropna(how="all"), 0.0)
    result = backtest.run(TrendFollowing(), data, start="2008-01", end="2024-12", cost=0.001)
    assert result.summary()["wealth"] == pytest.approx(1.950078, abs=5e-7)
    assert result.weights.diff().iloc[1:].any(axis=1).sum() == 114


@pytest.mark.parametrize("absolute", [True, False])
def test_rotation_holds_the_winners_that_beat_bills(absolute):
    growth = (1 + DATA.returns).rolling(6).apply(np.prod)
    held = growth.rank(axis=1, ascending=False) <= 2
    if absolute:
        held &= growth.gt((1 + DATA.risk_free).rolling(6).apply(np.prod), axis=0)
        assert set(held.iloc[6:].sum(axis=1)) == {0, 1, 2}
    found = backtest.run(Rotation(top=2, months=6, absolute=absolute), DATA).weights
    np.testing.assert_array_equal(found, held.shift().iloc[6:].astype(float) / 2)


def test_the_safe_asset_takes_the_place_of_bills_and_is_not_ranked():
    plain = backtest.run(Rotation(["a", "b", "c"], top=2), DATA).weights
    safe = backtest.run(Rotation(top=2, safe="d"), DATA).weights
    assert plain.sum(axis=1).min() < 1
    np.testing.assert_array_equal(safe, plain.assign(d=1 - plain.sum(axis=1)))


def test_a_tie_goes_to_the_earlier_column():
    data = Dataset(pd.DataFrame(0.01, months(5), ["b", "a"]), 0.0)
    assert (backtest.run(Rotation(months=2), data).weights.b == 1).all()


def test_a_late_asset_joins_once_it_has_the_history():
    weights = backtest.run(TrendFollowing(), LATE).weights
    joins = LATE.returns.index[39]
    assert set(weights[: joins - 1].stack()) == {0, 1 / 2}
    assert set(weights[joins:].stack()) == {0, 1 / 3}
    assert backtest.run(TrendFollowing([0.3, 0.3, 0.4]), LATE).weights.index[0] == joins
    assert backtest.run(Rotation(top=3), LATE).weights.index[0] == joins + 3


EACH = pytest.mark.parametrize(
    "strategy",
    [TrendFollowing(), Rotation(top=2, absolute=False), InverseVolatility(), RiskParity()],
    ids=repr,
)


@EACH
def test_the_contract_holds_with_a_late_asset(strategy):
    backtest.check_plugin(strategy, LATE)


@EACH
def test_an_asset_that_stops_is_dropped_once_that_is_known(strategy):
    found = strategy.weight_path(stopping(DATA, "d", 80), 1)
    whole = strategy.weight_path(backtest.History.of(DATA.panel), 1)
    others = Dataset(DATA.returns[["a", "b", "c"]], DATA.risk_free)
    without = strategy.weight_path(backtest.History.of(others.panel), 1)
    np.testing.assert_allclose(found[:79], whole[:79], atol=1e-12)
    np.testing.assert_allclose(found[79:, :3], without[79:], atol=1e-12)
    assert not found[79:, 3].any()


@pytest.mark.parametrize("kind", [Rotation, InverseVolatility, RiskParity])
def test_bills_are_held_once_the_last_asset_has_stopped(kind):
    assert (kind(["d"]).weight_path(stopping(DATA, "d", 80), 81) == 0).all()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: TrendFollowing(months=1), "months"),
        (lambda: Rotation(top=5), "top is 5, but it ranks 4"),
        (lambda: Rotation(["a", "e"]), "assets: .*'e'"),
        (lambda: Rotation(["a", "a"]), "twice"),
        (lambda: Rotation(safe="bonds"), "safe: .*'bonds'"),
        (lambda: Rotation(safe="a", absolute=False), "never held"),
    ],
)
def test_bad_settings_are_refused(make, message):
    with pytest.raises(SettingsError, match=message):
        backtest.run(make(), DATA)


def test_a_look_back_must_be_whole_periods():
    with pytest.raises(SettingsError, match="multiple of 3"):
        backtest.run(TrendFollowing(), DATA.resample(3))

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import backtest
from backtest import DataError, Dataset, SettingsError, Timing, datasets, run
from signals import HistoricalMean
from strategies import (
    Blend,
    BuyAndHold,
    ConstantWeights,
    MeanVariance,
    RebalanceEvery,
    TrendFollowing,
)
from tests.support.accounts import account, closes
from tests.support.days import daily_prices, read_days
from tests.support.scripted import Calls, Holds

PRICES = daily_prices()
CLOSES = closes(PRICES)
TERMS = {"cost": 0.004, "borrowing_spread": 0.02, "fee": 0.01, "short_cost": 0.03}
PARTS = ["cer_from_exposure", "cer_from_timing", "cer_from_costs"]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return read_days(tmp_path_factory.mktemp("days"), PRICES)


def script(seed):
    return np.random.default_rng(seed).uniform(-0.6, 1.0, (len(CLOSES), 3))


def by_hand(weights, **terms):
    targets = pd.DataFrame(weights[1:-1], CLOSES.iloc[1:-1], PRICES.columns)
    return account(PRICES, targets, bill=0.002, **terms)


@given(st.integers(0, 10**6), st.integers(0, 20), st.floats(0, 0.02))
def test_wealth_by_day_is_that_of_an_account_in_shares(data, seed, days_late, cost):
    result = run(Holds(script=script(seed)), data, days_late=days_late, cost=cost)
    expected = by_hand(script(seed), days_late=days_late, cost=cost)
    assert result.daily_wealth.index.tolist() == expected.index.tolist()
    np.testing.assert_allclose(result.daily_wealth, expected, 1e-10)
    np.testing.assert_allclose(result.wealth, expected[CLOSES.iloc[2:]], 1e-10)
    worst = (expected / expected.cummax().clip(lower=1)).min() - 1
    assert result.summary()["max_drawdown_daily"] == pytest.approx(worst, 1e-9)


@given(st.integers(0, 10**6), st.floats(0, 5))
def test_with_no_delay_the_daily_ledger_equals_the_monthly_one(data, seed, scale):
    terms = {name: scale * value for name, value in TERMS.items()}
    strategy, months = Holds(script=script(seed)), Dataset(data.returns, data.risk_free)
    daily, monthly = run(strategy, data, **terms), run(strategy, months, **terms)
    np.testing.assert_allclose(daily.daily_wealth[CLOSES.iloc[2:]], monthly.wealth, 1e-11)
    own, other = daily.summary(), monthly.summary()
    assert np.isnan(other.pop("max_drawdown_daily"))
    assert own.pop("max_drawdown_daily") <= own["max_drawdown"] + 1e-12
    np.testing.assert_allclose(own, other, 1e-10)


def test_yearly_charges_on_monthly_data_spare_only_the_benchmark_its_fee(data):
    months, mix = Dataset(data.returns, data.risk_free), [1.0, 0.8, -0.5]
    free = run(ConstantWeights(mix), months)
    result = run(ConstantWeights(mix), months, benchmark=mix, **TERMS | {"cost": 0.0})
    both = (0.02 * 0.3 + 0.03 * 0.5) / 12
    np.testing.assert_allclose(free.returns - result.returns, both + 0.01 / 12)
    np.testing.assert_allclose(free.returns - result.benchmark_returns, both)
    assert result.summary()["cer_from_costs"] == pytest.approx(-12 * both - 0.01)


def test_a_late_short_pays_for_the_days_that_it_is_held(data):
    strategy = Calls(lambda history: [-1.0 * (len(history) > 1), 0, 0])
    free, paid = (run(strategy, data, days_late=5, short_cost=rate) for rate in (0, 0.12))
    days = len(PRICES.loc["2001-03"])
    np.testing.assert_allclose((free.returns - paid.returns)[:2], [0, 0.01 * (days - 5) / days])


def test_a_fee_compounds_evenly_over_a_months_days(data):
    wealth = run(Holds([0, 0, 0]), data, fee=0.06).daily_wealth["2001-02"]
    np.testing.assert_allclose(wealth, 0.997 ** (np.arange(1, 21) / 20))


@pytest.mark.parametrize("days_late", [0, 3])
def test_the_parts_add_up_and_the_break_even_costs_break_even(data, days_late):
    strategy, terms = Holds(script=script(4)), TERMS | {"days_late": days_late}
    behind = Holds([-0.5, -0.5, -0.5])
    result = run(strategy, data, benchmark=behind, **terms)
    scores, free = result.summary(), run(strategy, data, days_late=days_late).summary()
    assert scores[PARTS].sum() == pytest.approx(scores["cer_vs_benchmark"], abs=1e-14)
    assert scores["cer_from_costs"] == pytest.approx(scores["cer"] - free["cer"], abs=1e-14)
    assert result.by_asset()["cer_from_timing"].sum() == pytest.approx(scores["cer_from_timing"])
    by_cer, by_wealth = (
        run(strategy, data, benchmark=behind, **terms | {"cost": scores[name]})
        for name in ("break_even_cost_benchmark", "break_even_cost")
    )
    assert by_cer.summary()["cer_vs_benchmark"] == pytest.approx(0, abs=1e-12)
    assert by_wealth.wealth.iloc[-1] == pytest.approx((1 + by_wealth.benchmark_returns).prod())


def test_held_is_what_is_held_and_answering_it_trades_nothing(data):
    weights, seen = script(1), {}

    def answer(history):
        seen[len(history)] = history.held
        return weights[len(history)] if len(history) % 3 == 1 else history.held

    result = run(Calls(answer), data, days_late=4, cost=0.01)
    traded = np.where(np.arange(len(weights))[:, None] % 3 == 1, weights, np.nan)
    expected = by_hand(traded, days_late=4, cost=0.01)
    np.testing.assert_allclose(result.daily_wealth, expected, 1e-10)
    assert (result.turnover[np.arange(len(result.index)) % 3 != 0] == 0).all()
    bought, close = PRICES.index[PRICES.index.get_loc(CLOSES.iloc[4]) + 4], CLOSES.iloc[5]
    values = weights[4] * expected[bought] * PRICES.loc[close] / PRICES.loc[bought]
    np.testing.assert_allclose(seen[5], values / expected[close])
    np.testing.assert_allclose(result.next.held, seen[len(data)])


@pytest.mark.parametrize(
    ("strategy", "trades"),
    [
        (BuyAndHold(), 0),
        (RebalanceEvery(ConstantWeights(), months=12), 3),
        (Blend([RebalanceEvery(ConstantWeights(), months=12), BuyAndHold()]), 3),
    ],
)
def test_built_ins_stand_still_when_trading_is_late(data, strategy, trades):
    assert (run(strategy, data, days_late=2).turnover > 0).sum() == trades


def test_a_plugin_that_began_before_the_start_opens_with_the_run(data):
    class Slow(backtest.Strategy):
        asked = 0

        def weights(self, history):
            self.asked += 1
            if self.asked > 3:
                return history.held if len(history) > 12 else script(2)[len(history)]
            return None

    assert not run(Slow(), data, start="2002-01", days_late=3).turnover.any()


def test_an_asset_that_closes_waits_at_its_last_price_to_be_sold(tmp_path):
    prices = PRICES.assign(C=PRICES["C"][: CLOSES["2002-06"]])
    weights = np.where(
        CLOSES.index.to_numpy()[:, None] < pd.Period("2002-06"), 1 / 3, [0.5, 0.5, 0]
    )
    targets = pd.DataFrame(weights, CLOSES, PRICES.columns).iloc[1:-1]
    result = run(ConstantWeights(), read_days(tmp_path, prices), days_late=2, cost=0.01)
    expected = account(prices.ffill(), targets, days_late=2, cost=0.01, bill=0.002)
    np.testing.assert_allclose(result.daily_wealth, expected, 1e-10)


def test_signals_by_rules_takes_the_same_terms(data):
    signal, rule, terms = HistoricalMean(), MeanVariance(), TERMS | {"days_late": 1}
    found = backtest.signals_by_rules([signal], [rule], data, risk_aversions=[3], **terms)
    gain = run(Timing(signal, rule), data, **terms).summary()["cer_gain"]
    assert found.summary()["cer_gain"].item() == pytest.approx(gain)


@pytest.mark.parametrize("days_late", [0, 1])
def test_ruin_ends_the_days_too(data, days_late):
    result = run(Holds([-30, 0, 0]), data, days_late=days_late)
    ruin = result.returns.idxmin()
    assert result.summary()[["ruined", "max_drawdown_daily"]].tolist() == [1, -1]
    assert not result.daily_wealth[CLOSES[ruin] :].any()


def test_part_of_a_run_has_its_own_drawdown(data):
    result = run(ConstantWeights(), data, days_late=1)
    wealth = result.daily_wealth[CLOSES["2002-12"] : CLOSES["2003-12"]]
    found = result.summary(start="2003-01", end="2003-12")["max_drawdown_daily"]
    assert found == pytest.approx((wealth / wealth.cummax()).min() - 1)


def test_settings_take_effect_or_are_refused(data):
    months = Dataset(data.returns, data.risk_free)
    with pytest.raises(DataError, match="days_late needs trading days"):
        run(BuyAndHold(), months, days_late=1)
    with pytest.raises(DataError, match="needs trading days"):
        _ = run(BuyAndHold(), months).daily_wealth
    with pytest.raises(SettingsError, match="has 20 trading days"):
        run(BuyAndHold(), data, days_late=21)
    with pytest.raises(SettingsError, match="no days"):
        backtest.bootstrap(BuyAndHold(), data, days_late=1)
    for name, value in (("days_late", -1), ("days_late", 0.5), ("fee", 1), ("short_cost", -0.1)):
        with pytest.raises(SettingsError, match=name):
            run(BuyAndHold(), data, **{name: value})


@pytest.mark.parametrize("days", [True, False])
def test_sweeps_equal_runs(tmp_path, days):
    one = read_days(tmp_path, PRICES, ["A"])
    one = one if days else Dataset(one.returns, one.risk_free)
    strategy = Timing(HistoricalMean(window=3), MeanVariance(bounds=(-1, 2)))
    grid = {"fee": [0, 0.01], "short_cost": [0, 0.02]} | ({"days_late": [0, 2]} if days else {})
    table = backtest.sweep(strategy, one, grid, start="2002-01", cost=0.002)
    for row in table.to_dict("records"):
        settings = {key: row[key] for key in grid}
        scores = run(strategy, one, start="2002-01", cost=0.002, **settings).summary()
        np.testing.assert_allclose([row[name] for name in scores.index], scores, 1e-9, 1e-13)


def test_days_survive_saving(data, tmp_path):
    result = run(TrendFollowing(), data, days_late=2, **TERMS)
    for other in (backtest.load(result.save(tmp_path / "a")), pickle.loads(pickle.dumps(result))):
        pd.testing.assert_series_equal(other.summary(), result.summary())
        pd.testing.assert_series_equal(other.daily_wealth, result.daily_wealth)
        pd.testing.assert_series_equal(other.next.held, result.next.held)
        assert other.to_report().text() == result.to_report().text()


@pytest.mark.parametrize(
    ("days_late", "cost", "wealth", "drawdown"),
    [
        (0, 0.001, 1.950078, -0.141634),
        (1, 0.001, 1.726562, -0.148247),
        (2, 0.001, 1.731231, -0.163730),
        (5, 0.001, 1.818499, -0.176760),
        (1, 0.0, 1.785669, None),  # As in bt.
    ],
)
def test_the_trend_rule_on_five_funds(published_files, days_late, cost, wealth, drawdown):
    funds = datasets.read_dataset(
        published_files / "etf/etf_adjusted_close_daily.csv", kind="prices", daily=True,
        returns=["SPY", "EFA", "IEF", "VNQ", "DBC"], risk_free=0.0,
    )  # fmt: skip
    span = {"start": "2008-01", "end": "2024-12"}
    scores = run(TrendFollowing(), funds, cost=cost, days_late=days_late, **span).summary()
    assert scores[["wealth", "switches"]].tolist() == pytest.approx([wealth, 114], abs=5e-7)
    assert drawdown is None or scores["max_drawdown_daily"] == pytest.approx(drawdown, abs=5e-7)

"""Runs on vintages: every route gives what each close's own vintage alone would."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import backtest
import signals
from backtest import DataError, Dataset, LookAheadError, Timing, datasets, insample
from backtest.extending import (
    ForecastPath,
    PathAllocation,
    PathSignal,
    PathStrategy,
    PathVariance,
    forecasts_between,
    from_closes,
    frozen,
    histories,
)
from signals import PLS, Detrended, Growth, Regression
from strategies import MeanVariance
from tests.support.built_ins import built_ins, example, with_usual_columns
from tests.support.markets import simulated
from tests.support.vintages import as_seen, joined, level, revised_series

DATA, TABLE = joined(simulated(130), first=70)
MONTHS = DATA.calendar.index


def timed(signal):
    return Timing(signal, MeanVariance())


def frozen_at(data, rows):
    """Plain data that hold what the close of ``rows`` saw, so that nothing can be stale."""
    frame = next(histories(data, rows)).frame()[list(data.lags)]
    return Dataset(data.returns, data.risk_free, frame)


def all_revised(assets):
    """Every column has vintages, the regime's too."""
    plain = with_usual_columns(simulated(300 if assets > 1 else 130, assets))
    data, first = Dataset(plain.returns, plain.risk_free), len(plain) - 30
    for seed, (name, truth) in enumerate(plain.predictors.items()):
        table = revised_series(truth, first, seed, noise=0.2 * (name != "state"))
        if name == "state":
            table["value"] = abs(table.value - (np.arange(len(table)) % 13 == 0))
        data = data.join(datasets.vintages(table, name))
    return data.derive(real_return=lambda frame: frame.x1 / 100)


@pytest.fixture(scope="module")
def revised_markets():
    return {assets: all_revised(assets) for assets in (1, 3)}


SIGNALS = {
    cls.__name__: example(cls)
    for cls in built_ins()
    if issubclass(cls, backtest.Signal | signals.Feature | signals.Regime)
} | {
    # Its choice rests on the forecasts made at the time, which one vintage cannot reproduce.
    "Best": signals.Best([Regression("x1")], min_periods=1),
    "a trend in a price": Regression(signals.MovingAverageRule("e12")),
    "a stable index": Regression(PLS(["x1", "x2", Growth("e12")], stability=0.0)),
    "trends in states": Regression([Detrended("x1"), "x2"], window=70, horizon=3, regime="state"),
    "a trend beside momentum": Regression([signals.Momentum(), Growth("e12")], signs=[0, 1]),
}


@pytest.mark.parametrize("name", SIGNALS)
def test_no_built_in_uses_stale_or_final_values(name, revised_markets):
    signal, data = SIGNALS[name], revised_markets[3 if name == "MPP" else 1]
    period = data.calendar.period
    path = forecasts_between(signal, data, period(len(data) - 25), None)
    for row in (len(data) - 23, len(data) - 19, len(data) - 1):
        alone = forecasts_between(signal, frozen_at(data, row), period(row), period(row))
        assert_allclose(path.at(row).mean, alone.mean[0], rtol=1e-7, atol=1e-10)


def test_each_asset_s_own_history_follows_the_vintages(revised_markets):
    data, one = revised_markets[3], Regression(signals.Momentum("e12"))
    start, row = data.calendar.period(280), 299
    path = forecasts_between(signals.PerAsset({}, default=one), data, start, None)
    alone = forecasts_between(one, frozen_at(data, row), data.calendar.period(row), None)
    assert_allclose(path.at(row).mean, alone.mean[0])


def test_a_model_that_is_seldom_refitted_follows_a_change_of_base():
    from sklearn.linear_model import LinearRegression

    signal = signals.ScikitLearn("level", LinearRegression(), refit=24)
    rebased, steady = (joined(simulated(130), first=70, rebase=by)[0] for by in (10.0, 1.0))
    one, other = (backtest.run(timed(signal), data).forecasts for data in (rebased, steady))
    assert_allclose(one, other)


def test_a_trend_s_forecasts_equal_least_squares_on_each_vintage():
    strategy = timed(Regression(Detrended("level", degree=2, log=True)))
    result, excess = backtest.run(strategy, DATA), (DATA.returns - DATA.risk_free).to_numpy()
    assert result.index[0] == MONTHS[71]
    for row in range(71, 130, 3):
        logs = np.log(as_seen(TABLE, MONTHS[:row]))
        known = np.flatnonzero(np.isfinite(logs))
        gap = logs - np.polyval(np.polyfit(known, logs[known], 2), np.arange(row))
        pairs = known[known < row - 1]
        expected = np.polyval(np.polyfit(gap[pairs], excess[pairs + 1], 1), gap[-1])
        # A vintage that ends early lacks today's value, and the run says so.
        if MONTHS[row] in result.fallbacks.index:
            assert np.isnan(expected)
        else:
            assert result.forecasts[MONTHS[row]] == pytest.approx(expected, abs=1e-10)
    backtest.check_plugin(strategy, DATA)


@settings(max_examples=15)
@given(
    signal=st.sampled_from(
        [
            Regression(Detrended("level", log=True), min_periods=20),
            Regression([Growth("level"), "derived"], min_periods=20),
            Regression(PLS(["x1", "x2", Growth("level", months=3)]), min_periods=20),
            Regression("x1", regime=signals.MedianCut("level", min_periods=20), min_periods=20),
        ]
    ),
    cut=st.integers(41, 68),
    seed=st.integers(0, 99),
    kept=st.sampled_from([0.0, 0.5, 1.0]),
)
def test_changing_or_removing_later_vintages_changes_no_earlier_forecast(signal, cut, seed, kept):
    market, random = simulated(70), np.random.default_rng(seed)
    table = revised_series(level(market), first=40, seed=seed, rebase=0.7)
    later = table.vintage > market.calendar.period(cut)
    other = table.assign(value=table.value.mask(later, random.uniform(1, 9, len(table))))
    gone = [month for month in table.vintage[later].unique() if random.random() >= kept]
    results = []
    for one in (table, other[~other.vintage.isin(gone)]):
        data = market.join(datasets.vintages(one, "level"))
        data = data.derive(derived=lambda frame: frame.level / frame.level.expanding().mean())
        results.append(backtest.run(timed(signal), data).forecasts)
    before, after = (one[: market.calendar.period(cut + 1)] for one in results)
    assert len(before)
    assert_array_equal(before, after)


def change(history):
    return pd.Series(history["level"]).pct_change().fillna(0.0)


@frozen
class OwnSignal(PathSignal):
    def forecast_path(self, history, first):
        return ForecastPath(first, from_closes(change(history), first))


@frozen
class OwnStrategy(PathStrategy):
    def weight_path(self, history, first):
        try:
            return from_closes(change(history), first)
        except DataError:
            return from_closes(np.ones(len(history)), first)


@frozen
class OwnRule(PathAllocation):
    def weight_path(self, forecasts, history):
        return from_closes(change(history), forecasts.first)[: len(forecasts)]


@frozen
class OwnVariance(PathVariance):
    def variance_path(self, history, first):
        return from_closes(1 + change(history), first)


class ShowsVariance(backtest.Allocation):
    def weights(self, forecast, history):
        return forecast.variance - 1


class ShowsMean(backtest.Allocation):
    def weights(self, forecast, history):
        return forecast.mean


@pytest.mark.parametrize(
    "strategy",
    [
        OwnStrategy(),
        Timing(OwnSignal(), ShowsMean()),
        Timing(signals.HistoricalMean(), OwnRule()),
        Timing(signals.HistoricalMean(), ShowsVariance(), OwnVariance()),
    ],
    ids=["strategy", "signal", "rule", "variance"],
)
def test_a_user_s_whole_path_gives_way_to_the_event_loop(strategy):
    result = backtest.run(strategy, DATA, start=MONTHS[80])
    stood = (as_seen(TABLE, MONTHS[:row]) for row in range(80, 130))
    expected = np.nan_to_num([past[-1] / past[-2] - 1 for past in stood])
    assert_allclose(result.weights, expected, atol=1e-12)


def without_values_from(first, last=MONTHS[-1]):
    table = TABLE.assign(value=TABLE.value.mask(TABLE.vintage.between(first, last)))
    return simulated(130).join(datasets.vintages(table, "level"))


@pytest.mark.parametrize("signal", [Regression("level"), signals.Ridge("level")], ids=repr)
def test_a_regression_falls_back_while_vintages_lack_its_series(signal):
    result = backtest.run(timed(signal), without_values_from(MONTHS[100], MONTHS[104]))
    mean = backtest.run(timed(signals.HistoricalMean()), DATA).forecasts
    assert_allclose(result.forecasts[MONTHS[101:106]], mean[MONTHS[101:106]])
    assert set(MONTHS[101:106]) <= set(result.fallbacks.index)
    assert backtest.run(timed(signal), without_values_from(MONTHS[100])).index[-1] == MONTHS[100]


def test_a_revision_of_another_signal_s_column_changes_nothing():
    ridge = signals.Ridge(["x1", "x2"])
    both = signals.Switch("state", {0: ridge, 1: Regression("level")})
    shared, alone = (forecasts_between(one, DATA, MONTHS[80], None) for one in (both, ridge))
    used = shared.details["state"] == 0
    assert_allclose(shared.mean[used], alone.mean[used])


def test_a_plugin_that_stops_answering_is_told_the_vintage():
    class Wary(backtest.Strategy):
        def weights(self, history):
            return 1.0 if np.isfinite(history["level"]).any() else None

    with pytest.raises(DataError, match=f"the {MONTHS[100]} vintage of 'level'"):
        backtest.run(Wary(), without_values_from(MONTHS[100], MONTHS[104]))


def test_a_long_gap_between_vintages_is_reported():
    table = TABLE[(TABLE.vintage <= MONTHS[75]) | (TABLE.vintage >= MONTHS[100])]
    data = simulated(130).join(datasets.vintages(table, "level"))
    data = data.derive(logged=lambda frame: np.log(frame.level))
    for name in ("level", "logged"):
        said = f"{name}: No vintage brought a new value from {MONTHS[76]} to {MONTHS[99]}"
        assert said in " ".join(backtest.run(timed(Regression(name)), data).to_report().cautions)
    assert not backtest.run(timed(Regression("level")), DATA).record.setup.notes


def test_reports_say_which_columns_were_vintages_also_when_saved(tmp_path):
    def rows(outcome):
        settings = outcome.to_report().table("Settings").frame["value"]
        return settings[["Read as real-time vintages", "Read as revised series"]].tolist()

    both = timed(Regression([Growth("level"), "x1"]))
    assert rows(backtest.load(backtest.run(both, DATA).save(tmp_path / "run"))) == ["level", "x1"]
    assert rows(backtest.run(both, DATA.revised())) == ["none", "level, x1"]
    compared = backtest.compare({"plain": timed(Regression("x2")), "both": both}, DATA)
    assert rows(compared) == ["level", "x1, x2"]


def test_audit_changes_later_vintages():
    found = backtest.audit(timed(Regression(Growth("level"))), DATA, cuts=3)
    assert "Later vintages of level were changed too" in " ".join(str(found).split())

    def from_final_values(raw):
        final = raw["vintages"].as_of(MONTHS[-1]).rename(columns={"level": "final"})
        return raw["market"].join(final, lags=1)

    raw = {"market": simulated(130), "vintages": datasets.vintages(TABLE, "level")}
    strategy = timed(Regression(Growth("level")))
    backtest.audit(strategy, raw, build=lambda raw: raw["market"].join(raw["vintages"]), cuts=3)
    with pytest.raises(LookAheadError, match="changes from"):
        backtest.audit(timed(Regression("final")), raw, build=from_final_values, start=MONTHS[80])


def test_what_needs_a_single_past_refuses_by_name():
    with pytest.raises(DataError, match=r"'level' has vintages.*bootstrap"):
        backtest.bootstrap(timed(Regression(Growth("level"))), DATA, draws=100)
    with pytest.raises(DataError, match=r"'level' has vintages.*bootstrap"):
        backtest.bootstrap(timed(Regression("x1")), DATA, against=Regression("level"), draws=100)
    for data in (DATA, DATA.delay("level", months=1)):
        with pytest.raises(DataError, match="'level' has vintages"):
            insample.regression(data, "level")
        with pytest.raises(DataError, match="'level' has vintages"):
            insample.regression(data, "x1", target="level")
    with pytest.raises(DataError, match="'level' has vintages"):
        signals.real_growth(DATA, inflation="level", dividends=None)


def test_bootstrap_is_unchanged_by_vintages_that_are_not_read():
    one, other = (
        backtest.bootstrap(timed(Regression("x1")), data, draws=100).draws
        for data in (DATA, simulated(130))
    )
    pd.testing.assert_frame_equal(one, other)


def test_series_of_features_are_each_close_s_own():
    expected = [change(history).iloc[-1] for history in histories(DATA)]
    found = signals.real_time(Growth("level", months=1), DATA)
    assert_allclose(np.expm1(found).fillna(0.0), expected, atol=1e-12)
    belief = signals.ExperiencedGrowth("level", min_periods=0)
    assert_allclose(belief.series(DATA), signals.real_time(belief, DATA))


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_sweep_equals_single_runs_and_its_checkpoint_knows_a_revision(tmp_path, n_jobs):
    def swept(data):
        grid = {"signal.window": [40, 60], "allocation.risk_aversion": [3, 5]}
        base = timed(Regression(Detrended("level")))
        found = backtest.sweep(base, data, grid, n_jobs=n_jobs, checkpoint=tmp_path)
        single = backtest.run(timed(Regression(Detrended("level"), window=40)), data)
        assert found["sharpe"].iloc[0] == pytest.approx(single.summary()["sharpe"])
        return single.summary()["sharpe"]

    # No first release differs, so only the revisions tell the two apart.
    old = TABLE.date < TABLE.vintage - 4
    other = TABLE.assign(value=TABLE.value.mask(old, TABLE.value * 1.1))
    assert swept(DATA) != swept(simulated(130).join(datasets.vintages(other, "level")))

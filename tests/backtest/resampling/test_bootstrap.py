import pickle

import numpy as np
import pandas as pd
import pytest

import backtest
from backtest import DataError, Dataset, PluginError, SettingsError, Strategy, Timing, bootstrap
from backtest.inference.forecasts import forecast_tests
from backtest.resampling import procedure
from backtest.resampling.procedure import METRICS
from signals import HistoricalMean, Regression
from strategies import MeanVariance, MertonTiming, NoTradeBand
from tests.support.markets import simulated
from tests.support.nulls import unpredictable

STATISTICS = ("r2_oos", "clark_west", "diebold_mariano", "mse_f", "enc_new")
DATA = unpredictable(300)


def timing(column="x", **settings):
    return Timing(Regression(column, **settings), MeanVariance())


def histories(data, draws=20, **settings):
    found = bootstrap(Trend(), data, draws=draws, **settings)
    return [found.dataset(draw) for draw in range(draws)]


class Trend(Strategy):
    def weights(self, history):
        return 1.0 if np.nansum(history.excess[-6:]) > 0 else 0.5


def momentum(frame):
    return (frame["excess"].rolling(6).sum() > 0).astype(float)


@pytest.mark.parametrize("settings", [{}, {"horizon": 6, "target": "log", "window": 80}])
def test_each_draw_is_a_whole_run_on_its_history(settings):
    strategy, span = timing(**settings), {"start": "1960-01", "end": "1972-06", "cost": 0.003}
    found = bootstrap(strategy, DATA, draws=5, **span)
    for data, row in [(DATA, found.observed), (found.dataset(3), found.draws.loc[3])]:
        result = backtest.run(strategy, data, **span)
        expected = pd.concat([result.summary(), forecast_tests(result)["statistic"][1:]])
        expected["sharpe_vs_benchmark"] = expected["sharpe"] - result.benchmark_summary()["sharpe"]
        np.testing.assert_allclose(row, expected[row.index], rtol=1e-8)
    quick = bootstrap(strategy, DATA, draws=9, metrics=list(STATISTICS), **span)
    np.testing.assert_allclose(quick.draws[:5], found.draws[list(STATISTICS)], rtol=1e-8)


@pytest.mark.parametrize(
    ("strategy", "settings"),
    [
        (Timing(Regression("x"), NoTradeBand(MeanVariance())), {"cost": 0.004, "fee": 0.01}),
        (Timing(Regression("x"), MeanVariance(), "forecast"), {"benchmark": 0.6}),
        (Timing(Regression("x"), MertonTiming()), {"against": HistoricalMean(window=24)}),
        (Timing(Regression("x"), MeanVariance(risk_aversion=0.2, bounds=(-9, 9))), {}),
    ],
)
def test_blocks_of_draws_agree_with_the_engine(strategy, settings, monkeypatch):
    metrics = [*METRICS, "timing_t", "cer_from_timing", "break_even_cost", "max_drawdown"]
    scores = backtest.run(strategy, DATA, **settings).summary()
    metrics = [name for name in metrics if np.isfinite(scores.get(name, scores["cer"]))]
    engines, engine = [], procedure.Engine
    monkeypatch.setattr(procedure, "Engine", lambda *a, **k: engines.append(1) or engine(*a, **k))
    quick = bootstrap(strategy, DATA, draws=50, metrics=metrics, **settings).draws
    assert not engines
    monkeypatch.setattr(procedure.Direct, "of", lambda *given: None)
    slow = bootstrap(strategy, DATA, draws=50, metrics=metrics, **settings).draws
    np.testing.assert_allclose(quick, slow, 1e-8, 1e-12)


def test_p_values_hold_their_size_where_the_normal_law_does_not_apply():
    p_values = pd.DataFrame(
        bootstrap(
            timing(), unpredictable(180, root=0.995, seed=seed), draws=39, seed=seed,
            metrics=["mse_f", "enc_new", "clark_west", "diebold_mariano"],
        ).p_values
        for seed in range(300)
    )  # fmt: skip
    np.testing.assert_allclose((p_values <= 0.1).mean(), 0.1, atol=0.04)


def test_the_p_value_of_the_cer_gain_holds_its_size():
    p_values = [
        bootstrap(
            timing(), unpredictable(120, seed=s), draws=9, seed=s, metrics="cer_gain"
        ).p_values
        for s in range(250)
    ]
    assert np.mean(np.array(p_values) <= 0.2) == pytest.approx(0.2, abs=0.06)


def test_predictability_is_found_and_is_absent_from_the_draws():
    data = unpredictable(600, root=0.8, slope=0.2)
    found = bootstrap(timing(), data, draws=99)
    assert found.p_values[["r2_oos", "cer_gain"]].to_list() == [0.01, 0.01]
    assert found.draws["r2_oos"].mean() < 0


def test_histories_keep_persistence_correlation_and_volatility():
    data = unpredictable(1000, root=0.9)
    late = data.predictors["x"].rename("late").mask(np.arange(1000) < 400)
    data = data.join(late, lags=2)
    for drawn in histories(data, 5):
        x, late = drawn.predictors["x"], drawn.predictors["late"]
        assert x.autocorr() == pytest.approx(0.9, abs=0.05)
        assert (x - 0.9 * x.shift()).corr(drawn.returns) == pytest.approx(-0.95, abs=0.02)
        assert (late - 0.9 * late.shift()).corr(drawn.returns.shift(2)) < -0.9
        assert late.isna().sum() == 402
        centred = [(one.returns - data.returns.mean()).abs() for one in (drawn, data)]
        np.testing.assert_allclose(*centred, atol=1e-12)
        assert abs(drawn.returns.corr(data.returns)) < 0.2


def test_flags_stay_and_positive_columns_stay_positive():
    level = np.exp(8 * DATA.predictors["x"]).rename("level")
    data = DATA.join(level, lags=0).derive(up=momentum)
    for drawn in histories(data):
        assert drawn.predictors["up"].equals(data.predictors["up"])
        assert (drawn.predictors["level"] > 0).all()
        assert not np.allclose(drawn.predictors["level"], level)
    assert (
        "same in every draw: up" in bootstrap(timing("up"), data, draws=2).to_report().cautions[0]
    )


def test_derived_columns_are_computed_afresh():
    data = DATA.derive(up=momentum)
    found = bootstrap(timing("up"), data, draws=3, derive={"up": momentum})
    drawn = found.dataset(2)
    assert drawn.predictors["up"].equals(momentum(drawn.published()))
    r2 = backtest.run(timing("up"), drawn).summary()["r2_oos"]
    assert (found.draws.loc[2, "r2_oos"], found.unchanged) == (pytest.approx(r2), ())
    with pytest.raises(SettingsError, match="does not give the column"):
        bootstrap(timing("up"), data, derive={"up": lambda frame: 1 - momentum(frame)})
    with pytest.raises(DataError, match="no predictor"):
        bootstrap(timing("up"), data, derive={"down": momentum})


def test_several_assets_keep_their_correlation_and_late_starts():
    data = simulated(120, assets=2)
    returns = data.returns
    returns.iloc[:30, 1] = np.nan
    returns.iloc[50, 0] = 1.5
    data = Dataset(returns, data.risk_free, data.predictors)
    found = bootstrap(Timing(Regression("x1"), MertonTiming()), data, draws=8, start="2008-01")
    for drawn in map(found.dataset, range(8)):
        assert drawn.returns.isna().sum().to_list() == [0, 30]
        assert drawn.returns.iloc[50, 0] == 1.5
        assert drawn.returns[51:].corr().iloc[0, 1] > 0.4
    assert found.draws.notna().all(axis=None)


def test_a_column_read_only_on_other_returns_is_redrawn():
    class Sometimes(Strategy):
        def weights(self, history):
            usual = np.allclose(history.returns[:20], DATA.returns[: min(len(history), 20)])
            return 0.5 if usual else float(history["x"][-1] > 0)

    data = DATA.between(None, "1952-12")
    found = bootstrap(Sometimes(), data, draws=2)
    result = backtest.run(Sometimes(), found.dataset(1))
    assert found.draws.loc[1, "cer_vs_benchmark"] == pytest.approx(
        result.summary()["cer_vs_benchmark"]
    )
    assert list(found.observed.index) == ["cer_vs_benchmark", "sharpe_vs_benchmark"]


def test_draws_depend_on_the_seed_and_not_on_the_workers():
    one, two = (bootstrap(timing(), DATA, draws=30, n_jobs=jobs).draws for jobs in (1, 2))
    pd.testing.assert_frame_equal(one, two)
    assert not one.equals(bootstrap(timing(), DATA, draws=30, seed=1).draws)


@pytest.mark.parametrize("metrics", [None, "mse_f"])
def test_report(tmp_path, metrics):
    found = bootstrap(timing(), DATA, draws=50, metrics=metrics)
    share = (1 + (found.draws["mse_f"] >= found.observed["mse_f"]).sum()) / 51
    assert found.summary().loc["mse_f", "p"] == pytest.approx(share)
    assert "MSE-F" in repr(found)
    assert "What luck alone gives" in found.report(tmp_path / "luck.html").read_text()


def test_refusals():
    class Fragile(Strategy):
        def weights(self, history):
            assert np.array_equal(history.returns, DATA.returns[: len(history)])
            return 1.0

    with pytest.raises(PluginError, match=r"On a simulated history.*Fragile"):
        bootstrap(Fragile(), DATA, draws=5)
    with pytest.raises(SettingsError, match="has no r2_oos"):
        bootstrap(Trend(), DATA, metrics="r2_oos")
    with pytest.raises(SettingsError, match="Did you mean 'mse_f'"):
        bootstrap(timing(), DATA, metrics="msef")
    with pytest.raises(SettingsError, match="draws"):
        bootstrap(timing(), DATA, draws=0)


def test_the_outcome_can_be_pickled():
    found = bootstrap(timing(), DATA, draws=20, metrics="r2_oos", n_jobs=np.int64(1))
    copied = pickle.loads(pickle.dumps(found))
    assert copied.draws.equals(found.draws)
    assert copied.dataset(3).fingerprint == found.dataset(3).fingerprint


def test_a_predictor_named_like_the_asset_or_the_bill_is_not_taken_for_it():
    plain = simulated(90)
    predictors = plain.predictors.assign(a=plain.predictors["x2"], risk_free=plain.predictors["x3"])
    (drawn, *_), (expected, *_) = map(
        histories, (Dataset(plain.returns, plain.risk_free, predictors), plain)
    )
    assert drawn.returns.equals(expected.returns)
    assert drawn.risk_free.equals(plain.risk_free)

import numpy as np
import pytest
from scipy import stats

import backtest
from backtest import Dataset, SettingsError, Timing
from signals import Combination, HistoricalMean, Regression
from strategies import MertonTiming
from tests.support.markets import simulated
from tests.support.rules import Fixed, OwnSignal

DATA = simulated(130)


def members(**settings):
    return [Regression(name, min_periods=20, **settings) for name in ("x1", "x2", "x3", "x4")]


def run(signal, data=DATA):
    return backtest.run(Timing(signal, MertonTiming()), data, start="2003-01")


def forecasts(signals):
    return np.array([run(signal).forecasts for signal in signals])


@pytest.mark.parametrize("count", [4, 5])
def test_mean_median_and_trimmed_mean(count):
    signals = [*members(), HistoricalMean()][:count]
    made = forecasts(signals)
    expected = {
        "mean": made.mean(axis=0),
        "median": np.median(made, axis=0),
        "trimmed": stats.trim_mean(made, 1.01 / count),
    }
    for method, pooled in expected.items():
        np.testing.assert_allclose(run(Combination(signals, method=method)).forecasts, pooled)


@pytest.mark.parametrize(("horizon", "discount"), [(1, 0.9), (1, 1), (6, 0.8)])
def test_discounted_weights_use_completed_errors_only(horizon, discount):
    signals = members(horizon=horizon, target="log")
    made = forecasts(signals)
    log_excess = np.log1p(DATA.returns) - np.log1p(DATA.risk_free)
    actual = log_excess.rolling(horizon).sum().shift(1 - horizon).loc["2003-01":].to_numpy()
    expected = made.mean(axis=0)
    for t in range(11 + horizon, made.shape[1]):
        done = t - horizon + 1
        loss = (actual[:done] - made[:, :done]) ** 2 @ discount ** np.arange(done)[::-1]
        expected[t] = np.average(made[:, t], weights=1 / loss)
    result = run(Combination(signals, method="discounted", discount=discount))
    np.testing.assert_allclose(result.forecasts, expected)
    np.testing.assert_allclose(result.details.filter(like="weight").sum(axis=1), 1)


def test_best_fit_is_the_highest_adjusted_r2():
    import statsmodels.api as sm

    choices = [["x1"], ["x1", "x2"], ["x3", "x4"], ["x1", "x2", "x3", "x4"]]
    signals = [Regression(names, min_periods=20) for names in choices]
    pooled, made = run(Combination(signals, method="best_fit")).forecasts, forecasts(signals)
    y, x = (DATA.returns - DATA.risk_free).to_numpy(), DATA.predictors
    for row in (40, 70, 129):
        fits = [sm.OLS(y[1:row], sm.add_constant(x[names][: row - 1])).fit() for names in choices]
        best = np.argmax([fit.rsquared_adj for fit in fits])
        assert pooled.iloc[row - 36] == made[best, row - 36]


@pytest.mark.parametrize("method", ["mean", "median", "trimmed", "discounted"])
@pytest.mark.parametrize(("assets", "horizon"), [(1, 1), (2, 3)])
def test_a_users_signal_inside_changes_nothing(method, assets, horizon):
    data, signals = simulated(70, assets), members(horizon=horizon)
    compiled = Combination(signals, method=method)
    mixed = Combination([OwnSignal(signals[0]), *signals[1:]], method=method)
    np.testing.assert_allclose(run(mixed, data).forecasts, run(compiled, data).forecasts)
    backtest.check_plugin(compiled, data, cuts=2)


@pytest.mark.parametrize("method", ["median", "trimmed", "discounted"])
def test_a_late_asset_waits_for_every_signal(method):
    returns = simulated(80, 2).returns
    returns.iloc[:30, 1] = np.nan
    signals = [HistoricalMean(min_periods=least) for least in (1, 2, 20)]
    late = run(Combination(signals, method=method), Dataset(returns, 0.0)).forecasts["b"]
    assert str(late.first_valid_index()) == "2004-03"
    assert late.loc["2004-03":].notna().all()


@pytest.mark.parametrize(
    ("signals", "settings", "message"),
    [
        ([], {}, "at least one"),
        (members()[:2], {"method": "trimmed"}, "leaves none"),
        (members(), {"discount": 1.5}, "discount"),
        (members(), {"method": "mode"}, "method"),
        ([HistoricalMean(), HistoricalMean(target="log")], {}, "one target"),
        ([Fixed(0.01)], {"method": "best_fit"}, "with a variance"),
    ],
)
def test_refuses(signals, settings, message):
    with pytest.raises(SettingsError, match=message):
        run(Combination(signals, **settings))


@pytest.mark.parametrize("setting", [{"trim": 0}, {"discount": 0.5}, {"holdout": 6}])
def test_a_setting_of_another_method_is_refused(setting):
    with pytest.raises(SettingsError, match="is a setting of method="):
        Combination([Regression("x1")], **setting)

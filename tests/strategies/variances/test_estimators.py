import numpy as np
import pytest
from arch import arch_model

import backtest
from backtest import Dataset, SettingsError, Timing
from backtest.engine.decisions import Engine
from signals import HistoricalMean
from strategies import MeanVariance, MinimumVariance
from strategies.variances import garch_fit
from strategies.variances.ewma import EWMAVariance
from strategies.variances.garch import GARCHVariance
from tests.support.markets import simulated, typed
from tests.support.rules import OwnRule, OwnSignal


def variances(estimator, data, first=0):
    return Engine(data.panel).variances(estimator, first).values


def with_a_late_asset(length):
    returns = simulated(length, 3).returns
    returns.iloc[:20, -1] = np.nan
    return Dataset(returns, 0.0)


@pytest.fixture(scope="module")
def market():
    return backtest.datasets.sample().between("1927-01", "1940-06")


def test_ewma_equals_pandas(market):
    expected = (market.returns - market.risk_free).ewm(halflife=6, min_periods=6).var(bias=True)
    np.testing.assert_allclose(variances(EWMAVariance(half_life=6), market)[1:], expected)


def test_ewma_covariances_equal_pandas_and_count_months():
    data = Dataset(simulated(90, 3).returns, 0.0).resample(3)
    expected = data.returns.ewm(halflife=4).cov(bias=True).iloc[-3:]
    np.testing.assert_allclose(variances(EWMAVariance(half_life=12), data)[-1], expected)


@pytest.mark.parametrize("asymmetric", [False, True])
def test_garch_equals_the_forecasts_of_arch_from_the_last_december(market, asymmetric):
    excess = market.returns - market.risk_free
    scale = excess.loc[:"1939-12"].std(ddof=0)
    model = arch_model(excess.to_numpy() / scale, o=int(asymmetric))
    fit = model.fit(last_obs=156, disp="off", tol=1e-12)
    expected = fit.forecast(start=155).variance.to_numpy()[:, 0] * scale**2
    found = variances(GARCHVariance(asymmetric=asymmetric), market, 156)
    np.testing.assert_allclose(found, expected, rtol=1e-4)


def test_garch_reaches_an_optimum_at_a_limit():
    returns = backtest.datasets.sample().between("1960-01", "1979-12").returns.to_numpy()
    scale = returns.std()
    fit = arch_model(returns / scale, o=1).fit(disp="off", tol=1e-12)
    model, residuals = garch_fit.fit_garch(returns, asymmetric=True)
    assert fit.params["alpha[1]"] < 1e-8
    assert model.on_rise < 1e-8
    np.testing.assert_allclose(residuals, fit.std_resid, atol=1e-5)


def test_garch_forgets_what_is_outside_its_window(market):
    estimator = GARCHVariance(window=72)
    later = variances(estimator, market.between("1934-01"), 72)
    np.testing.assert_array_equal(variances(estimator, market, 156), later)


@pytest.mark.parametrize("estimator", [EWMAVariance(), GARCHVariance(min_periods=30)])
def test_a_late_asset_joins_a_semidefinite_matrix(estimator):
    data = with_a_late_asset(70)
    path = variances(estimator, data)
    assert np.isfinite(path[30, :2, :2]).all()
    assert np.isnan(path[30, 2]).all()
    assert np.linalg.eigvalsh(path[60:]).min() > 0
    assert path[-1, 0, 1] > 0.4 * np.sqrt(path[-1, 0, 0] * path[-1, 1, 1])
    np.testing.assert_array_equal(variances(estimator, data, 65), path[65:])
    backtest.check_plugin(estimator, data, cuts=2)


@pytest.mark.parametrize("estimator", [EWMAVariance(), GARCHVariance()])
def test_constant_returns_have_no_variance(estimator):
    assert variances(estimator, typed([0.01] * 70))[-1] == pytest.approx(0, abs=1e-20)


def test_names_a_bad_setting():
    with pytest.raises(SettingsError, match="half_life"):
        EWMAVariance(half_life=0)
    with pytest.raises(SettingsError, match="window"):
        GARCHVariance(window=5)


@pytest.mark.parametrize(
    "using",
    [
        lambda garch: Timing(HistoricalMean(), MeanVariance(), garch),
        lambda garch: Timing(OwnSignal(HistoricalMean()), OwnRule(MeanVariance()), garch),
        lambda garch: MinimumVariance(variance=garch),
    ],
)
def test_the_result_lists_the_months_of_a_garch_fit_that_failed(using, monkeypatch):
    climb = garch_fit._climb

    def cut_short(returns, *others):
        return climb(returns, *others[:-1], 1 if len(returns) == 72 else others[-1])

    monkeypatch.setattr(garch_fit, "_climb", cut_short)
    line_up = {"garch": using(GARCHVariance()), "rolling": using(backtest.RollingVariance())}
    compared = backtest.compare(line_up, simulated(90, seed=72))
    listed = compared["garch"].fallbacks
    assert list(map(str, listed.index)) == [f"2006-{month:02}" for month in range(1, 13)]
    assert set(listed) == {"the GARCH fit did not converge, so the sample variance is used"}
    assert compared["rolling"].fallbacks.empty

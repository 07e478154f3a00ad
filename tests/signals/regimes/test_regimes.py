import numpy as np
import pandas as pd
import pytest

import backtest
from backtest import Dataset, Timing
from backtest.errors import SettingsError
from signals import (
    PCA,
    PLS,
    BayesianRegression,
    HistoricalMean,
    InvertedCurve,
    MarkovRegime,
    Regime,
    Regression,
    Switch,
    fit_markov,
)
from signals.features.orthogonal import Orthogonal
from signals.regimes.median import MedianCut
from signals.regimes.splice import Splice
from signals.regression.markov import MarkovRegression
from signals.series import full_sample, real_time
from strategies import MertonTiming
from tests.support.markets import months, simulated, typed

X = ["x1", "x2", "x3"]
NAN = np.nan


def run(signal, data, **settings):
    return backtest.run(Timing(signal, MertonTiming()), data, **settings)


class AfterAFall(Regime):
    def states(self, history):
        return history.excess < 0


def test_an_inversion_counts_from_the_next_month():
    data = typed([0.0] * 10, tms=[1, 1, 1, 0, 1, 1, 1, NAN, -1, 1])
    for view in (real_time, full_sample):
        states = view(InvertedCurve(months=2), data)
        np.testing.assert_array_equal(states, [NAN, NAN, 0, 0, 1, 1, 0, 0, NAN, 1])


def test_the_median_is_that_of_the_values_so_far():
    data = typed([0.0] * 7, mood=[1, 2, 3, 4, NAN, 0, 9])
    regime = MedianCut("mood", min_periods=4)
    np.testing.assert_array_equal(real_time(regime, data), [NAN, NAN, NAN, 1, NAN, 0, 1])
    np.testing.assert_array_equal(full_sample(regime, data), [0, 0, 1, 1, NAN, 0, 1])


def test_a_markov_regime_trades_on_filtered_and_learns_from_smoothed_states():
    data = simulated(130, seed=1)
    result = run(Regression("x2", regime=MarkovRegime("x1"), min_periods=10), data, start="2007-01")
    x, y = data.predictors.to_numpy(), (data.returns - data.risk_free).to_numpy()
    for origin, (month, forecast) in enumerate(result.forecasts.items(), 84):
        fit = fit_markov(x[:origin, 0])
        high = fit.filtered[-1, 1] >= 0.5
        same = (fit.smoothed[:-1, 1] >= 0.5) == high
        line = np.polyfit(x[: origin - 1, 1][same], y[1:origin][same], 1)
        assert result.details["state"][month] == high
        assert forecast == pytest.approx(np.polyval(line, x[origin - 1, 1]))
    hindsight = full_sample(MarkovRegime("x1"), data).shift()[result.index]
    assert (hindsight != result.details["state"]).any()


@pytest.mark.parametrize("regime", [MarkovRegime, MedianCut])
def test_a_constant_series_has_no_states_so_the_fit_is_pooled(regime):
    data = simulated(70).derive(flat=lambda frame: 0 * frame.x1 + 0.1)
    result = run(Regression("x1", regime=regime("flat")), data)
    np.testing.assert_allclose(result.forecasts, run(Regression("x1"), data).forecasts)
    assert result.fallbacks.str.contains("pooled").sum() == len(result.index)


@pytest.mark.parametrize("regime", ["state", AfterAFall()], ids=["column", "own"])
def test_switch_takes_the_signal_of_todays_state(regime):
    data = simulated(100)
    low, high = Regression("x1"), Regression(PLS(X))
    result = run(Switch(regime, {1: high, 0: low}), data)
    state = full_sample(regime, data).shift()[result.index]
    expected = run(high, data).forecasts.where(state == 1, run(low, data).forecasts)
    np.testing.assert_allclose(result.forecasts, expected)
    assert result.split("state")["periods"].tolist() == state.value_counts().sort_index().tolist()


def test_switch_averages_while_the_state_is_unknown():
    data = typed([0.01, 0.03, 0.05, 0.0], state=[0, 1, NAN, 0])
    result = run(Switch("state", {0: HistoricalMean(), 1: HistoricalMean(window=1)}), data)
    np.testing.assert_allclose(result.forecasts, [0.01, 0.03, 0.04])
    assert result.fallbacks.index.tolist() == [pd.Period("2000-04")]


def test_splice_takes_each_periods_own_feature():
    data = simulated(40)
    frame = data.predictors
    z = (frame - frame.mean()) / frame.std(ddof=0)
    expected = z.x2.where(frame.state == 1, z.x1)
    np.testing.assert_allclose(full_sample(Splice("state", ["x1", "x2"]), data), expected)


def test_mistakes_are_named():
    with pytest.raises(SettingsError, match="no signal is given for state 1, that of 2001-06"):
        run(Switch("state", {0: HistoricalMean()}), simulated(40))
    with pytest.raises(SettingsError, match="one target"):
        Switch("state", {0: Regression("x1"), 1: Regression("x1", target="log")})
    with pytest.raises(SettingsError, match="One column is needed"):
        full_sample(MedianCut(PCA(X, components=2)), simulated(40))
    with pytest.raises(SettingsError, match="horizon=1"):
        MarkovRegression(horizon=3)


REGIMES = [InvertedCurve("x4", months=2), MarkovRegime(PCA(X)), MedianCut("x4"), AfterAFall()]
INDICES = [
    PLS(X, stability=0.0),
    PCA(X, components=2),
    PLS([PCA(X[:2]), Orthogonal("x3", "x1"), PLS(X)]),
    Splice("state", [PLS(X), PCA(X)]),
]


@pytest.mark.parametrize("regime", REGIMES, ids=lambda part: type(part).__name__)
@pytest.mark.parametrize("index", INDICES, ids=["PLS", "PCA", "nested", "spliced"])
def test_any_index_in_any_regression_under_any_regime(index, regime):
    shared = {"regime": regime, "min_periods": 15, "target": "log", "horizon": 2}
    models = {
        0: Regression(index, **shared),
        1: BayesianRegression(index, positive=False, **shared),
    }
    backtest.check_plugin(Switch(regime, models), simulated(76), start="2005-09", cuts=2)


def test_an_index_learns_from_the_bayesian_regression_it_feeds():
    data, shared = simulated(80), {"target": "log", "horizon": 3, "window": 40, "min_periods": 20}
    index = full_sample(PLS(X), data.between("2003-02"), target="log", horizon=3)
    fixed = data.join(index.rename("index"), lags=0).release("index")
    forecasts = [
        run(BayesianRegression(feature, positive=False, **shared), fixed, start="2006-08").next
        for feature in (PLS(X), "index")
    ]
    assert forecasts[0].forecast == pytest.approx(forecasts[1].forecast)


def bull_and_bear(length=200):
    random = np.random.default_rng(2)
    bear, x = np.arange(length) // 25 % 3 == 2, random.normal(size=length)
    noise = random.normal(size=length)
    returns = np.where(bear, -0.02 + 0.07 * noise, 0.01 + 0.01 * np.roll(x, 1) + 0.02 * noise)
    return Dataset(pd.Series(returns, months(length)), 0.0, pd.DataFrame({"x": x}, months(length)))


def test_markov_regression_mixes_the_states_by_tomorrows_probabilities():
    from statsmodels.tsa.regime_switching.markov_regression import MarkovRegression as Peer

    data = bull_and_bear()
    x, y = data.predictors.x.to_numpy(), data.returns.to_numpy()
    peer = Peer(y[1:-1], 2, exog=x[:-2], switching_variance=True)
    fit = peer.fit([0.95, 0.05, 0.01, -0.02, 0.01, 0, 0.02**2, 0.07**2], cov_type="none")
    ahead = fit.regime_transition[..., 0] @ fit.filtered_marginal_probabilities[-1]
    means = fit.params[2:4] + fit.params[4:6] * x[-2]
    result = run(MarkovRegression("x"), data, start=data.calendar.period(199))
    # The tolerance is that of statsmodels' optimiser.
    assert result.forecasts.item() == pytest.approx(ahead @ means, abs=1e-5)
    assert result.details["state 1 probability"].item() == pytest.approx(ahead[1], abs=1e-4)


@pytest.mark.parametrize(
    "signal",
    [MarkovRegression(), MarkovRegression(PCA("x"), window=70, switching_variance=False)],
    ids=["mean", "index"],
)
def test_markov_regression_keeps_the_contract(signal):
    backtest.check_plugin(signal, bull_and_bear(90), start="2006-09", cuts=2)


def test_markov_regression_falls_back_to_least_squares():
    data = bull_and_bear(18)
    result = run(MarkovRegression("x", min_periods=10), data)
    np.testing.assert_allclose(
        result.forecasts, run(Regression("x", min_periods=10), data).forecasts
    )
    assert result.fallbacks.str.contains("one regression is used").sum() == len(result.index)

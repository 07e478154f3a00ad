"""Outcomes, the rival's forecasts, and the scores of one asset."""

import numpy as np
import pytest

import backtest
from backtest import DataError, Dataset, Timing
from backtest.statistics.timing_test import TimingTest
from signals import Regression
from strategies import ConstantWeights, MeanVariance
from tests.support.markets import simulated

OF_FORECASTS = ["r2_oos", "r2_oos_own_sample", "clark_west", "hm_up", "hm_p", "forecast_p"]


def run(data, signal=Regression("x1"), **settings):  # noqa: B008
    return backtest.run(Timing(signal, MeanVariance(bounds=(-1, 1))), data, **settings)


def test_outcomes_and_rival_forecasts_are_those_of_the_signals_own_target():
    data = simulated()
    result = run(data, Regression("x1", target="log", horizon=3))
    completed = (np.log1p(data.returns) - np.log1p(data.risk_free)).rolling(3).sum()
    assert np.allclose(result.outcomes, completed.shift(-2)[result.index], equal_nan=True)
    assert np.allclose(result.rival_forecasts, completed.expanding().mean().shift()[result.index])


def test_a_strategy_without_forecasts_has_neither():
    result = backtest.run(ConstantWeights(), simulated(assets=2))
    assert result.outcomes.isna().all()
    assert result.rival_forecasts.isna().all()
    assert result.summary(asset="b")["mean_weight"] == 0.5


@pytest.mark.parametrize("asset", ["a", "c"])
def test_an_asset_scores_as_it_does_alone_even_if_it_starts_late(asset):
    whole = simulated(260, 3)
    returns = whole.returns.copy()
    returns.loc[:"2007-12", "c"] = np.nan
    result = run(Dataset(returns, whole.risk_free, whole.predictors))
    own = returns[asset].dropna()
    alone = run(Dataset(own, whole.risk_free, whole.predictors))
    scores = result.summary(asset=asset)
    if asset == "c":
        # Among several, its first return has a predictor from the close before.
        errors = (result.outcomes - result.forecasts)[asset].dropna()
        rival = (result.outcomes - result.rival_forecasts)[asset][errors.index]
        assert scores["r2_oos"] == pytest.approx(1 - (errors**2).sum() / (rival**2).sum())
        called = result.forecasts[asset][errors.index][result.outcomes[asset] > 0] > 0
        assert scores["hm_up"] == pytest.approx(called.mean())
    else:
        assert np.allclose(scores[OF_FORECASTS], alone.summary()[OF_FORECASTS])
    weights = result.weights[[asset]].loc[own.index[0] :]
    excess = (own - whole.risk_free)[weights.index].to_numpy()[:, None]
    assert scores["periods"] == len(weights)
    assert scores["mean_weight"] == pytest.approx(weights[asset].mean())
    assert scores["timing_p"] == pytest.approx(TimingTest.of(weights.to_numpy(), excess).p)
    assert scores[["cer", "sharpe", "cer_gain", "turnover"]].isna().all()


def test_the_only_asset_has_every_score_and_an_unknown_one_is_refused():
    result = run(simulated())
    assert result.summary(asset="a").equals(result.summary())
    with pytest.raises(DataError, match="asset"):
        result.summary(asset="z")

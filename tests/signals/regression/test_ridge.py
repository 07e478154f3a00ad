import numpy as np
import pytest

import backtest
from backtest import Dataset, SettingsError, Timing
from signals import Regression
from signals.regression.ridge import PENALTIES, Ridge
from strategies import MertonTiming
from tests.support.markets import simulated

DATA = simulated(130)
NAMES = ["x1", "x2", "x3", "x4"]


def run(signal, data=DATA):
    return backtest.run(Timing(signal, MertonTiming()), data)


def sample(row, window=None):
    """Standardised predictors and targets before a row, and the predictors to forecast from."""
    x, y = DATA.predictors[NAMES].to_numpy(), (DATA.returns - DATA.risk_free).to_numpy()
    past, y = x[: row - 1][-(window or row) :], y[1:row][-(window or row) :]
    return (past - past.mean(0)) / past.std(0), y, (x[row - 1] - past.mean(0)) / past.std(0)


@pytest.mark.parametrize("window", [None, 60])
def test_equals_scikit_learn(window):
    linear = pytest.importorskip("sklearn.linear_model")
    forecasts = run(Ridge(NAMES, penalty=0.7, window=window)).forecasts
    for row in (61, 100, 129):
        z, y, today = sample(row, window)
        expected = linear.Ridge(0.7 * len(y)).fit(z, y).predict(today[None])[0]
        assert forecasts.iloc[row - 61] == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize(("horizon", "window"), [(1, None), (3, None), (1, 60)])
def test_picks_the_penalty_whose_forecasts_have_erred_least(horizon, window):
    x = DATA.predictors[NAMES].to_numpy()
    logs = np.log1p(DATA.returns) - np.log1p(DATA.risk_free)
    y = logs.rolling(horizon).sum().shift(1 - horizon).to_numpy()
    made, expected = {}, []
    for row in range(30 + horizon, 130):
        pairs = np.arange(1, row - horizon + 1)[-(window or row) :]
        past, target = x[pairs - 1], y[pairs]
        z, today = ((one - past.mean(0)) / past.std(0) for one in (past, x[row - 1]))
        slopes = [
            np.linalg.solve(z.T @ z + penalty * len(z) * np.eye(4), z.T @ target)
            for penalty in PENALTIES
        ]
        made[row] = target.mean() + np.array(slopes) @ today
        if row >= 60 + horizon:
            best = sum((y[old] - made[old]) ** 2 for old in made if old + horizon <= row).argmin()
            expected.append((PENALTIES[best], made[row][best]))
    result = run(Ridge(NAMES, target="log", horizon=horizon, window=window))
    assert result.details["penalty"].nunique() > 1
    found = np.column_stack([result.details["penalty"], result.forecasts])
    np.testing.assert_allclose(found, expected, rtol=1e-8)


def test_the_choice_does_not_depend_on_the_start_or_on_when_it_is_asked():
    class Sometimes(backtest.Signal):
        def forecast(self, history):
            asked = [Ridge(NAMES).forecast(history) for _ in range(2 * (len(history) % 7 == 0))]
            return asked[-1] if asked else 0.0

    whole = run(Ridge(NAMES)).forecasts["2008-01":]
    late, some = (
        backtest.run(Timing(one, MertonTiming()), DATA, start="2008-01").forecasts
        for one in (Ridge(NAMES), Sometimes())
    )
    np.testing.assert_allclose(late, whole)
    assert (some != 0).sum() == 5
    np.testing.assert_allclose(some[some != 0], whole[some != 0])


def test_overlapping_targets_do_not_pass_for_predictability():
    noise = Dataset(simulated(400, seed=1).returns, 0.0, simulated(400, seed=2).predictors)
    assert run(Ridge(NAMES, horizon=12), noise).details["penalty"].median() >= 10


def test_a_vanishing_penalty_is_least_squares_in_each_regime():
    settings = {"regime": "state", "min_periods": 20, "horizon": 2}
    ridge, plain = run(Ridge(NAMES, penalty=1e-11, **settings)), run(Regression(NAMES, **settings))
    np.testing.assert_allclose(ridge.details[plain.details.columns], plain.details, atol=1e-9)
    assert ridge.fallbacks.equals(plain.fallbacks)


def test_copies_share_a_slope_and_degenerate_predictors_are_left_out():
    x = DATA.predictors.x1
    frame = x.to_frame().assign(copy=1e6 + 3 * x, pegged=2.0, gap=x.mask(x.index == "2009-01"))
    data = Dataset(DATA.returns, DATA.risk_free, frame)
    twice = run(Ridge(["x1", "copy", "pegged"], penalty=2), data)
    np.testing.assert_allclose(twice.forecasts, run(Ridge("x1", penalty=1)).forecasts, atol=1e-10)
    assert twice.fallbacks.str.contains("does not vary").all()
    assert "historical mean" in run(Ridge("gap"), data).fallbacks["2009-02"]


def test_takes_more_predictors_than_pairs_and_several_assets():
    backtest.check_plugin(Ridge(NAMES, window=3), simulated(40, 2), cuts=2)


def test_refuses_a_negative_penalty():
    with pytest.raises(SettingsError, match="penalty"):
        Ridge("x1", penalty=-1)

import numpy as np
import pandas as pd
import pytest

from backtest import Dataset, insample
from tests.support.markets import months, simulated
from tests.support.nulls import unpredictable


@pytest.mark.parametrize("horizon", [1, 6])
def test_the_robust_t_ratio_follows_its_definition(horizon):
    """With shocks unrelated to returns, it is all but White's t-ratio of an IV regression."""
    random = np.random.default_rng(1)
    x = random.normal(size=3000)
    y = random.normal(size=3000) * 0.01 * (1 + np.abs(np.roll(x, 1))) + 0.001 * np.roll(x, 1)
    index = months(3000, "1700-01")
    data = Dataset(pd.Series(np.expm1(y), index), 0.0, pd.DataFrame({"x": x}, index))
    z = np.zeros(3000)
    for t in range(1, 3000):
        z[t] = (1 - 2999**-0.95) * z[t - 1] + x[t] - x[t - 1]
    z = z[:-horizon] - z[:-horizon].mean()
    weights = np.convolve(z, np.ones(horizon))
    errors = y[1:] - np.polyval(np.polyfit(x[:-1], y[1:], 1), x[:-1])
    found = insample.regression(data, "x", horizon=horizon, draws=0).terms.iloc[1]
    assert found["ivx"] == pytest.approx(weights @ y[1:] / (weights @ x[:-1]))
    expected = weights @ y[1:] / np.linalg.norm(weights * errors)
    assert found["ivx_t"] == pytest.approx(expected, rel=2e-3)


def test_a_predictor_of_volatility_fools_only_the_plain_ivx():
    def p_values(seed):
        random, index = np.random.default_rng(seed), months(240)
        x = pd.Series(np.exp(0.7 * random.normal(size=240)), index, name="x")
        data = Dataset(0.004 * x.shift(fill_value=1) * random.normal(size=240), 0.0, x.to_frame())
        plain = insample.regression(data, "x", robust_ivx=False, draws=0).terms.iloc[1]
        robust = insample.regression(data, "x", draws=39, seed=seed).terms.iloc[1]
        return plain["ivx_p"], robust["ivx_bootstrap_p"]

    plain, robust = (np.array([p_values(seed) for seed in range(150)]) <= 0.05).mean(axis=0)
    assert plain > 0.3
    assert robust < 0.1


def test_a_table_has_one_p_value_and_says_if_it_is_nominal():
    def headings(fit):
        return [name for name in fit.table().frame if name.endswith(" p")]

    data = simulated(240)
    assert headings(insample.regression(unpredictable(99), "x", draws=9)) == ["IVX bootstrap p"]
    assert headings(insample.switching(data, "x1", "state", draws=9)) == ["Wild-bootstrap p"]
    other = insample.regression(data, "x1", target="x2", draws=9)
    assert headings(other) == ["Wild-bootstrap p"]
    assert "nominal" in other.table().note


def test_rare_events_on_skewed_returns():
    def p_value(seed):
        random, index = np.random.default_rng(seed), months(240)
        returns = pd.Series(0.03 * (1 - random.exponential(size=240)), index)
        x = pd.DataFrame({"x": (random.permutation(240) < 10).astype(float)}, index)
        settings = {"signs": 1, "draws": 99, "seed": seed, "bootstrap": "ivx"}
        fit = insample.regression(Dataset(returns, 0.0, x), "x", **settings)
        return fit.terms["ivx_bootstrap_p"].iloc[1]

    assert np.mean([p_value(seed) <= 0.05 for seed in range(200)]) <= 0.06

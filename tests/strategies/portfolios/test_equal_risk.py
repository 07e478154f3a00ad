import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import least_squares

import backtest
from backtest import DataError, Dataset
from strategies import EWMAVariance, InverseVolatility, RiskParity
from strategies.portfolios.equal_risk import equal_contributions
from tests.support.markets import simulated
from tests.support.universes import staggered

BASE = simulated(90, 4)
# Unequal risks and correlations, so that the two strategies differ.
MIXING = np.array([[1, 0.5, -0.3, 0], [0, 1, 0, 0], [0, 0, 0.5, 0], [0, 0, 0, 2]])
DATA = Dataset((BASE.returns @ MIXING).set_axis(list("abcd"), axis=1), BASE.risk_free)
EXCESS = DATA.returns.sub(DATA.risk_free, axis=0)


def test_inverse_volatility_agrees_with_pandas():
    inverse = 1 / EXCESS.rolling(60, min_periods=12).std().shift().dropna()
    found = backtest.run(InverseVolatility(), DATA).weights
    np.testing.assert_allclose(found, inverse.div(inverse.sum(axis=1), axis=0), rtol=1e-10)


@pytest.mark.parametrize("row", [12, 40, 89])
def test_risk_parity_agrees_with_a_general_solver(row):
    covariance = EXCESS.iloc[:row].tail(60).cov().to_numpy()

    def gaps(w):
        return np.append(w * (covariance @ w) / (w @ covariance @ w) - 0.25, w.sum() - 1)

    solved = least_squares(gaps, [0.25] * 4, bounds=(0, 1), xtol=1e-15, ftol=1e-15, gtol=1e-15).x
    month = DATA.returns.index[row]
    np.testing.assert_allclose(backtest.run(RiskParity(), DATA).weights.loc[month], solved, 1e-8)
    assert (backtest.run(InverseVolatility(), DATA).weights.loc[month] - solved).abs().max() > 0.01


@given(seed=st.integers(0, 2**16), count=st.integers(2, 40), common=st.floats(0, 10))
def test_every_asset_contributes_the_same(seed, count, common):
    random = np.random.default_rng(seed)
    returns = random.normal(size=(count + 5, count))
    returns += common * random.normal(size=(count + 5, 1)) * random.normal(size=count)
    correlations = np.corrcoef(returns.T)
    (x,) = equal_contributions(correlations[None])
    assert (x > 0).all()
    np.testing.assert_allclose(x * (correlations @ x), 1, rtol=1e-8)


def test_a_late_asset_joins_when_it_fills_the_window():
    data = staggered()
    weights = backtest.run(RiskParity(), data).weights
    assert weights.index[weights.c > 0][0] == data.returns.index[90]
    np.testing.assert_allclose(weights.sum(axis=1), 1)
    backtest.check_plugin(RiskParity(["a", "c"], variance=EWMAVariance()), data)


def test_an_asset_or_a_mix_without_risk_is_refused():
    cash = Dataset(DATA.returns.assign(cash=DATA.risk_free), DATA.risk_free)
    with pytest.raises(DataError, match="2001-01: 'cash' has no risk"):
        backtest.run(InverseVolatility(), cash)
    assert not backtest.run(InverseVolatility(["a", "b"]), cash).weights.cash.any()
    mirrored = Dataset(DATA.returns.assign(short=-DATA.returns.a), 0.0)
    with pytest.raises(DataError, match="a long-only mix of the assets has no risk"):
        backtest.run(RiskParity(), mirrored)

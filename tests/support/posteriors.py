"""The Gamma-Normal posterior by two routes that share nothing with the package's."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import logsumexp

from backtest import Dataset
from backtest.plugins.history import History

RULES = [np.polynomial.legendre.leggauss(points) for points in (60, 60, 250)]


class Case(NamedTuple):
    """Pairs of x and y, today's x, and the prior. ``seen`` are further rows that restrict."""

    x: np.ndarray
    y: np.ndarray
    today: np.ndarray
    prior: object = None
    scale: float = 1.0
    dof: float = 10.0
    seen: np.ndarray | None = None
    variances: np.ndarray | None = None

    @property
    def names(self):
        return [f"x{i}" for i in range(len(self.today))]

    @property
    def design(self):
        return np.column_stack([np.ones(len(self.y)), self.x])

    @property
    def restricted(self):
        rows = np.vstack([self.x, self.today, *([] if self.seen is None else [self.seen])])
        return np.column_stack([np.ones(len(rows)), rows])

    def belief(self):
        """The prior mean and variances of the coefficients, and the prior residual variance."""
        own = np.column_stack([self.x, self.y]).var(axis=0, ddof=1)
        *of_x, of_y = own if self.variances is None else self.variances
        variances = self.scale * of_y / np.array([1, *of_x])
        if self.prior is None:
            return np.append(self.y.mean(), np.zeros(len(of_x))), variances, of_y
        return np.array(self.prior.coefficients), variances, 1 / self.prior.precision

    def dataset(self):
        """Data whose next forecast, of the log excess return, is this case's."""
        index = pd.period_range("1900-01", periods=len(self.y) + 1, freq="M")
        predictors = pd.DataFrame(np.vstack([self.x, self.today]), index, self.names)
        returns = pd.Series(np.expm1(np.append(0.0, self.y)), index)
        return Dataset(returns, 0.0, predictors, units="decimal")


def made_up(pairs, predictors=1, *, mean=0.006, slope=0.004, level=-3.0, seed=0, **prior):
    random = np.random.default_rng(seed)
    x = random.normal(0, 0.4, (pairs + 1, predictors)) @ np.triu(np.ones((predictors, predictors)))
    noise = random.normal(0, 0.04, pairs)
    y = mean + slope * x[:-1, 0] + noise - noise.mean()
    return Case(x[:-1] + level, y, x[-1] + level, **prior)


def next_forecast(signal, data):
    return signal.forecast(History(data.panel.layout, data.panel.table, len(data)))


def gibbs(case, positive, chains=4000, sweeps=24, burn_in=4):
    """The textbook sampler, redrawing coefficients that break the restriction.

    Returns the coefficients and the residual variances, by sweep and chain.
    """
    random, design, restricted = np.random.default_rng(1), case.design, case.restricted
    mean, variances, noise = case.belief()
    precision, kept = np.full(chains, 1 / noise), []
    for _ in range(burn_in + sweeps):
        covariance = np.linalg.inv(
            np.diag(1 / variances) + precision[:, None, None] * (design.T @ design)
        )
        pull = mean / variances + precision[:, None] * (design.T @ case.y)
        centre, root = np.einsum("cij,cj->ci", covariance, pull), np.linalg.cholesky(covariance)
        beta, pending = np.empty_like(centre), np.arange(chains)
        while len(pending):
            shocks = random.standard_normal((len(pending), len(mean)))
            beta[pending] = centre[pending] + np.einsum("cij,cj->ci", root[pending], shocks)
            pending = pending[positive & ((beta[pending] @ restricted.T).min(axis=1) < 0)]
        squares = ((case.y - beta @ design.T) ** 2).sum(axis=1)
        precision = random.gamma((case.dof + len(case.y)) / 2, 2 / (squares + case.dof * noise))
        kept.append((beta, 1 / precision))
    return tuple(map(np.array, zip(*kept[burn_in:], strict=True)))


def on_a_grid(case, power=1.0):
    """One predictor's restricted posterior, summed over the premia at its two extremes.

    The likelihood is raised to ``power``, and the precision is integrated out by hand. Returns the
    predictive mean and variance, and the coefficients' means and standard deviations.
    """
    seen, freedom, reach = case.restricted[:, 1], power * len(case.y) + case.dof, 4.0
    design, (mean, variances, noise) = case.design, case.belief()
    for nodes, weights in RULES:  # each pass trims the grid to where the posterior lies
        premia = np.stack(np.meshgrid(*[reach * (nodes + 1) / 2] * 2), axis=-1).reshape(-1, 2)
        beta = premia @ np.linalg.inv([[1, seen.min()], [1, seen.max()]]).T
        squares = ((beta @ (design.T @ design) - 2 * case.y @ design) * beta).sum(axis=1)
        squares = power * (squares + case.y @ case.y) + case.dof * noise
        log = -freedom / 2 * np.log(squares) - ((beta - mean) ** 2 / variances).sum(axis=1) / 2
        reach = 1.2 * premia[log > log.max() - 32].max()
        log += np.log(np.outer(weights, weights)).ravel()
    share, premium = np.exp(log - logsumexp(log)), beta @ np.append(1, case.today)
    forecast, coefficients = share @ premium, share @ beta
    variance = share @ ((premium - forecast) ** 2 + squares / (freedom - 2))
    return forecast, variance, coefficients, np.sqrt(share @ (beta - coefficients) ** 2)

"""Markets in which nothing predicts the mean return, and two in which something does."""

from dataclasses import dataclass

import numpy as np
from scipy.signal import lfilter

from backtest import Dataset
from backtest.extending import Calendar, Column

MEAN, DEVIATION = 0.005, 0.045
PREDICTORS = tuple(f"x{i}" for i in range(10))
_BURN_IN = 200


@dataclass(frozen=True)
class Design:
    """Ten predictors of one ``kind``, scored after the first third of the ``months``.

    "dp" is persistent and its shocks correlate -0.95 with returns. "momentum" and "variance" are
    made from past returns. "rare" is 1 in about twelve scored months. ``r2`` is the true R² of x0.
    """

    kind: str = "noise"
    returns: str = "normal"
    months: int = 720
    horizon: int = 1
    assets: int = 1
    closes: bool = False
    r2: float = 0.0

    @property
    def first(self):
        return self.months // 3

    @property
    def last_of_closing(self):
        """The last asset has no returns from this row on, if it ``closes``."""
        return 2 * self.months // 3 if self.closes else self.months + 1

    def sample(self, seed):
        random, length = np.random.default_rng(seed), self.months + _BURN_IN
        shocks = self._shocks(random, length)
        x = self._predictors(random, shocks)
        excess = MEAN + DEVIATION * shocks[:, None]
        if self.assets > 1:
            own = random.normal(0, 0.025, (length, self.assets))
            excess = excess + own + np.linspace(-0.003, 0.006, self.assets)
        if self.r2:
            excess[1:] += (self.r2 / (1 - self.r2)) ** 0.5 * DEVIATION * x[0, :-1, None]
        returns = np.maximum(excess[_BURN_IN:], -0.9)
        returns[self.last_of_closing :, -1] = np.nan
        calendar = Calendar(0, 1, self.months)
        columns = {
            n: Column(one[_BURN_IN:], calendar) for n, one in zip(PREDICTORS, x, strict=True)
        }
        assets = [f"asset{i}" for i in range(self.assets)]
        return Dataset.from_arrays(calendar, assets, returns, np.zeros(self.months), columns)

    def _shocks(self, random, length):
        """With a variance of one."""
        if self.returns == "skewed":
            # A skewness of -2, as of a strategy that sells insurance.
            return 1 - random.exponential(size=length)
        if self.returns == "garch":
            shocks, variance = random.standard_t(6, length) / 1.5**0.5, 1.0
            for row in range(length):
                shocks[row] *= variance**0.5
                variance = (
                    0.03 + (0.06 + 0.1 * (shocks[row] < 0)) * shocks[row] ** 2 + 0.86 * variance
                )
            return shocks
        shocks = random.normal(size=length)
        if self.returns == "early":
            shocks[: _BURN_IN + self.months // 6] *= 2.2
        return shocks

    def _predictors(self, random, shocks):
        noise = random.normal(size=(len(PREDICTORS), len(shocks)))
        if self.kind == "dp":
            if self.returns == "early":
                noise[:, : _BURN_IN + self.months // 6] *= 2.2
            return lfilter([1], [1, -0.995], -0.95 * shocks + (1 - 0.95**2) ** 0.5 * noise)
        if self.kind == "momentum":
            spans = (12, 1, 2, 3, 4, 6, 9, 18, 24, 36)
            return np.array([lfilter(np.ones(span) / span, [1], shocks) for span in spans])
        if self.kind == "variance":
            decays = (0.9, 0.5, 0.6, 0.7, 0.8, 0.85, 0.93, 0.95, 0.97, 0.98)
            return np.array([lfilter([1 - decay], [1, -decay], shocks**2) for decay in decays])
        if self.kind == "rare":
            return (random.random(noise.shape) < 12 / (self.months - self.first)).astype(float)
        root = 0.9 if self.r2 else 0.0
        return lfilter([(1 - root**2) ** 0.5], [1, -root], noise)


NULLS = {
    "iid": Design(),
    "dp": Design("dp"),
    "dp early": Design("dp", "early"),
    "dp, 12 months": Design("dp", horizon=12),
    "dp short": Design("dp", months=180),
    "GARCH": Design(returns="garch"),
    "momentum": Design("momentum", "garch"),
    "variance": Design("variance", "garch"),
    "4 assets": Design("dp", assets=4),
    "one closes": Design("dp", assets=4, closes=True),
    "rare bets": Design("rare", "skewed"),
}
ALTERNATIVES = {"R² 0.5%": Design(r2=0.005), "R² 1%": Design(r2=0.01)}

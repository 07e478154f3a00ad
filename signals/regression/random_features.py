"""Ridge regression on thousands of random waves of the predictors."""

from __future__ import annotations

import math
from dataclasses import KW_ONLY

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from backtest.extending import (
    Floats,
    fast_math,
    frozen,
    kernel,
    lean_kernel,
    require,
    require_count,
    require_positive,
)
from signals.regression.scaled import ScaledModel

_FREQUENCY = 2.0
_MOST_FEATURES = 10_000_000
# A window of this many sines and as many cosines stays in the processor's nearest caches.
_WAVES_AT_ONCE = 192
_MOST_CELLS = 2_000_000
_LEAST_VARIANCE = 1e-24
# Taylor's series, the highest power first. Within a quarter turn of zero they are exact to 1e-16.
_SINE = tuple((-1) ** k / math.factorial(2 * k + 1) for k in range(10, -1, -1))
_COSINE = tuple((-1) ** k / math.factorial(2 * k) for k in range(10, -1, -1))


@frozen
class RandomFeatures(ScaledModel):
    """The high-complexity forecast of Kelly, Malamud and Zhou (2024).

    The scaled ``features`` G give ``count`` regressors, sin(2 w'G) and cos(2 w'G), with each w
    standard normal and drawn from ``seed``. Each is divided by its deviation in the last ``window``
    periods, on which a ridge regression with no intercept is fitted: its slopes are
    (S'S / window + ``penalty``)^-1 S'y / window.

    A predictor is scaled by its standard deviation so far, unless ``standardise`` is off.

    >>> from backtest import Timing, datasets, run
    >>> from signals import RandomFeatures
    >>> from strategies import MeanVariance
    >>> signal = RandomFeatures(["tbl", "dfy", "excess"], count=200)
    >>> result = run(Timing(signal, MeanVariance()), datasets.sample(), start="2010-01")
    >>> print(f"{result.next.forecast:.3%}")
    0.491%
    """

    _: KW_ONLY
    count: int = 12_000
    penalty: float = 1000.0
    seed: int = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        require_count("count", self.count, least=2)
        require(self.count % 2 == 0, "count must be even: there is a cosine for each sine.")
        require(self.count <= _MOST_FEATURES, f"count may be at most {_MOST_FEATURES:,}.")
        require_positive("penalty", self.penalty)
        require_count("seed", self.seed, least=0)

    def predict(self, predictors: Floats, returns: Floats) -> Floats:
        window, origins = self.window, len(predictors) - self.window
        stride = max(_MOST_CELLS // (window + 1) ** 2, 1)
        forecasts = np.empty((origins, returns.shape[1]))
        past = sliding_window_view(returns[:-1], window, axis=0).mT
        for start in range(0, origins, stride):
            part = slice(start, start + stride)
            products = self._products(predictors[start : start + stride + window])
            # In the dual form, the system is as large as the window, however many the features.
            system = products[:, :-1, :-1] + self.penalty * window * np.eye(window)
            forecasts[part] = (products[:, -1:, :-1] @ np.linalg.solve(system, past[part]))[:, 0]
        return forecasts

    def _products(self, predictors: Floats) -> Floats:
        """For each origin, the inner products of the features of its window's rows and its own."""
        random, size = np.random.default_rng(self.seed), self.window + 1
        products = np.zeros((len(predictors) - self.window, size, size))
        for done in range(0, self.count // 2, _WAVES_AT_ONCE):
            shape = min(_WAVES_AT_ONCE, self.count // 2 - done), predictors.shape[1]
            _add_products(predictors @ (_FREQUENCY * random.standard_normal(shape)).T, products)
        return products + np.tril(products, -1).mT


@kernel
def _add_products(angles: Floats, products: Floats) -> None:
    size, count = products.shape[1], 2 * angles.shape[1]
    # Only the latest rows are kept: row r takes the place of row r - size.
    waves, weight, work = np.zeros((size, count)), np.empty(count), np.empty(count)
    for row in range(len(angles)):
        newest = row % size
        _sines_and_cosines(angles[row], waves[newest, : count // 2], waves[newest, count // 2 :])
        if row >= size - 1:
            _inverse_variances(waves, newest, work, weight)
            _add_lower_triangle(waves, newest + 1, weight, products[row - size + 1])


@lean_kernel
def _inverse_variances(waves: Floats, newest: int, total: Floats, weight: Floats) -> None:
    """Of each column, in all the rows but the ``newest``. A constant one gets no weight."""
    size, count = waves.shape
    # Distances from one of the rows lose no digits when the mean is taken out. Its own is zero,
    # so it is passed over if the others make whole pairs.
    base, window = waves[(newest + 1) % size], size - 1
    for j in range(count):
        total[j] = weight[j] = 0.0
    for row in range(newest + 1 + window % 2, newest + size, 2):
        one, two = waves[row % size], waves[(row + 1) % size]
        for j in range(count):
            first, second = one[j] - base[j], two[j] - base[j]
            total[j] += first + second
            weight[j] += first * first + second * second
    share = 1 / window
    for j in range(count):
        squares = weight[j] - share * total[j] * total[j]
        weight[j] = window / squares if squares > _LEAST_VARIANCE else 0.0


# Sums can be worked out several terms at a time only if their order is free. No NaN comes here.
@fast_math("reassoc", "contract")
def _add_lower_triangle(waves: Floats, oldest: int, weight: Floats, total: Floats) -> None:
    """Add the rows' weighted inner products, two rows by four, so that a load serves several."""
    size, count = waves.shape
    for a in range(size - 1, -1, -2):
        upper, lower = waves[(oldest + a + size - 1) % size], waves[(oldest + a) % size]
        for b in range(0, min(a + 1, size - 1), 4):
            w, x = waves[(oldest + b) % size], waves[(oldest + b + 1) % size]
            y, z = waves[(oldest + b + 2) % size], waves[(oldest + b + 3) % size]
            uw = ux = uy = uz = lw = lx = ly = lz = 0.0
            for j in range(count):
                u, v = weight[j] * upper[j], weight[j] * lower[j]
                uw, ux, uy, uz = uw + u * w[j], ux + u * x[j], uy + u * y[j], uz + u * z[j]
                lw, lx, ly, lz = lw + v * w[j], lx + v * x[j], ly + v * y[j], lz + v * z[j]
            for k in range(min(4, a - b)):
                total[a - 1, b + k] += (uw, ux, uy, uz)[k]
            for k in range(min(4, a + 1 - b)):
                total[a, b + k] += (lw, lx, ly, lz)[k]


@lean_kernel
def _sines_and_cosines(angles: Floats, sines: Floats, cosines: Floats) -> None:
    """By polynomials, which the compiler can work out several at a time, unlike ``math.sin``."""
    for j in range(len(angles)):
        halves = np.rint(angles[j] * (1 / math.pi))
        rest = angles[j] - halves * math.pi
        sign = 1 - 2 * abs(halves - 2 * np.rint(halves / 2))
        square, sine, cosine = rest * rest, 0.0, 0.0
        for k in range(len(_SINE)):
            sine = sine * square + _SINE[k]
            cosine = cosine * square + _COSINE[k]
        sines[j], cosines[j] = sign * rest * sine, sign * cosine

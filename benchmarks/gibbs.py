"""Gibbs samplers for the positive-premium posterior under the empirical prior, as peers."""

import math
import time

import numba
import numpy as np
from scipy.spatial import ConvexHull

DOF = 10.0
_TINY, _SIGN = np.float32(1e-20), np.int32(-(2**31))


@numba.njit(cache=True, fastmath=True)
def one_predictor(x, y, first, draws, random):
    """Running cross-products, 2 x 2 algebra by hand, and a check at the two extremes only."""
    forecasts, errors = np.empty(len(y) - first), np.empty(len(y) - first)
    n = sx = sy = sxx = sxy = syy = 0.0
    low = high = x[0]
    for row in range(1, len(y)):
        today = x[row - 1]
        low, high = min(low, today), max(high, today)
        if row >= first:
            var_x, var_y = (sxx - sx * sx / n) / (n - 1), (syy - sy * sy / n) / (n - 1)
            h, total, total_square, kept = 1 / var_y, 0.0, 0.0, 0
            for _ in range(draws):
                l00 = math.sqrt(1 / var_y + h * n)
                l10 = h * sx / l00
                l11 = math.sqrt(var_x / var_y + h * sxx - l10 * l10)
                w0 = (sy / n / var_y + h * sy) / l00
                b1 = ((h * sxy - l10 * w0) / l11 + random.standard_normal()) / l11
                b0 = (w0 + random.standard_normal() - l10 * b1) / l00
                if b0 + b1 * low >= 0 and b0 + b1 * high >= 0:
                    total, kept = total + b0 + b1 * today, kept + 1
                    total_square += (b0 + b1 * today) ** 2
                squares = (
                    syy - 2 * (b0 * sy + b1 * sxy) + n * b0 * b0 + b1 * (2 * b0 * sx + b1 * sxx)
                )
                h = 2 * random.standard_gamma((DOF + n) / 2) / (squares + DOF * var_y)
            forecasts[row - first] = total / kept
            errors[row - first] = math.sqrt(total_square - total**2 / kept) / kept
        n, sx, sy = n + 1, sx + today, sy + y[row]
        sxx, sxy, syy = sxx + today * today, sxy + today * y[row], syy + y[row] * y[row]
    return forecasts, errors


def several_predictors(x, y, sweeps, random):
    """The forecast after ``x[-1]``, and the seconds that its sweeps took.

    Redrawing until the restriction holds would take thousands of tries, so each coordinate moves
    inside it. The coordinates are those in which the unrestricted posterior is uncorrelated. The
    set-up, the hull and the burn-in are not timed, as a run could carry them from month to month.
    """
    pairs, variance = len(y), y.var(ddof=1)
    rows = np.column_stack([np.ones(len(x)), x])
    widths = np.sqrt(variance / np.append(1, x[:-1].var(axis=0, ddof=1)))
    left, strength, rotation = np.linalg.svd(rows[:-1] * widths, full_matrices=False)
    gap = left.T @ (y - y.mean())
    rate = (variance * (pairs - 1 + DOF) - gap @ gap) / 2
    premia = rows * widths @ rotation.T
    binding = ConvexHull(x / x.std(axis=0)).vertices if x.shape[1] <= 4 else slice(None)
    walls = np.ascontiguousarray(premia[binding].T, np.float32)
    u = rotation[:, 0] * (abs(y.mean()) + 0.005 - y.mean()) / widths[0]
    model = (u, walls, y.mean(), strength, gap, (pairs + DOF) / 2, rate, random)
    _sweep(*model, 200)
    began = time.perf_counter()
    mean = _sweep(*model, sweeps)
    return y.mean() + premia[-1] @ mean, time.perf_counter() - began


@numba.njit(cache=True, fastmath=True, error_model="numpy")
def _sweep(u, walls, level, strength, gap, shape, rate, random, sweeps):
    """Slice steps need no tail probabilities, and the loops over the walls vectorise."""
    size, count = walls.shape
    total, slack = np.zeros(size), np.full(count, level, np.float32)
    ratios = np.empty(count + 2, np.float32)
    bits = ratios.view(np.int32)
    for sweep in range(sweeps):
        if sweep % 64 == 0:
            slack[:] = level
            for i in range(size):
                for k in range(count):
                    slack[k] += walls[i, k] * np.float32(u[i])
        squares = 0.0
        for i in range(size):
            squares += (strength[i] * u[i] - gap[i]) ** 2
        h = random.standard_gamma(shape) / (rate + squares / 2)
        for i in range(size):
            wall, variance = walls[i], 1 / (1 + h * strength[i] ** 2)
            mean = h * strength[i] * gap[i] * variance - u[i]
            reach = math.sqrt(mean * mean + 2 * variance * random.standard_exponential())
            for k in range(count):
                ratios[k] = wall[k] / (slack[k] if slack[k] > _TINY else _TINY)
            # Positive floats sort as their bits do, and a maximum of integers vectorises.
            rising = falling = np.int32(1 << 23)
            for k in range(count):
                rising, falling = max(rising, bits[k]), max(falling, np.int32(bits[k] ^ _SIGN))
            bits[count], bits[count + 1] = rising, falling
            low = max(mean - reach, -1 / ratios[count])
            high = min(mean + reach, 1 / ratios[count + 1])
            total[i] += u[i] + (low + high) / 2
            move = np.float32(low + (high - low) * random.random())
            u[i] += move
            for k in range(count):
                slack[k] += wall[k] * move
    return total / sweeps

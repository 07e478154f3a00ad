"""A symmetric matrix as Q T Q', with T tridiagonal.

The reduction costs a few Cholesky factors. After it, a solve with any number added to the diagonal
costs next to nothing, which serves every penalty of a ridge and the search for an eigenvalue.
"""

from __future__ import annotations

import math

from backtest.extending import Floats, lean_kernel

WORK_ROWS = 4
"""The rows of ``work``: T's diagonal, each row's entry left of it, and a solve's factors."""
DIAGONAL, BESIDE, _INVERSES, _RATIOS = range(WORK_ROWS)
_TINY = 1e-200
_SETTLED = 1e-13
_MOST_STEPS = 200


@lean_kernel
def tridiagonalise(matrix: Floats, size: int, work: Floats) -> None:
    """Put T in ``work``. Householder's reflections, whose product is Q, replace the matrix."""
    product = work[_RATIOS]
    work[BESIDE, 0] = 0.0
    for row in range(size - 1, 0, -1):
        normal, squares = matrix[row], 0.0
        for i in range(row):
            squares += normal[i] * normal[i]
        beside = work[BESIDE, row] = -math.copysign(math.sqrt(squares), normal[row - 1])
        half = squares - beside * normal[row - 1]
        normal[row - 1] -= beside
        scale = 1.0 / math.sqrt(half) if half > _TINY else 0.0
        for i in range(row):
            normal[i] *= scale
        along = 0.0
        for i in range(row):
            total, value = 0.0, normal[i]
            for j in range(i):
                total += matrix[i, j] * normal[j]
                product[j] += matrix[i, j] * value
            product[i] = total + matrix[i, i] * value
            along += (total + product[i]) * value
        for i in range(row):
            value = normal[i]
            image = product[i] = product[i] - along / 2 * value
            for j in range(i + 1):
                matrix[i, j] -= value * product[j] + image * normal[j]
    for i in range(size):
        work[DIAGONAL, i] = matrix[i, i]


@lean_kernel
def reflect(matrix: Floats, size: int, vector: Floats, back: bool) -> None:
    """Multiply by Q', into the coordinates of T; or by Q, ``back`` out of them."""
    for turn in range(1, size):
        row, along = max(turn if back else size - turn, 0), 0.0
        for i in range(row):
            along += matrix[row, i] * vector[i]
        for i in range(row):
            vector[i] -= along * matrix[row, i]


@lean_kernel
def solve_shifted(work: Floats, size: int, shift: float, least: float, vector: Floats) -> None:
    """Replace ``vector`` by (T + shift)^-1 times it.

    The sum must be definite. Rounding may not take a pivot nearer to zero than ``least``.
    """
    inverse = previous = 0.0
    for i in range(size):
        ratio = work[_RATIOS, i] = work[BESIDE, i] * inverse
        pivot = work[DIAGONAL, i] + shift - ratio * work[BESIDE, i]
        inverse = work[_INVERSES, i] = 1.0 / (max(pivot, least) if least > 0 else min(pivot, least))
        previous = vector[i] = vector[i] - ratio * previous
    ratio = 0.0
    for i in range(size - 1, -1, -1):
        previous = vector[i] = vector[i] * work[_INVERSES, i] - ratio * previous
        ratio = work[_RATIOS, i]


@lean_kernel
def leading_eigenvector(matrix: Floats, size: int, work: Floats, vector: Floats) -> float:
    """The largest eigenvalue of a covariance matrix, whose lower triangle is used up.

    ``vector`` receives its unit eigenvector, by inverse iteration.
    """
    tridiagonalise(matrix, size, work)
    value = _largest_eigenvalue(work, size)
    margin = max(_SETTLED * value, 1e-50)
    for i in range(size):
        vector[i] = 1.0 / (i + math.e)  # no pattern in the data makes this miss the eigenvector
    for _ in range(3):
        solve_shifted(work, size, -value - margin, -margin, vector)
    reflect(matrix, size, vector, True)
    squares = 0.0
    for i in range(size):
        squares += vector[i] * vector[i]
    for i in range(size):
        vector[i] /= math.sqrt(squares)
    return value


@lean_kernel
def _largest_eigenvalue(work: Floats, size: int) -> float:
    """Laguerre's method, which from above Gershgorin's bound never passes the largest root."""
    value = after = 0.0
    for i in range(size - 1, -1, -1):
        value = max(value, work[DIAGONAL, i] + abs(work[BESIDE, i]) + after)
        after = abs(work[BESIDE, i])
    value *= 1.001
    for _ in range(_MOST_STEPS):
        # The pivots of value - T multiply to its determinant, whose log has these two derivatives.
        inverse = slope = bend = first = second = 0.0
        for i in range(size):
            taken = work[BESIDE, i] ** 2 * inverse
            pivot = value - work[DIAGONAL, i] - taken
            if not pivot > 0.0:
                return value
            inverse = 1.0 / pivot
            bend = taken * (bend - 2 * slope * slope) * inverse
            slope = (1.0 + taken * slope) * inverse
            first, second = first + slope, second + slope * slope - bend
        step = size / (first + math.sqrt(max((size - 1) * (size * second - first * first), 0.0)))
        value -= step
        if not step > _SETTLED * value:
            break
    return value

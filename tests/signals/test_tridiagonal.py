"""The tridiagonal form against LAPACK."""

import numpy as np
import pytest

from signals.tridiagonal import WORK_ROWS, leading_eigenvector

RANDOM = np.random.default_rng(0)
PAIR = np.array([[1.0, -0.6], [-0.6, 1.0]])
MATRICES = {
    "one": np.ones((1, 1)),
    "zero": np.zeros((3, 3)),
    "identity": np.eye(5),
    "rank one": np.ones((6, 6)),
    "opposed": PAIR,
    "tied blocks": np.kron(np.eye(3), PAIR),
    "nearly tied blocks": np.kron(np.diag([1, 1 + 1e-9, 1 - 1e-6]), PAIR),
    "an empty member": np.pad(PAIR, 1),
    "wide": np.corrcoef(RANDOM.normal(size=(120, 30))),
    "flat": np.corrcoef(RANDOM.normal(size=(40, 5000))),
    "rounding": np.diag([-1e-17, -2e-17]),
}


@pytest.mark.parametrize("name", MATRICES)
def test_the_leading_eigenvector_is_lapacks(name):
    matrix, size = MATRICES[name], len(MATRICES[name])
    vector = np.empty(size)
    value = leading_eigenvector(np.tril(matrix), size, np.empty((WORK_ROWS, size)), vector)
    assert value == pytest.approx(np.linalg.eigvalsh(matrix)[-1], rel=1e-12, abs=1e-15)
    assert vector @ vector == pytest.approx(1)
    np.testing.assert_allclose(matrix @ vector, value * vector, atol=1e-12)

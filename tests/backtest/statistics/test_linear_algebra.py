import numpy as np

from backtest.statistics.linear_algebra import extend_factor, unwhiten, whiten


def test_the_factor_and_its_solves_agree_with_numpy():
    draws = np.random.default_rng(0).normal(size=(30, 6))
    matrix, target = draws[:, :5].T @ draws[:, :5], draws[:5, 5:].copy()
    factor, expected = np.tril(matrix), np.linalg.solve(matrix, target)
    for row in range(5):
        factor[row, row] = np.sqrt(extend_factor(factor, row))
    np.testing.assert_allclose(factor, np.linalg.cholesky(matrix), atol=1e-12)
    whiten(factor, target)
    unwhiten(factor, target.ravel())
    np.testing.assert_allclose(target, expected, atol=1e-12)

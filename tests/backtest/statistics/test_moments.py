import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from backtest.statistics.moments import EXPANDING, POOLED, Moments, slide


def assert_describes(moments, layer, rows, rtol):
    rows = rows[np.isfinite(rows).all(axis=1)]
    assert moments.size[layer] == len(rows)
    if len(rows):
        centred = rows - rows.mean(axis=0)
        expected = centred.T @ centred
        scale = np.sqrt(np.outer(expected.diagonal(), expected.diagonal()))
        assert_allclose(moments.mean[layer], rows.mean(axis=0), rtol=rtol, atol=1e-12)
        assert (np.abs(np.tril(moments.scatter[layer] - expected)) <= rtol * scale).all()


@given(st.integers(0, 2**16), st.sampled_from([EXPANDING, 2, 5, 30]))
def test_every_layer_equals_the_batch_formula(seed, window):
    random = np.random.default_rng(seed)
    rows, states = random.normal(size=(120, 3)), random.integers(-1, 2, 120)
    rows[random.integers(0, 120, 15), 0] = np.nan
    moments = Moments.empty(3, states=2)
    for stop in np.sort(random.integers(1, 121, 12)):
        slide(moments, rows, states, int(stop), window)
        kept = slice(max(stop - window, 0) if window else 0, stop)
        assert_describes(moments, POOLED, rows[kept], 1e-10)
        for state in (0, 1):
            assert_describes(moments, state + 1, rows[kept][states[kept] == state], 1e-10)


def rolled(rows, window):
    moments = Moments.empty(rows.shape[1])
    slide(moments, rows, np.full(len(rows), -1), len(rows), window)
    return moments


def test_a_predictor_near_a_million_keeps_its_digits():
    rows = np.random.default_rng(0).normal([1e6, 0], [1, 0.04], (20_001, 2))
    assert_describes(rolled(rows, 60), POOLED, rows[-60:], 1e-8)


def test_an_outlier_leaves_no_trace_once_out_of_the_window():
    rows = np.random.default_rng(0).normal(size=(100, 2))
    rows[30, 0] = 1e9
    assert_describes(rolled(rows, 60), POOLED, rows[-60:], 1e-12)


def test_a_pegged_predictor_has_exactly_no_variation():
    rows = np.random.default_rng(0).normal(size=(100, 2))
    rows[35:, 0] = 0.0037
    assert rolled(rows, 60).scatter[POOLED, 0, 0] == 0

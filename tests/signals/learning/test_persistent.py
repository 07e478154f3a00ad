import numpy as np
import pytest
from scipy.signal import lfilter

from signals.learning.persistent import slope_p

SAMPLES = 400


def slow(random, decay, count):
    return lfilter([(1 - decay**2) ** 0.5], [1, -decay], random.normal(size=count + 400))[400:]


def rejections(count, decay, noise, slope=0.0):
    random, rejected = np.random.default_rng(0), 0
    for seed in range(SAMPLES):
        belief = slow(random, 0.99, count)
        answers = slope * belief + slow(random, decay, count) + noise * random.normal(size=count)
        rejected += slope_p(answers, belief, 99, seed) <= 0.05
    return rejected / SAMPLES


@pytest.mark.parametrize(
    ("count", "decay", "noise"),
    [(360, 0.0, 0), (360, 0.95, 0), (360, 0.95, 0.7), (360, 0.99, 0.3), (80, 0.85, 0.3)],
)
def test_it_holds_its_size_for_unrelated_series(count, decay, noise):
    assert rejections(count, decay, noise) <= 0.05 + 2 * (0.05 * 0.95 / SAMPLES) ** 0.5


def test_it_finds_a_real_slope():
    assert rejections(360, 0.9, 0.3, slope=2.0) > 0.7

"""A quick, seeded version of the size study in ``benchmarks/size.py``."""

import pandas as pd
from scipy.stats import binom

from benchmarks.nulls import ALTERNATIVES, NULLS
from benchmarks.size import rejections

SAMPLES = 50


def test_tests_of_skill_hold_their_size_and_have_power():
    rates = pd.DataFrame(
        {
            name: rejections(design, range(i * SAMPLES, (i + 1) * SAMPLES), ["single"])
            for i, (name, design) in enumerate(NULLS.items())
        }
    )
    evidence = rates[~rates.index.str.startswith("Nominal")]
    # An exact 5% test would pass each bound for all its cells 99 times in 100.
    for found, samples in ((evidence.mean(axis=1), 10 * SAMPLES), (evidence, SAMPLES)):
        assert not (found > binom.isf(0.01 / found.size, samples, 0.05) / samples).any(axis=None)
    assert rates.loc["Nominal: `cer_vs_benchmark_p`, at 10", "iid"] > 0.8
    power = rejections(ALTERNATIVES["R² 1%"], range(SAMPLES), ["single"])[evidence.index]
    assert (power.drop("`fluctuation_test`") > 0.25).all()


def test_the_best_of_ten_holds_its_size():
    assert (rejections(NULLS["iid"], range(100), ["several"]) <= 0.11).all()

import numpy as np
import pandas as pd
import pytest

import backtest
from backtest import Timing, datasets
from signals import Growth, Regression
from strategies import MeanVariance
from tests.support.goyal_file import write_goyal_file
from tests.support.scripted import Holds
from tests.support.suites import run_keeping_results, suspects_in
from tests.support.vintages import revised_series

FILES = {"IPT": "iptMvMd", "EMPLOY": "employMvMd", "RUC": "rucQvMd", "ROUTPUT": "ROUTPUTQvQd"}


def write_matrix(path, series, seed):
    months = pd.period_range("1949-01", "1975-12", freq="M")
    steps = np.random.default_rng(seed).normal(0.002, 0.01, len(months))
    table = revised_series(pd.Series(np.exp(steps.cumsum()), months), 190, seed, every=3)
    matrix = table.pivot(index="date", columns="vintage", values="value")
    matrix.columns = [f"{series}{month.year % 100}M{month.month}" for month in matrix]
    matrix.to_csv(path, na_rep="#N/A")


def test_entries_go_through_the_same_steps(tmp_path, monkeypatch):
    monkeypatch.setenv("BACKTEST_DATA", str(tmp_path))
    for seed, (series, file) in enumerate(FILES.items()):
        write_matrix(tmp_path / f"{file}.csv", series, seed)
    path, mine = write_goyal_file(tmp_path), Timing(Regression(Growth("output")), MeanVariance())
    entries = {"mine": mine, "steady": Holds(0.6)}
    report = backtest.find_suite("real-time").run(path, entries=entries)
    data = datasets.goyal_welch(path).join(datasets.vintages("philadelphia-output", "output"))
    r2 = report.table("Out-of-sample R²").frame
    for step, one in (("real time", data), ("recursive trend", data.revised())):
        alone = backtest.run(mine, one, start="1966-01")
        assert r2.loc["mine", step] == pytest.approx(alone.summary()["r2_oos"])
    assert "steady" in report.table("CER lead over buy-and-hold").frame.index.difference(r2.index)
    assert "as each leak is removed" in report.html()


def test_the_manual_s_figures(published_files):
    suite = backtest.find_suite("real-time")
    report, results = run_keeping_results(suite, datasets.locate("goyal-welch-2024"))
    assert suspects_in(results) == []
    # Both gaps owe most of their gain to the full-sample trend.
    r2 = report.table("Out-of-sample R²").frame.loc[["production gap", "output gap"]]
    np.testing.assert_allclose(
        100 * r2, [[1.66, 1.71, -0.15, -0.04], [1.56, 1.51, 0.35, 0.36]], atol=5e-3
    )

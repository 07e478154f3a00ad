"""A separately installed package extends the product through ``backtest.extending`` alone."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import backtest
from backtest import Timing, datasets
from signals import Regression
from strategies import MertonTiming

SAMPLE = datasets.sample()
MOOD = pd.Series(
    np.random.default_rng(0).normal(size=len(SAMPLE)), SAMPLE.returns.index, name="mood"
)
DATA = ["--data", "sample", "--data", "survey"]
PLUGINS = ["--signal", "OneSlope(mood)", "--rule", "Threshold"]


@pytest.fixture(scope="module")
def command(tmp_path_factory):
    folder = tmp_path_factory.mktemp("outside")
    install = ["-m", "pip", "install", "--quiet", "--no-index", "--no-build-isolation", "--no-deps"]
    source = Path(__file__).parent / "outside_package"
    subprocess.run([sys.executable, *install, "--target", folder / "site", source], check=True)
    MOOD.to_frame().assign(revised=MOOD + 1).to_csv(folder / "survey.csv")
    path = os.pathsep.join(filter(None, [str(folder / "site"), os.environ.get("PYTHONPATH")]))
    environment = os.environ | {"PYTHONPATH": path, "BACKTEST_DATA": str(folder)}

    def run(*arguments):
        line = [sys.executable, "-m", "backtest", *map(str, arguments)]
        return subprocess.run(line, env=environment, cwd=folder, capture_output=True, text=True)

    return run


def expected():
    return backtest.run(Timing(Regression("mood"), MertonTiming()), SAMPLE.join(MOOD, lags=2))


def test_its_signal_rule_score_section_and_source_work_in_a_run(command, tmp_path):
    done = command("run", *DATA, *PLUGINS, "--json", "--out", tmp_path / "report.md")
    assert done.returncode == 0, done.stderr
    report, result = json.loads(done.stdout), expected()
    scores = {name: row["strategy"] for name, row in report["tables"]["Scores"].items()}
    for name in ("r2_oos", "sharpe", "switches"):
        assert scores[name] == pytest.approx(result.summary()[name], rel=1e-9)
    assert scores["worst_month"] == result.returns.min()
    assert sum("whole path" in caution for caution in report["cautions"]) == 2
    written = (tmp_path / "report.md").read_text("utf-8")
    assert "Worst month" in written and f"{(result.weights == 0).sum()} months." in written


def test_its_score_and_batch_work_in_a_sweep(command):
    vary = ["--vary", "allocation.level=0:0.01:0.001", "--metric", "worst_month"]
    done = command("sweep", *DATA, *PLUGINS, *vary, "--json")
    assert done.returncode == 0, done.stderr
    rows, result = json.loads(done.stdout)["tables"]["Variants"].values(), expected()
    for row in rows:
        held = result.forecasts > row["allocation.level"]
        earned = SAMPLE.returns.where(held, SAMPLE.risk_free)[result.index]
        assert row["worst_month"] == earned.min()
    assert len(rows) == 11


def test_its_source_marks_hindsight(command):
    assert "hindsight" in command("run", *DATA, "--signal", "OneSlope(revised)").stderr

import json

import numpy as np
import pandas as pd
import pytest

from backtest import Timing, compare, sweep
from backtest.inference import selection
from signals import Regression
from strategies import MeanVariance
from tests.support.markets import simulated, typed
from tests.support.sweeps import Trend

DATA = simulated(300)
TESTS = "Does the best survive having been picked?"


def reported(tmp_path, *arguments, **settings):
    table = sweep(*arguments, report=tmp_path / "report.json", **settings)
    return table, json.loads((tmp_path / "report.json").read_text())


@pytest.mark.parametrize(("by", "metrics"), [("cer", None), ("sharpe", ["turnover"])])
def test_its_tests_are_those_of_the_same_strategies_compared(tmp_path, by, metrics):
    def built(aversion):
        return Timing(Regression("x1"), MeanVariance(risk_aversion=aversion))

    grid = {"cost": [0.004, 0.0], "allocation.risk_aversion": [1, 3, 9, 27]}
    _, report = reported(tmp_path, built(3), DATA, grid, rank_by=by, metrics=metrics)
    found = {name: row["value"] for name, row in report["tables"][TESTS].items()}
    results = compare({str(one): built(one) for one in [1, 3, 9, 27]}, DATA, cost=0.004)
    best = results.ranking(by).index[0]
    deflated = selection.deflated_sharpe(
        results[best],
        results.summary()["sharpe"],
        benchmark=results[best].benchmark_summary()["sharpe"],
    )
    assert "at cost=0.004" in report["answer"][0]
    assert f"allocation.risk_aversion={best}." in report["answer"][0]
    assert found["Variants tried"] == 4
    assert found["Deflated Sharpe ratio"] == pytest.approx(deflated.probability)
    assert found["p that no variant beats the benchmark (SPA)"] == selection.spa(results, by)
    adjusted = selection.adjusted_p_values(results, by)["adjusted_p"][best]
    assert found["The same, allowing for the search"] == adjusted


@pytest.mark.parametrize(
    ("slope", "said"), [(0.03, " survives having been picked from 30"), (0.0, " does not ")]
)
def test_skill_survives_and_luck_does_not(tmp_path, slope, said):
    random = np.random.default_rng(1)
    x = random.normal(size=(400, 30))
    returns = 0.005 + slope * np.roll(x[:, 0], 1) + random.normal(0, 0.04, 400)
    data = typed(returns, **{f"x{i}": x[:, i] for i in range(30)}).release("x0")
    grid = {"signal.features": [f"x{i}" for i in range(30)]}
    _, report = reported(tmp_path, Timing(Regression("x0"), MeanVariance()), data, grid)
    assert said in report["answer"][1]


def test_a_large_sweep_says_that_its_p_values_see_a_sample(tmp_path, monkeypatch):
    monkeypatch.setattr("backtest.sweeps.finished.MOST_KEPT", 10)
    grid = {"allocation.risk_aversion": np.linspace(1, 9, 40), "variance.months": [12, 24, 60]}
    strategy = Timing(Regression("x1"), MeanVariance())
    sweep(strategy, DATA, grid, metrics="cer", report=tmp_path / "report.html")
    assert "10 variants drawn at random" in (tmp_path / "report.html").read_text()


def test_csv_holds_every_variant_and_names_stay_text(tmp_path):
    sizes = {"=cmd()": np.sign, "<script>": np.tanh}
    grid = {"months": range(2, 14), "size": sizes}
    for name in ("report.csv", "report.html"):
        with pytest.warns(UserWarning, match="2 of 24"):
            table = sweep(Trend(), DATA, grid, report=tmp_path / name)
    written = pd.read_csv(tmp_path / "report.csv")
    np.testing.assert_allclose(written["cer"], table["cer"])
    assert written["size"][0] == "'=cmd()"
    page = (tmp_path / "report.html").read_text()
    assert "<script>" not in page
    assert "unlucky" in page


def test_nothing_to_pick_from(tmp_path):
    _, report = reported(tmp_path, Trend(), DATA, {"cost": [0.0, 0.01]})
    assert TESTS not in report["tables"]
    _, report = reported(tmp_path, Trend(size=lambda _: 90.0), DATA, {"months": [3, 4]})
    assert "each failed or was ruined" in report["answer"][0]

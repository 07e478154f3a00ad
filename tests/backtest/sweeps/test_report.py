import json

import numpy as np
import pandas as pd
import pytest

from backtest import BacktestError, Timing, compare, deflated_sharpe, spa, sweep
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
    settings = {"rank_by": by, "metrics": metrics, "risk_aversion": 3}
    _, report = reported(tmp_path, built(3), DATA, grid, **settings)
    found = {name: row["value"] for name, row in report["tables"][TESTS].items()}
    results = compare({str(one): built(one) for one in [1, 3, 9, 27]}, DATA, cost=0.004)
    best, scores = results.ranking(by).index[0], results.summary()
    deflated = deflated_sharpe(results[best], scores["sharpe"])
    assert "at cost=0.004" in report["answer"][0]
    assert f"allocation.risk_aversion={best}." in report["answer"][0]
    assert found["Variants tried"] == 4
    assert found["Deflated Sharpe ratio"] == pytest.approx(deflated.probability)
    assert found["Timing t"] == pytest.approx(scores["timing_t"][best])
    alone, adjusted = scores["timing_p"][best], found["Timing p, allowing for the search"]
    assert alone < adjusted < 4 * alone
    assert adjusted >= spa(results, "timing") - 0.02


@pytest.mark.parametrize(("slope", "said"), [(0.03, "unlikely to be luck"), (0.0, "no evidence")])
def test_skill_survives_and_luck_does_not(tmp_path, slope, said):
    random = np.random.default_rng(1)
    x = random.normal(size=(400, 30))
    returns = 0.005 + slope * np.roll(x[:, 0], 1) + random.normal(0, 0.04, 400)
    data = typed(returns, **{f"x{i}": x[:, i] for i in range(30)}).release("x0")
    grid = {"signal.features": [f"x{i}" for i in range(30)]}
    _, report = reported(tmp_path, Timing(Regression("x0"), MeanVariance()), data, grid)
    assert said in report["answer"][2] and "allowing for the 30 tried" in report["answer"][2]


def test_each_investor_has_a_winner(tmp_path):
    grid = {"allocation.risk_aversion": [1, 8], "signal.features": ["x1", "x2", "x3", "x4"]}
    table, report = reported(tmp_path, Timing(Regression("x1"), MeanVariance()), DATA, grid)
    winners = table.groupby("risk_aversion")["cer"].idxmax()
    for said, (aversion, row) in zip(report["answer"][1:], winners.items(), strict=True):
        assert f"risk aversion of {aversion:g} is {table['cer'][row]:.2%}, in row {row}:" in said
    assert list(report["tables"]["Each investor's highest CER"]) == list(map(str, winners))


def test_a_large_sweep_allows_for_the_variants_that_it_did_not_keep(tmp_path, monkeypatch):
    random = np.random.default_rng(2)
    x = random.normal(size=(300, 160))
    returns = 0.005 + 0.01 * np.roll(x[:, 0], 1) + random.normal(0, 0.04, 300)
    data = typed(returns, **{f"x{i}": x[:, i] for i in range(160)})

    def adjusted():
        grid = {"signal.features": list(data.lags)}
        _, report = reported(tmp_path, Timing(Regression("x0"), MeanVariance()), data, grid)
        return report["tables"][TESTS]["Timing p, allowing for the search"]["value"]

    of_all = adjusted()
    monkeypatch.setattr("backtest.sweeps.finished.MOST_KEPT", 20)
    assert 0.005 < of_all < 0.6 and adjusted() == pytest.approx(of_all, rel=0.35)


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


@pytest.mark.parametrize("setting", ["report", "checkpoint"])
def test_an_output_that_cannot_be_written_is_refused_before_the_work(tmp_path, setting):
    (tmp_path / "file").touch()
    with pytest.raises(BacktestError, match="file"):
        sweep(lambda months: 1 / 0, DATA, {"months": [1]}, **{setting: tmp_path / "file" / "a.md"})

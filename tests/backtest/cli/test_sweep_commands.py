from pathlib import Path

import pandas as pd
import pytest

import backtest
from backtest import Timing, datasets
from backtest.sweeps.by_rules import signals_by_rules
from signals import Regression
from strategies import MeanVariance, MertonTiming
from tests.support.command import command

MINE = """
import backtest

class Trend(backtest.Strategy):
    def __init__(self, months=12):
        self.months = months

    def weights(self, history):
        return float(history.excess[-self.months:].mean() > 0)

class Half(backtest.Allocation):
    def weights(self, forecast, history):
        return 0.5 * (forecast.mean > 0)
"""
SIGNAL = ("--signal", "Regression(dfy)")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text(MINE)


def test_sweep_reads_lists_ranges_and_pairs_and_gives_the_table_of_the_call():
    outcome = command(
        "sweep", *SIGNAL, "--vary", "signal.window=None,120:240:120",
        "--vary", "cost=0:0.003:0.001",
        "--vary", "allocation.bounds=(0, 1),(-1,1)", "--metric", "wealth", "--json",
    )  # fmt: skip
    grid = {
        "signal.window": [None, 120, 240],
        "cost": [0, 0.001, 0.002, 0.003],
        "allocation.bounds": [(0, 1), (-1, 1)],
    }
    table = backtest.sweep(Timing(Regression("dfy"), MeanVariance()), datasets.sample(), grid)
    rows = outcome.tables["Variants"].values()
    assert [row["cost"] for row in rows] == table["cost"].tolist()
    assert [row["wealth"] for row in rows] == pytest.approx(table["wealth"].tolist(), rel=1e-12)


def test_sweep_of_a_users_file_with_a_checkpoint():
    outcome = command(
        "sweep", "mine.py", "--vary", "months=3:5", "--vary", "start=1990-01,2000-01",
        "--checkpoint", "parts", "--out", "all.csv",
    )  # fmt: skip
    assert "The highest CER at start=1990-01" in outcome.out
    assert pd.read_csv("all.csv")["months"].tolist() == [3, 3, 4, 4, 5, 5]
    assert list(Path("parts").glob("*/*.parquet"))


def test_plugins_are_values_too():
    rules = "allocation=mine.py,MertonTiming,MeanVariance(risk_aversion=5, bounds=(0, 1))"
    rows = command("sweep", *SIGNAL, "--vary", rules, "--json").tables["Variants"].values()
    assert [row["allocation"].partition("(")[0] for row in rows] == [
        "Half", "MertonTiming", "MeanVariance",
    ]  # fmt: skip


def test_grid_gives_the_tables_of_the_call():
    outcome = command("grid", *SIGNAL, "--costs", "0,0.02", "--risk-aversions", "4", "--json")
    crossed = signals_by_rules(
        [Regression("dfy")], [MeanVariance(), MertonTiming()], datasets.sample(), costs=[0.02]
    )
    gains = [row["200.0"] for row in outcome.tables["CER gain against cost"].values()]
    assert gains == crossed.gain_by_cost[0.02].tolist()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("sweep", *SIGNAL), "Name a setting"),
        (("sweep", *SIGNAL, "--vary", "cost"), "NAME=VALUE"),
        (("sweep", *SIGNAL, "--vary", "cost="), "empty value"),
        (("sweep", *SIGNAL, "--vary", "cost=0", "--vary", "cost=0.01"), "once"),
        (("sweep", *SIGNAL, "--vary", "cost=0:1:0"), "rising range"),
        (("sweep", *SIGNAL, "--vary", "cost=0:1:1e-12"), "the limit is"),
        (("sweep", *SIGNAL, "--vary", "cost=cheap"), "not a number"),
        (("sweep", *SIGNAL, "--vary", "window=60"), "Did you mean 'signal.window'"),
        (("grid",), "Name the signals"),
        (("grid", *SIGNAL, "--costs", "a"), "numbers between commas"),
    ],
)
def test_mistakes_get_one_message(arguments, message):
    outcome = command(*arguments)
    assert outcome.code == 1
    assert message in outcome.error

"""Files of ready-made forecasts on the command line."""

import numpy as np
import pytest

import backtest
from backtest import Timing
from signals import Regression
from strategies import MeanVariance
from tests.support.command import command
from tests.support.markets import simulated

DATA = simulated(200, 2)
ONE = "--data data.csv --risk-free rf --returns a"


@pytest.fixture(autouse=True)
def made(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    DATA.returns.assign(rf=DATA.risk_free).to_csv("data.csv")
    made = backtest.run(Timing(Regression("x1"), MeanVariance()), DATA).forecasts
    made.to_csv("made.csv")
    return made


def test_a_column_is_scored_as_it_is_dated(made):
    (100 * made).set_axis((made.index - 1).strftime("%Y%m")).to_csv("origin.csv")
    flags = "--forecasts origin.csv --forecast-column b --dated origin --forecast-units percent"
    assert command(*f"run {ONE} {flags} --save run.parquet".split()).code == 0
    forecasts = backtest.load("run.parquet").forecasts
    assert forecasts.index.equals(made.index)
    assert np.allclose(forecasts, made["b"])


def test_each_column_is_a_model_for_one_asset_and_an_asset_among_several(made):
    flags = "--forecasts made.csv --dated target --signal HistoricalMean --save all.parquet"
    assert command(*f"compare {ONE} {flags}".split()).code == 0
    assert [name.split()[0] for name in backtest.load("all.parquet")] == [
        "HistoricalMean()",
        "a",
        "b",
    ]
    assert command(*f"compare {ONE} --returns b {flags}".split()).code == 0
    assert np.allclose(backtest.load("all.parquet")["made + MeanVariance()"].forecasts, made)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--forecasts made.csv", "Say how the forecasts are dated"),
        ("--forecasts made.csv --dated target", "--forecast-column"),
        ("--forecasts made.csv --dated target --forecast-column z", "'z'"),
        ("--forecasts made.csv --dated target --out made.csv", "Write to another file"),
        ("--signal HistoricalMean --dated target", "need --forecasts"),
    ],
)
def test_what_is_unclear_is_refused(flags, message):
    answer = command(*f"run {ONE} {flags}".split())
    assert answer.code != 0
    assert message in " ".join(answer.error.split())


@pytest.mark.parametrize("line", ["sweep --vary cost=0,0.001", "audit --cuts 2", "grid"])
def test_the_other_commands_take_them_too(line):
    flags = "--forecasts made.csv --forecast-column b --dated target"
    answer = command(*f"{line} {ONE} {flags}".split())
    assert answer.code == 0, answer.error

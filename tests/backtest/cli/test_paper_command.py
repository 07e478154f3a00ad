import json
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
import typer
from typer.testing import CliRunner

from backtest import SettingsError, datasets
from backtest.cli.paper import paper
from signals import Detrended, Forecasts
from strategies.paper import paper as make
from tests.support.nulls import unpredictable

DATA = unpredictable(200)
MADE = (0.005 + DATA.predictors["x"] / 100)["1958":].rename("net")


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    columns = {"x": DATA.predictors["x"], "z": np.sin(np.arange(200.0))}
    pd.DataFrame({"return": DATA.returns, "rf": 0.0, **columns}).to_csv("own.csv")
    MADE.to_csv("made.csv")


def command(line):
    app = typer.Typer()
    app.command()(paper)
    arguments = f"--data own.csv --draws 50 {line}".split()
    return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout


def test_the_command_gives_the_functions_report():
    trend = "Detrended(z,degree=2)"
    printed = command(
        f"--column X --column {trend} --sign {trend}=-1 --control z --forecasts made.csv "
        "--dated origin --horizon 1 --horizon 3 --cost 0.001 --risk-aversion 4 --bounds -1 1 "
        "--sub-period 1959:1962 --focus x --newey-west 4 --target simple --json"
    )
    expected = make(
        datasets.read_dataset("own.csv"), {"x": "x", trend: Detrended("z", degree=2)},
        {"net": Forecasts(datasets.read_table("made.csv")["net"], dated="origin")},
        signs={trend: -1}, controls="z", horizons=(1, 3), costs=0.001, risk_aversions=4,
        bounds=(-1, 1), sub_periods=[("1959", "1962")], focus="x", newey_west=4, target="simple",
        draws=50,
    )  # fmt: skip
    assert json.loads(printed) == json.loads(expected.json())


def test_the_folder_is_written_and_compiles(tmp_path):
    command("--out paper")
    assert len(list(tmp_path.glob("paper/figures/*.pdf"))) == 3
    assert r"\label{tab:in-sample-slopes}" in (
        tmp_path / "paper/tables/in-sample-slopes.tex"
    ).read_text("utf-8")
    if not shutil.which("pdflatex"):
        pytest.skip("needs pdflatex")
    latex = ["pdflatex", "-interaction=nonstopmode", "exhibits.tex"]
    subprocess.run(latex, cwd="paper", capture_output=True, check=True)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--forecasts made.csv", "--dated target"),
        ("--dated origin", "need --forecasts"),
        ("--forecasts made.csv --dated origin --out made.csv", "holds the data"),
        ("--out own.csv", "holds the data"),
        ("--out paper.pdf", "neither a folder"),
        ("--sign x=up", "takes 1 or -1"),
        ("--sub-period 1960", "FIRST:LAST"),
    ],
)
def test_refusals(line, message):
    with pytest.raises(SettingsError, match=message):
        command(line)

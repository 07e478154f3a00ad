import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

import backtest
from backtest import Timing, datasets
from backtest.cli import app
from signals import Combination, Regression
from strategies import MeanVariance, MertonTiming
from tests.support.command import command
from tests.support.markets import simulated

MINE = """
import backtest
from backtest import Dataset
from strategies import MertonTiming

class Trend(backtest.Strategy):
    def weights(self, history):
        return float(history.excess[-12:].mean() > 0)

class Broken(backtest.Strategy):
    def weights(self, history):
        return 1 / (len(history) - 10)

class Drift(backtest.Signal):
    def forecast(self, history):
        return history.excess[-12:].mean()

class Half(backtest.Allocation):
    def weights(self, forecast, history):
        return 0.5 * (forecast.mean > 0)

def leaky(table):
    return Dataset(table["ret"], table["rf"], table[["x1"]].shift(-1))
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("strategies.py").write_text(MINE)
    data = simulated(100)
    data.predictors.assign(ret=data.returns, rf=data.risk_free).to_csv("data.csv")


def test_demo_prints_the_comparison_and_writes_the_report():
    outcome = command("demo")
    assert outcome.code == 0
    for shown in (outcome.out, Path("backtest-demo.html").read_text("utf-8")):
        assert "Credit spread" in shown
        assert "this run looks leaked" in shown


@pytest.mark.parametrize("name", [one.callback.__name__ for one in app.registered_commands])
def test_every_command_has_help_json_and_out(name):
    outcome = command(name.replace("_", "-"), "--help")
    assert outcome.code == 0
    assert "--json" in outcome.out
    assert "--out" in outcome.out


def test_built_ins_can_be_named_without_python():
    signal = Combination([Regression("dfy", window=120), Regression("tbl")])
    expected = backtest.run(
        Timing(signal, MeanVariance(bounds=(0, 1))),
        datasets.sample(), start="1950", cost=0.005, benchmark=0.6,
    )  # fmt: skip
    tables = command(
        "run", "--signal", "combination([Regression(dfy, window=120), Regression('tbl')])",
        "--rule", "MeanVariance(bounds=(0, 1))", "--start", "1950", "--cost", "0.005",
        "--benchmark", "0.6", "--json", "--save", "r.parquet", "--out", "r.tex",
    ).tables  # fmt: skip
    assert (
        tables["Scores"]["cer_vs_benchmark"]["strategy"] == expected.summary()["cer_vs_benchmark"]
    )
    assert tables["Next position"]["market"]["weight"] == expected.next.weights
    assert backtest.load("r.parquet").returns.equals(expected.returns)
    assert r"\toprule" in Path("r.tex").read_text("utf-8")


def test_a_users_classes_run_on_a_users_file():
    scores = command(
        "compare", "strategies.py:Trend", "--signal", "strategies.py", "--rule", "MertonTiming",
        "--rule", "strategies.py:Half", "--data", "data.csv", "--json",
    ).tables["Scores"]  # fmt: skip
    assert list(scores) == ["Trend", "Drift + MertonTiming()", "Drift + Half"]
    assert scores["Trend"]["cer"] == scores["Drift + MertonTiming()"]["cer"]
    assert scores["Drift + Half"]["sharpe"] == pytest.approx(scores["Trend"]["sharpe"])


def test_lags_can_be_stated():
    lagged = simulated(100).delay("x1", months=2)
    expected = backtest.run(Timing(Regression("x1"), MertonTiming()), lagged).summary()["r2_oos"]
    outcome = command(
        "run",
        "Timing(Regression(x1), MertonTiming)",
        "--data",
        "data.csv",
        "--lag",
        "x1=2",
        "--json",
    )
    assert outcome.tables["Scores"]["r2_oos"]["strategy"] == pytest.approx(expected)


def test_audit_passes_or_fails():
    assert (
        "No look-ahead found" in command("audit", "strategies.py:Trend", "--data", "data.csv").out
    )
    outcome = command(
        "audit",
        "--signal",
        "Regression(x1)",
        "--data",
        "data.csv",
        "--build",
        "strategies.py:leaky",
    )
    assert outcome.code == 1
    assert "forecast for 2005-02 changes" in outcome.error


def test_a_users_own_suite_runs_with_entries_and_options():
    Path("my_suite.py").write_text(
        "import backtest\n"
        "def build(request):\n"
        "    data = backtest.datasets.sample()\n"
        "    return request.compare({}, data, **request.options).to_report()\n"
        "suite = backtest.Suite('mine', 'A test.', build, {'start': None})\n"
    )
    outcome = command(
        "suite", "my_suite.py", "--enter", "strategies.py:Trend", "--set", "start=2000-01"
    )
    assert "2000-01 to 2018-11" in outcome.out
    assert "goyal-welch" in command("suite").out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "strategies.py"], "several strategies: Trend, Broken"),
        (["run", "strategies.py:Trnd"], "Did you mean 'Trend'"),
        (["run", "absent.py"], "no file"),
        (["run"], "Name a strategy"),
        (["run", "--signal", "Regression(DFY)"], "Did you mean 'dfy'"),
        (["run", "--signal", "Regression(dfy, widow=3)"], "widow"),
        (["run", "--signal", "__import__('os').getcwd()"], "no plugin"),
        (["run", "BuyAndHold", "--data", "absent.csv"], "absent.csv"),
        (["run", "BuyAndHold", "--start", "2030"], "last possible month is 2018-11"),
        (["run", "BuyAndHold", "--out", "report.doc"], ".html"),
        (["run", "BuyAndHold", "--cost", "50"], "0.005"),
        (["run", "BuyAndHold", "--benchmark", "60/40"], "0.6 holds 60%"),
        (["run", "BuyAndHold", "--save", "strategies.py"], "name the file .parquet"),
        (["run", "BuyAndHold", "--daily"], "--daily needs --data FILE"),
        (["run", "data.csv"], "say --data data.csv"),
        (["run", "Trend"], "Your own is FILE.py:Trend"),
        (["run", "--signal", "dfy"], "say 'Regression(dfy)'"),
        (["run", "strategies.py:Drift"], "--signal strategies.py:Drift"),
        (["run", "Timing(strategies.py:Drift, MertonTiming)"], "put FILE.py: first"),
        (["run", "--signal", "Regression(dfy, 120)"], "It takes Regression(features, *,"),
        (
            ["audit", "BuyAndHold", "--data=data.csv", "--build=strategies.py:leaky", "--lag=x1=1"],
            "--lag does nothing",
        ),
        (["suite", "goyal"], "Did you mean 'goyal-welch'"),
    ],
)
def test_a_mistake_gives_one_message_and_fails(arguments, message):
    outcome = command(*arguments)
    assert (outcome.code, outcome.out) == (1, "")
    assert message in outcome.error
    assert len(outcome.error.splitlines()) == 1


@pytest.mark.parametrize(
    "arguments", [["run", "BuyAndHold", "--data"], ["referee", "--column", "x1"]]
)
def test_the_data_are_never_written_over(arguments):
    before = Path("data.csv").read_bytes()
    outcome = command(*arguments, "data.csv", "--out", Path("data.csv").resolve())
    assert "holds the data" in outcome.error
    assert Path("data.csv").read_bytes() == before


def test_a_repeated_data_flag_adds_predictors():
    datasets.sample().predictors["dfy"].rename("mine").to_csv("mine.csv")
    run = ["run", "--json", "--signal"]
    joined = command(*run, "Regression(mine)", "--data", "sample", "--data", "mine.csv")
    expected = command(*run, "Regression(dfy)")
    assert joined.tables["Scores"]["r2_oos"] == pytest.approx(expected.tables["Scores"]["r2_oos"])


def test_a_misspelt_method_is_named():
    Path("mine.py").write_text(MINE.replace("def weights", "def weight"))
    assert "lacks the method weights" in command("run", "mine.py").error


def test_the_version_is_shown():
    assert command("--version").out == f"equity-timing {version('equity-timing')}\n"


def test_a_users_exception_shows_their_own_line():
    error = command("run", "strategies.py:Broken").error
    assert error.startswith("Error: Broken(), at the close of 1927-04 for 1927-05, raised Zero")
    assert "return 1 / (len(history) - 10)" in error
    assert "engine" not in error


def test_so_does_an_exception_outside_a_plugin():
    Path("mine.py").write_text("def build(table):\n    return table['absent']\n")
    error = command("audit", "BuyAndHold", "--data", "data.csv", "--build", "mine.py:build").error
    assert error.startswith("Error: ")
    assert "return table['absent']" in error
    assert "pandas" not in error


def test_a_file_that_hides_our_package_is_named():
    # python -m puts the current folder first on the path, as a script does.
    ran = subprocess.run([sys.executable, "-m", "backtest", "demo"], capture_output=True, text=True)
    assert ran.returncode == 1
    assert "strategies.py hides our package strategies" in ran.stderr


def test_a_suite_does_not_write_over_its_data(tmp_path):
    path = tmp_path / "data.csv"
    path.write_text("kept")
    assert "holds the data" in command("suite", "goyal-welch", "--data", path, "--out", path).error
    assert path.read_text() == "kept"

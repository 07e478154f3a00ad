import os
import signal
import subprocess
import sys
import warnings
from functools import partial
from types import ModuleType

import numpy as np
import pandas as pd
import pytest

from backtest import BacktestError, Strategy, Timing, sweep
from backtest.fingerprint import fingerprint
from backtest.sweeps.scorer import Scorer
from signals import Regression
from strategies import MeanVariance, MertonTiming
from tests.support.markets import simulated
from tests.support.sweeps import Drift, Trend

DATA = simulated()
SCRIPT = """
import os, signal, sys
import backtest
from tests.support.markets import simulated

SIDES = {"long", "short", "out"}

class Mine(backtest.Strategy):
    def __init__(self, months):
        self.months, self.size = months, lambda mean: len(SIDES) / 3 * (mean > 0)

    def weights(self, history):
        if len(history) == 100:
            print(self.months, flush=True)
            if os.environ.get("KILL_AT") == str(self.months):
                os.kill(os.getpid(), signal.SIGKILL)
        return self.size(history.excess[-self.months:].mean())

table = backtest.sweep(Mine(1), simulated(), {"months": range(1, 7)}, checkpoint=sys.argv[1])
table.to_parquet(sys.argv[2])
"""


@pytest.fixture
def scored(monkeypatch):
    """The variants that were computed, not read back."""
    seen, score = [], Scorer.score
    monkeypatch.setattr(Scorer, "score", lambda self, part: seen.extend(part) or score(self, part))
    return seen


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs SIGKILL")
def test_a_killed_sweep_resumes_in_another_process(tmp_path, pytestconfig):
    def attempt(**environment):
        command = [sys.executable, "-c", SCRIPT, tmp_path / "parts", tmp_path / "table.parquet"]
        return subprocess.run(
            command, capture_output=True, text=True, env=os.environ | environment,
            cwd=pytestconfig.rootpath, check=False,
        )  # fmt: skip

    killed = attempt(KILL_AT="4", PYTHONHASHSEED="1")
    assert (killed.returncode, killed.stdout.split()) == (-signal.SIGKILL, ["1", "2", "3", "4"])
    stored = {path: path.stat().st_mtime_ns for path in tmp_path.glob("parts/*/*")}
    assert attempt(PYTHONHASHSEED="2").returncode == 0
    assert len(stored) == 3
    assert {path: path.stat().st_mtime_ns for path in stored} == stored
    assert len(list(tmp_path.glob("parts/*/*"))) == 6
    resumed = pd.read_parquet(tmp_path / "table.parquet")
    whole = sweep(Timing(Drift(), MertonTiming()), DATA, {"signal.months": range(1, 7)})
    assert resumed["wealth"].tolist() == whole["wealth"].tolist()


def test_a_finished_sweep_is_read_back_with_what_its_report_needs(tmp_path, scored):
    strategy = Timing(Regression("x1"), MeanVariance())
    grid = {"allocation.risk_aversion": range(1, 21)}
    tables = [
        sweep(strategy, DATA, grid, checkpoint=tmp_path, report=tmp_path / f"{name}.json")
        for name in "ab"
    ]
    assert len(scored) == 20 + 12
    pd.testing.assert_frame_equal(*tables, check_exact=True)
    assert (tmp_path / "a.json").read_text() == (tmp_path / "b.json").read_text()


@pytest.mark.parametrize(
    "change",
    [
        {"strategy": Trend(size=lambda mean: float(mean > 0.01))},
        {"data": simulated(seed=1)},
        {"grid": {"months": [6, 3]}},
        {"cost": 0.01},
        {"end": "2010-01"},
        {"benchmark": 0.5},
        {"metrics": ["cer", "active_return"]},
    ],
)
def test_parts_of_another_sweep_are_never_used(tmp_path, change):
    first = {
        "strategy": Trend(), "data": DATA, "grid": {"months": [3, 6]},
        "metrics": ["active_return", "cer"],
    }  # fmt: skip
    before = sweep(**first, checkpoint=tmp_path)
    after = sweep(**first | change, checkpoint=tmp_path)
    pd.testing.assert_frame_equal(after, sweep(**first | change))
    assert not after.equals(before)


def test_damaged_foreign_and_failed_parts_are_computed_again(tmp_path, scored):
    sweep(Trend(), DATA, {"months": [5, 6, 7, 8]}, checkpoint=tmp_path / "other")
    grid = {"months": [10, 11, 12, 13]}
    with pytest.warns(UserWarning, match="1 of 4"):
        before = sweep(Trend(), DATA, grid, checkpoint=tmp_path / "own")
    cut, replaced, _ = sorted(tmp_path.glob("own/*/*.parquet"))
    cut.write_bytes(cut.read_bytes()[:-50])
    foreign = sorted(tmp_path.glob("other/*/*.parquet"))[1]
    replaced.unlink()
    foreign.rename(replaced.with_name(foreign.name))
    scored.clear()
    with pytest.warns(UserWarning, match="1 of 4"):
        after = sweep(Trend(), DATA, grid, checkpoint=tmp_path / "own")
    assert scored == [2, 0, 1, 3]
    pd.testing.assert_frame_equal(after, before)


def test_a_flipped_bit_anywhere_in_a_part_is_computed_again(tmp_path):
    before = sweep(Trend(), DATA, {"months": [3]}, checkpoint=tmp_path)
    (path,) = tmp_path.glob("*/*.parquet")
    good = path.read_bytes()
    for place in np.linspace(0, len(good) - 1, 25, dtype=int):
        path.write_bytes(good[:place] + bytes([good[place] ^ 1]) + good[place + 1 :])
        after = sweep(Trend(), DATA, {"months": [3]}, checkpoint=tmp_path)
        pd.testing.assert_frame_equal(after, before, check_exact=True)
        assert path.read_bytes() == good


LIMIT = 0.0


def by_query(mean):
    return len(pd.DataFrame({"x": [mean]}).query("x > @LIMIT"))


def by_variable(mean):
    return float(mean > float(os.environ.get("LIMIT", 0)))


def by_import(mean):
    import limits

    return float(mean > limits.FLOOR)


@pytest.mark.parametrize("size", [by_query, by_variable, by_import])
def test_a_change_that_no_hash_sees_is_caught_on_resuming(tmp_path, monkeypatch, size):
    monkeypatch.setitem(sys.modules, "limits", limits := ModuleType("limits"))
    limits.FLOOR = 0.0
    job = partial(sweep, Trend(size=size), DATA, {"months": [3, 6]}, start="2010-01")
    before = job(checkpoint=tmp_path)
    limits.FLOOR = 0.01
    monkeypatch.setenv("LIMIT", "0.01")
    monkeypatch.setitem(globals(), "LIMIT", 0.01)
    with pytest.warns(UserWarning, match="no longer give the same numbers"):
        after = job(checkpoint=tmp_path)
    assert not after.equals(before)
    pd.testing.assert_frame_equal(after, job())
    with warnings.catch_warnings(action="error"):
        pd.testing.assert_frame_equal(job(checkpoint=tmp_path), after)


def test_a_corrected_hindsight_column_is_caught_on_resuming(tmp_path):
    def job(flags, **settings):
        data = DATA.join(flags.rename("later").astype(float), lags=0, hindsight=["later"])
        metrics = {"flagged": lambda result: result.summary(where="later")["cer"]}
        return sweep(Trend(), data, {"months": [3, 6]}, metrics=metrics, **settings)

    first, corrected = DATA.predictors["x1"] > 0, DATA.predictors["x1"] > 0.5
    before = job(first, checkpoint=tmp_path)
    with warnings.catch_warnings(action="ignore"):
        after = job(corrected, checkpoint=tmp_path)
    assert not after.equals(before)
    pd.testing.assert_frame_equal(after, job(corrected))


class Shifted(Strategy):
    """The variants for which the variable SHIFTED is true hold more."""

    def __init__(self, a=0, b=0):
        self.a, self.b = a, b

    def weights(self, history):
        return 0.5 + 0.1 * eval(os.environ.get("SHIFTED", "0"), {"a": self.a, "b": self.b})


@pytest.mark.parametrize("touched", ["a == 7", "b == 3", "a > 5 and b < 2"])
def test_an_edit_that_touches_part_of_the_grid_is_caught(tmp_path, monkeypatch, touched):
    job = partial(
        sweep, Shifted(), DATA, {"a": range(10), "b": range(5)}, metrics="cer", start="2010-01"
    )
    job(checkpoint=tmp_path)
    monkeypatch.setenv("SHIFTED", touched)
    with pytest.warns(UserWarning, match="no longer"):
        pd.testing.assert_frame_equal(job(checkpoint=tmp_path), job())


def test_an_attempt_in_which_everything_fails_loses_nothing(tmp_path, monkeypatch):
    sweep(Shifted(), DATA, {"a": [1, 2]}, checkpoint=tmp_path)
    stored = set(tmp_path.glob("*/*"))
    monkeypatch.setenv("SHIFTED", "1 / 0")
    with pytest.warns(UserWarning, match="no longer"), pytest.raises(BacktestError):
        sweep(Shifted(), DATA, {"a": [1, 2]}, checkpoint=tmp_path)
    assert set(tmp_path.glob("*/*")) == stored


def test_a_folder_that_cannot_be_made_is_refused_before_the_work(tmp_path, scored):
    (tmp_path / "file").touch()
    with pytest.raises(BacktestError, match="Cannot write"):
        sweep(Trend(), DATA, {"months": [3]}, checkpoint=tmp_path / "file")
    assert scored == []


SOURCE = """
import functools, numba, numpy, pandas
LIMIT = 1
TABLE = pandas.Series(numpy.arange(3000.0)).replace(1500.0, 2.0)

@functools.cache
def helper(x=3):
    return [x * LIMIT for _ in TABLE]

@numba.njit
def compiled(x):
    return x + 4

class Base:
    size = 5

def make(scale):
    class Mine(Base):
        @property
        def twice(self):
            return 6 * scale

        def weights(self, history):
            return compiled(helper()) + super().size

    return Mine()

plugin = make(7)
plugin.itself = plugin
"""


def defined(source):
    scope = {"__name__": "notebook"}
    exec(source, scope)
    return fingerprint(scope["plugin"])


@pytest.mark.parametrize("number", ["= 1", ", 2", "=3", "+ 4", "= 5", "return 6", "(7"])
def test_the_fingerprint_follows_all_the_code_behind_a_plugin(number):
    assert defined(SOURCE) == defined("# moved down a line\n" + SOURCE)
    assert defined(SOURCE) != defined(SOURCE.replace(number, f"{number}0"))


def test_the_fingerprint_tells_similar_values_apart():
    values = [1, 1.0, True, "1", b"1", [1], (1,), {1}, np.array([1]), np.array([[1]]), [[1], []]]
    assert len(set(map(fingerprint, values))) == len(values)

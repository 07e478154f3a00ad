"""Workers that have already run a plugin must follow whatever the caller then changes."""

import importlib
import os
import subprocess
import sys
from pathlib import Path

import joblib
import pytest

from backtest import PluginError, bootstrap, sweep
from backtest.workers import backend, run_parts
from tests.support.clusters import loopback_cluster
from tests.support.markets import simulated
from tests.support.sweeps import Trend

DATA = simulated()
FILES = {
    "study/__init__.py": "",
    "study/above.py": "import functools\n\n@functools.cache\ndef size():\n    return 1\n",
    "study/inside.py": "SIZE = 1\n",
    "by_name.py": "def size_of():\n    return 1\n",
    "my_plugin.py": """
import dataclasses, enum, os, pathlib, threading
import pandas
import backtest
import by_name
from study.above import size

SIZE = 1
LIMIT = 1
UNUSED = threading.Lock()

class Side(enum.Enum):
    LONG = 1

@dataclasses.dataclass(frozen=True)
class Terms:
    side: Side = Side.LONG

TERMS = {Terms(): 1}

class Base(backtest.Strategy):
    extra = 1

class Mine(Base):
    months = 12
    extra = 1.0 + 0.5

    def weights(self, history):
        if len(history) == 100:
            return self.size(0) / 100
        return float(history.excess[-self.months:].mean() > 0)

    def size(self, part):
        from study import inside

        rows = len(pandas.DataFrame({"x": [0, 1, 2]}).query("x < @LIMIT"))
        outside = int(os.environ.get("MY_SIZE", 1)) * int(pathlib.Path("size.txt").read_text())
        named = getattr(by_name, "_".join(["size", "of"]))()
        own = SIZE * TERMS[Terms()] * self.extra
        return 1 * own * size() * inside.SIZE * rows * outside * named
""",
    "size.txt": "1",
    "other/size.txt": "2",
}


@pytest.fixture(scope="module", params=["joblib", "dask"])
def workers(request, tmp_path_factory):
    """The settings that put a job on workers, which live on from test to test."""
    if request.param == "joblib":
        yield {"n_jobs": 2, "client": None}
        return
    with loopback_cluster(tmp_path_factory.mktemp("dask")) as client:
        yield {"n_jobs": 1, "client": client}


@pytest.fixture
def mine(tmp_path, monkeypatch):
    for name, source in FILES.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield importlib.import_module("my_plugin")
    for name in ("my_plugin", "by_name", "study", "study.above", "study.inside"):
        sys.modules.pop(name, None)


def on(workers, work):
    with backend(**workers):
        return list(run_parts(work, range(4), workers["n_jobs"]))


def edit(name, old, new, *reloaded):
    assert old in FILES[name]
    Path(name).write_text(FILES[name].replace(old, new))
    for module in reloaded:
        importlib.reload(sys.modules[module])


CHANGES = {
    "reloaded": (3, lambda _: edit("my_plugin.py", "return 1 *", "return 2 *", "my_plugin")),
    "not reloaded": (1.5, lambda _: edit("my_plugin.py", "return 1 *", "return 2 *")),
    "global": (3, lambda patch: patch.setattr("my_plugin.SIZE", 2)),
    "global in a query": (3, lambda patch: patch.setattr("my_plugin.LIMIT", 2)),
    "class attribute": (2, lambda patch: patch.setattr("my_plugin.Mine.extra", 2)),
    "deleted attribute": (1, lambda patch: patch.delattr("my_plugin.Mine.extra")),
    "helper": (3, lambda _: edit("study/above.py", "1", "2", "study.above", "my_plugin")),
    "helper not reloaded": (1.5, lambda _: edit("study/inside.py", "1", "2")),
    "helper in a method": (3, lambda _: edit("study/inside.py", "1", "2", "study.inside")),
    "computed name": (3, lambda _: edit("by_name.py", "1", "2", "by_name")),
    "variable": (3, lambda patch: patch.setenv("MY_SIZE", "2")),
    "directory": (3, lambda patch: patch.chdir("other")),
}


@pytest.mark.parametrize(("answer", "change"), CHANGES.values(), ids=CHANGES)
def test_workers_run_what_the_caller_has_now(workers, mine, monkeypatch, answer, change):
    assert on(workers, mine.Mine().size) == [1.5] * 4
    change(monkeypatch)
    assert on(workers, mine.Mine().size) == [answer] * 4
    assert mine.Mine().size(0) == answer


ODD = """
import collections, functools, typing
import numba
from backtest.arrays import kernel

SIZE = 1
Pair = collections.namedtuple("Pair", "low high")

class Slotted(typing.Generic[typing.TypeVar("T")]):
    __slots__ = ("size",)

    def __init__(self):
        super().__init__()
        self.size = SIZE

@functools.singledispatch
def by_type(x):
    return 0

by_type.register(int, lambda x: SIZE)
compiled = numba.njit(lambda: SIZE)
rounded = numba.njit("float32(float32)")(lambda x: x)

@kernel
def ours():
    return 7

def sizes(part):
    return Pair(0, SIZE).high, Slotted().size, by_type(part), compiled(), rounded(0.1) == 0.1

def was_cached(part):
    return ours() == 7 and bool(ours._compiled.stats.cache_hits)
"""


def test_less_usual_definitions_travel_too(workers, mine):
    Path("by_name.py").write_text(ODD)
    odd = importlib.reload(sys.modules["by_name"])
    for odd.SIZE in (1, 2):
        assert on(workers, odd.sizes) == [(*[odd.SIZE] * 4, False)] * 4
    assert not odd.was_cached(0)
    assert on(workers, odd.was_cached) == [True] * 4


def test_a_variable_that_the_caller_unsets_is_unset(workers, mine, monkeypatch):
    monkeypatch.setenv("MY_SIZE", "2")
    assert on(workers, mine.Mine().size) == [3] * 4
    monkeypatch.delenv("MY_SIZE")
    assert on(workers, mine.Mine().size) == [1.5] * 4


def test_sweeps_and_bootstraps_follow_a_changed_global(workers, mine):
    def both(n_jobs=1, client=None):
        table = sweep(mine.Mine(), DATA, {"months": [3, 6]}, n_jobs=n_jobs, client=client)
        with backend(n_jobs, client):
            reruns = bootstrap(mine.Mine(), DATA, draws=19, n_jobs=n_jobs)
        return table, reruns.draws

    before = both(**workers)
    mine.SIZE = 50
    for old, new, alone in zip(before, both(**workers), both(), strict=True):
        assert not new.equals(old)
        assert new.equals(alone)


def test_a_global_that_cannot_travel_stops_the_sweep(workers, mine):
    edit("my_plugin.py", "return 1 *", "return UNUSED.locked() *", "my_plugin")
    with pytest.raises(PluginError, match=r"my_plugin\.UNUSED cannot be sent to workers"):
        sweep(mine.Mine(), DATA, {"months": [3, 6]}, **workers)


def test_workers_with_another_release_refuse(workers, monkeypatch):
    monkeypatch.setattr("backtest.__version__", "99")
    with pytest.raises(PluginError, match="differs from the one here"):
        sweep(Trend(), DATA, {"months": [3, 6]}, **workers)


def test_only_local_workers_get_variables_that_the_work_does_not_mention(workers, monkeypatch):
    monkeypatch.setenv("MY_PASSWORD", "open sesame")
    seen = on(workers, lambda _: any(name.endswith("Y_PASSWORD") for name in os.environ))
    assert seen == [workers["client"] is None] * 4


def test_threads_as_workers_leave_the_callers_modules_alone(mine):
    method = mine.Mine.size
    with joblib.parallel_config("threading"):
        assert list(run_parts(mine.Mine().size, range(4), 2)) == [1.5] * 4
    assert mine.Mine.size is method
    assert sys.modules["my_plugin"] is mine


SCRIPT = """
import pandas
from backtest.arrays import kernel
from backtest.workers import run_parts

@kernel
def twice(x):
    return 2 * x

def count(part):
    return twice(len(pandas.DataFrame({"x": range(9)}).query("x < @LIMIT"))) + part

for LIMIT in (1, 3):
    print(*run_parts(count, [0, 1], 2))
"""


def test_a_scripts_globals_and_kernels_travel(pytestconfig):
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT], capture_output=True, text=True, cwd=pytestconfig.rootpath
    )
    assert done.stdout.split() == ["2", "3", "6", "7"], done.stderr

"""A third party's kernels, loaded afresh as a new process would load them."""

import copy
import importlib
import os
import pickle
import subprocess
import sys
import types
from pathlib import Path

import cloudpickle
import numba
import pytest

from backtest import jit
from backtest.arrays import kernel

pytestmark = pytest.mark.skipif(numba.config.DISABLE_JIT, reason="nothing is compiled")
FILES = {
    "outer": """
import numba
from backtest.arrays import kernel
from theirs import constants
from theirs.inner import inner

@kernel
def outer(x):
    return inner(x) + constants.SHIFT + later(2)

@kernel
def later(depth):
    return 0 if depth == 0 else later(depth - 1)

@numba.njit(cache=True)
def unrelated(x):
    return x
""",
    "inner": """
import numba
from backtest.arrays import lean_kernel
from theirs.constants import SCALE, TABLE

@numba.njit
def plain(x):
    return x + 0

@lean_kernel
def inner(x, times=1):
    return SCALE * plain(x) * times + TABLE[1]
""",
    "constants": "import numpy\nSCALE = 2\nSHIFT = 100\nUNUSED = 7\nTABLE = numpy.array([5, 0])\n",
}


class Package:
    def __init__(self, folder):
        self.folder, self.cache = folder / "theirs", folder / "cache"
        self.folder.mkdir()
        for name, source in FILES.items():
            (self.folder / f"{name}.py").write_text(source)

    def edit(self, name, old, new):
        assert old in FILES[name]
        (self.folder / f"{name}.py").write_text(FILES[name].replace(old, new))

    def forget(self):
        jit._compiled_as.clear()
        for name in [name for name in sys.modules if name.partition(".")[0] == "theirs"]:
            del sys.modules[name]

    def load(self):
        self.forget()
        importlib.invalidate_caches()
        return importlib.import_module("theirs.outer")

    def run(self, x=3):
        """The answer, and whether it came from the cache."""
        outer = self.load().outer
        return outer(x), bool(outer._compiled.stats.cache_hits)


@pytest.fixture
def theirs(tmp_path, monkeypatch):
    package = Package(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(jit, "_compiled_as", set())
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(package.cache))
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(package.cache))
    assert package.run() == (106, False)
    yield package
    package.forget()


@pytest.mark.parametrize(
    ("edit", "answer"),
    [
        (("inner", "+ TABLE", "+ 1 + TABLE"), 107),
        (("inner", "times=1", "times=2"), 112),
        (("inner", "x + 0", "x + 1"), 108),
        (("constants", "SCALE = 2", "SCALE = 3"), 109),
        (("constants", "SHIFT = 100", "SHIFT = 200"), 206),
        (("constants", "[5, 0]", "[5, 4]"), 110),
    ],
)
def test_an_edit_to_anything_that_a_kernel_reaches_takes_effect(theirs, edit, answer):
    theirs.edit(*edit)
    assert theirs.run() == (answer, False)
    assert theirs.run() == (answer, True)


def test_other_edits_and_new_argument_types_keep_the_cache(theirs):
    theirs.edit("constants", "UNUSED = 7", "UNUSED = 8")
    theirs.edit("inner", "@lean_kernel", "# A comment.\n@lean_kernel")
    assert [theirs.run(x) for x in (3, 0.25, 0.25, 3)] == [
        (106, True), (100.5, False), (100.5, True), (106, True),
    ]  # fmt: skip


def flipped(content):
    middle = len(content) // 2
    return content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :]


@pytest.mark.parametrize("suffix", ["nbc", "nbi", "sha256"])
@pytest.mark.parametrize("damage", [lambda content: b"", flipped], ids=["empty", "flipped"])
def test_a_damaged_cache_is_rebuilt(theirs, suffix, damage):
    (path,) = theirs.cache.rglob(f"*.{suffix}")
    path.write_bytes(damage(path.read_bytes()))
    assert [theirs.run(), theirs.run()] == [(106, False), (106, True)]


def test_a_cache_that_breaks_while_in_use_is_passed_over(theirs):
    outer = theirs.load().outer
    assert outer(3) == 106
    (index,) = theirs.cache.rglob("*.nbi")
    index.unlink()
    index.mkdir()
    assert outer(0.25) == 100.5
    assert theirs.run() == (106, False)


def test_kernels_compile_where_no_folder_can_be_made(theirs, monkeypatch):
    """As in a read-only install whose user has no writable home."""

    def read_only(*args, **kwargs):
        raise PermissionError

    outer = theirs.load().outer
    monkeypatch.setattr("os.makedirs", read_only)
    assert outer(3) == 106
    assert not outer._compiled.stats.cache_hits


def test_a_constant_changed_after_compiling_does_not_spoil_the_cache(theirs):
    module = theirs.load()
    assert kernel(lambda x: module.inner(x))(0.25) == 0.5
    sys.modules["theirs.inner"].SCALE = 4
    module.outer(0.25)
    theirs.edit("constants", "SCALE = 2", "SCALE = 4")
    assert theirs.run(0.25) == (101, False)


def test_the_keys_unused_for_longest_are_dropped(theirs, monkeypatch):
    monkeypatch.setattr(jit, "_MOST_IN_FOLDER", 2)
    for scale, cached in [(3, False), (2, True), (4, False), (2, True), (3, False)]:
        theirs.edit("constants", "SCALE = 2", f"SCALE = {scale}")
        assert theirs.run() == (100 + 3 * scale, cached)
    assert len([path for path in theirs.cache.rglob("*") if path.is_file()]) == 2 * 3


def test_the_users_own_numba_code_is_cached_as_ever(theirs, monkeypatch):
    monkeypatch.setattr(jit, "_MOST_IN_FOLDER", 1)
    assert theirs.load().unrelated(1) == 1
    theirs.run(0.25)
    unrelated = theirs.load().unrelated
    assert unrelated(1) == 1
    assert unrelated.stats.cache_hits
    assert Path(unrelated.stats.cache_path).parent == theirs.cache


def test_a_kernel_without_a_file_runs_travels_and_calls_itself(monkeypatch):
    notebook = types.ModuleType("notebook")
    monkeypatch.setitem(sys.modules, "notebook", notebook)
    notebook.kernel = kernel
    exec("@kernel\ndef total(n):\n    return 0 if n == 0 else n + total(n - 1)", vars(notebook))
    assert notebook.total(4) == pickle.loads(cloudpickle.dumps(notebook.total))(4) == 10
    assert copy.deepcopy(notebook.total) is notebook.total


def test_only_a_process_that_compiles_a_kernel_says_so_and_only_once(theirs):
    def stderr_of(work):
        script = f"from theirs.outer import *\nimport joblib\nprint({work})"
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
        done = subprocess.run(
            [sys.executable, "-c", script], env=environment, capture_output=True, text=True
        )
        assert done.stdout == "(101.0, 0)\n", done.stderr
        return done.stderr

    notice = "Compiling for first use. Later runs are faster.\n"
    assert stderr_of("(outer(0.5), later(0.0))") == notice
    assert stderr_of("(outer(0.5), unrelated(0))") == ""
    theirs.edit("constants", "SHIFT = 100", "SHIFT = 100.0")
    job = "joblib.delayed(lambda: __import__('theirs.outer').outer.outer(0.5))()"
    assert stderr_of(f"(*joblib.Parallel(2)([{job}]), 0)") == ""


RECORDS = """
from typing import NamedTuple

class Pair(NamedTuple):
    low: int
    high: int

class Holder(NamedTuple):
    pair: Pair

def example():
    return Holder(Pair(low=1, high=5))
"""
READER = """
from backtest.arrays import kernel
from theirs.records import *

@kernel
def low(holder{annotation}):
    return holder.pair.low
"""


@pytest.mark.parametrize(
    ("annotation", "old", "new"),
    [
        (": Holder", "    low: int\n    high: int", "    high: int\n    low: int"),
        (": Holder", "Pair", "Couple"),
        ("", "Pair", "Couple"),
    ],
)
def test_an_edit_to_the_class_of_an_argument_takes_effect(theirs, annotation, old, new):
    (theirs.folder / "reader.py").write_text(READER.format(annotation=annotation))
    for records in (RECORDS, RECORDS.replace(old, new)):
        (theirs.folder / "records.py").write_text(records)
        theirs.load()
        reader = importlib.import_module("theirs.reader")
        assert reader.low(reader.example()) == 1

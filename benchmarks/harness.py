"""Timing a workload beside its peer, after checking that the two agree.

A benchmark module has a function ``rows()`` that yields a ``Row`` per workload. Run it alone with
``python -m benchmarks NAME``.
"""

import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from backtest import Dataset

MONTHS = 1_128
_MEASURE = """
import resource, subprocess, sys, time
began = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e3)
"""


@dataclass(frozen=True)
class Row:
    """``target`` is the least ratio of peer to ours; ``limit`` the most seconds, with no peer."""

    workload: str
    ours: float
    megabytes: float
    peer_name: str = ""
    peer: float | None = None
    target: float | None = None
    limit: float | None = None

    @property
    def met(self) -> bool | None:
        if self.target is not None and self.peer is not None:
            return self.peer / self.ours >= self.target
        return None if self.limit is None else self.ours <= self.limit


def seconds(work: Callable[[], object], budget: float = 1.0) -> float:
    """The fastest of as many calls as fit in the budget; at least one."""
    best, deadline = float("inf"), time.perf_counter() + budget
    while True:
        began = time.perf_counter()
        work()
        best = min(best, time.perf_counter() - began)
        if time.perf_counter() > deadline:
            return best


def peak_megabytes(work: Callable[[], object]) -> float:
    """The most memory that one call holds at once, over what was held before."""
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def race(
    workload: str,
    ours: Callable[[], object],
    peer_name: str,
    peer: Callable[[], object],
    *,
    target: float,
    agree: Callable[[object, object], object] | None = None,
) -> Row:
    """Warm both, check that their answers agree (by default to 1e-8), and time them in turns."""
    (agree or assert_close)(ours(), peer())
    own, other = seconds(ours), seconds(peer)
    if other < 1:
        own, other = min(own, seconds(ours)), min(other, seconds(peer))
    return Row(workload, own, peak_megabytes(ours), peer_name, other, target)


def alone(workload: str, ours: Callable[[], object], *, limit: float | None = None) -> Row:
    """Time a workload that has no peer."""
    ours()
    return Row(workload, seconds(ours), peak_megabytes(ours), limit=limit)


class Timing(NamedTuple):
    seconds: float
    megabytes: float


def process(
    arguments: list[str], *, repeat: int = 1, cold: bool = False, folder: str | None = None
) -> Timing:
    """The fastest of ``repeat`` runs of a program, and its peak resident memory (on Linux)."""
    timings = []
    for _ in range(repeat):
        with tempfile.TemporaryDirectory() as scratch:
            # An installed package has its bytecode, as the peers do.
            environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
            environment |= {"NUMBA_CACHE_DIR": scratch} if cold else {}
            # Started from a small process: a child's peak memory counts its parent's at the fork.
            measured = subprocess.run(
                [sys.executable, "-c", _MEASURE, *arguments],
                cwd=folder or scratch, env=environment, capture_output=True, text=True,
            )  # fmt: skip
        assert measured.returncode == 0, measured.stderr
        timings.append(Timing(*map(float, measured.stdout.split())))
    return min(timings)


def command(*arguments: str, **settings) -> Timing:
    return process([str(Path(sys.executable).with_name("backtest")), *arguments], **settings)


def duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1e3:.3g} ms"


def assert_close(ours: object, peer: object) -> None:
    np.testing.assert_allclose(np.asarray(ours, float), np.asarray(peer, float), 1e-8, 1e-11)


def market(months: int = MONTHS, assets: int = 1, predictors: int = 1, seed: int = 0) -> Dataset:
    """Simulated returns, weakly predicted by persistent predictors named x1, x2, ..."""
    random = np.random.default_rng(seed)
    x = random.normal(0, 0.2, (months, predictors))
    for row in range(1, months):
        x[row] += 0.98 * x[row - 1]
    returns = 0.008 + random.normal(0, 0.04, (months, 1)) + random.normal(0, 0.02, (months, assets))
    returns[1:] += x[:-1] @ random.normal(0, 0.003 / predictors**0.5, (predictors, assets))
    index = pd.period_range("1926-01", periods=months, freq="M")
    return Dataset(
        pd.DataFrame(returns, index, [f"asset{i + 1}" for i in range(assets)]),
        0.003,
        pd.DataFrame(x, index, [f"x{i + 1}" for i in range(predictors)]),
    )

"""Running the parts of a job here, on joblib's workers or on a Dask cluster, to the same effect."""

from __future__ import annotations

import copy
import os
import sys
import threading
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import AbstractContextManager, chdir, contextmanager, nullcontext
from dataclasses import dataclass
from numbers import Integral
from typing import Any, TypeVar

from backtest.errors import BacktestError, PluginError, SettingsError, require
from backtest.fingerprint import is_installed
from backtest.parcel import Parcel
from backtest.unpacking import Refusal

Part = TypeVar("Part")
Done = TypeVar("Done")
_RESUME = "A sweep with a checkpoint folder goes on from the parts that were finished."
_DIED = f"A worker died, for want of memory or in a plugin's compiled code. {_RESUME}"
# The jobs that this process has handed out, for workers that are only threads of it.
_HANDED_OUT: dict[tuple[str, int], tuple[Any, threading.local]] = {}
# Modules, the environment and the working directory belong to a whole process, so the threads of a
# Dask worker take turns. It keeps the last job, and with it whatever that has worked out so far.
_TURN = threading.Lock()
_resident: dict[str, tuple[Any, dict[str, Any]]] = {}


def require_workers(n_jobs: int) -> None:
    require(
        isinstance(n_jobs, Integral) and n_jobs != 0,
        f"n_jobs is a number of workers, or -1 for one per core, not {n_jobs!r}.",
    )


def backend(n_jobs: int, client: Any) -> AbstractContextManager[object]:
    """The joblib backend to work under: the cluster's if there is a client, else the user's."""
    require_workers(n_jobs)
    if client is None:
        return nullcontext()
    import joblib

    require(
        hasattr(client, "scheduler_info"), f"client takes a distributed.Client, not {client!r}."
    )
    with _watching(client):
        context: AbstractContextManager[object] = joblib.parallel_config("dask", client=client)
    return context


def count(n_jobs: int) -> int:
    """How many workers there are under the present backend."""
    if (client := _client()) is None and n_jobs == 1:
        return 1
    import joblib

    if client is None:
        return int(joblib.effective_n_jobs(n_jobs))
    with _watching(client):
        try:
            return int(joblib.effective_n_jobs(n_jobs))
        except TimeoutError as error:
            raise BacktestError("The Dask cluster has no workers.") from error


def run_parts(
    work: Callable[[Part], Done], parts: Sequence[Part], n_jobs: int, *, in_order: bool = True
) -> Iterator[Done]:
    """``work`` on each part, with the code, globals and surroundings that the caller has now."""
    client = _client()
    if not parts or (client is None and count(n_jobs) == 1):
        yield from map(work, parts)
        return
    job = _Job.of(work, whole_environment=client is None)
    _HANDED_OUT[job.name, os.getpid()] = work, threading.local()
    try:
        if client is None:
            yield from _on_joblib(job, parts, n_jobs, in_order)
        else:
            yield from _on_dask(job, parts, client, in_order)
    finally:
        del _HANDED_OUT[job.name, os.getpid()]


def _client() -> Any:
    if "joblib" not in sys.modules:
        return None
    from joblib.parallel import get_active_backend

    return getattr(get_active_backend()[0], "client", None)


def _on_joblib(job: _Job, parts: Sequence[Any], n_jobs: int, in_order: bool) -> Iterator[Any]:
    import joblib

    order = "generator" if in_order else "generator_unordered"
    parallel = joblib.Parallel(n_jobs, return_as=order, batch_size=1, max_nbytes=None)
    try:
        yield from parallel(joblib.delayed(_run)(job, part) for part in parts)
    except BrokenExecutor as error:
        raise BacktestError(_DIED) from error


def _on_dask(job: _Job, parts: Sequence[Any], client: Any, in_order: bool) -> Iterator[Any]:
    """Not through joblib, which waits for ever on a scheduler that has gone."""
    from distributed import as_completed

    with _watching(client):
        sent = client.submit(copy.copy, job, pure=False)
        futures = [client.submit(_run, sent, part, pure=False) for part in parts]
        for future in futures if in_order else as_completed(futures, loop=client.loop):
            yield future.result()


@contextmanager
def _watching(client: Any) -> Iterator[None]:
    from distributed import KilledWorker

    lost = BacktestError(f"The connection to the Dask scheduler was lost. {_RESUME}")
    if client.status != "running":
        raise lost
    try:
        yield
    except KilledWorker as error:
        raise BacktestError(_DIED) from error
    except Exception as error:
        if isinstance(error, CancelledError | OSError) or client.status != "running":
            raise lost from error
        raise


@dataclass(frozen=True)
class _Job:
    name: str
    parcel: Parcel
    environment: Mapping[str, str]
    whole_environment: bool

    @classmethod
    def of(cls, work: object, *, whole_environment: bool) -> _Job:
        """A cluster gets only the variables that the work mentions: others may be secrets."""
        try:
            parcel = Parcel.of(work)
        except Exception as error:
            raise PluginError(f"The strategy cannot be sent to workers: {error}") from error
        names = os.environ.keys() if whole_environment else os.environ.keys() & parcel.words
        environment = {name: os.environ[name] for name in names}
        return cls(uuid.uuid4().hex, parcel, environment, whole_environment)

    def governs(self, variable: str) -> bool:
        """joblib's limits on a worker's threads stay as they are."""
        if self.whole_environment:
            return not variable.endswith("_THREADS")
        return variable in self.parcel.words


def _run(job: _Job, part: Any) -> Any:
    if handed_out := _HANDED_OUT.get((job.name, os.getpid())):
        work, thread = handed_out
        if not hasattr(thread, "work"):
            thread.work = copy.deepcopy(work)
        return thread.work(part)
    with _TURN, _surroundings(job):
        try:
            work, modules = _resident.get(job.name, (None, {}))
            with _modules(modules):
                if work is None:
                    _resident.clear()
                    work = _opened(job.parcel)
                    _resident[job.name] = work, modules
                return work(part)
        except Refusal as refusal:
            raise PluginError(str(refusal)) from None


def _opened(parcel: Parcel) -> Any:
    try:
        return parcel.open()
    except Exception as error:
        raise SettingsError(
            f"A worker cannot load the strategy: {error}. It needs the same Python, and the same "
            "installed packages."
        ) from error


@contextmanager
def _surroundings(job: _Job) -> Iterator[None]:
    """The caller's environment, path and working directory, for as long as a part takes."""
    before, path = dict(os.environ), sys.path[:]
    kept = {name: value for name, value in before.items() if not job.governs(name)}
    _set_environment({**job.environment, **kept})
    sys.path += [entry for entry in job.parcel.path if entry not in path]
    try:
        with chdir(job.parcel.folder) if job.parcel.folder.is_dir() else nullcontext():
            yield
    finally:
        _set_environment(before)
        sys.path[:] = path


def _set_environment(wanted: Mapping[str, str]) -> None:
    for name in os.environ.keys() - wanted.keys():
        del os.environ[name]
    os.environ.update(wanted.items() - os.environ.items())


@contextmanager
def _modules(own: dict[str, Any]) -> Iterator[None]:
    """A job sees none of the user's modules but those in ``own``, which gains any it imports."""

    def take_out() -> dict[str, Any]:
        packages = {name.partition(".")[0] for name in list(sys.modules)}
        users = {name for name in packages - {"__main__", "__mp_main__"} if not is_installed(name)}
        names = [name for name in list(sys.modules) if name.partition(".")[0] in users]
        return {name: sys.modules.pop(name) for name in names}

    earlier = take_out()
    sys.modules.update(own)
    try:
        yield
    finally:
        own.update(take_out())
        sys.modules.update(earlier)

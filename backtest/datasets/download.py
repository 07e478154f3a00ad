"""One download: with a progress bar, time-outs and retries, and checked before it is kept."""

from __future__ import annotations

import tempfile
import time
from pathlib import Path

import pandas as pd
import requests
from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TextColumn

from backtest.datasets.reading.sheet import MAX_BYTES
from backtest.datasets.reading.tables import tables_in
from backtest.errors import DataError
from backtest.files import write_atomically

SILENCE_SECONDS = 20.0
TOTAL_SECONDS = 600.0
PAUSES = (1.0, 3.0)
_PASSING_STATUSES = (408, 429, 500, 502, 503, 504)


class DownloadError(Exception):
    """Why a download failed, as a clause."""


class AbsentError(DownloadError):
    """The server has no such file, or sent something else in its place."""


class _PassingError(DownloadError):
    """A failure that another attempt may not meet."""


def download(url: str, target: Path, column: str) -> Path:
    """Fetch ``url`` to ``target``, which changes only if the reply is a table with ``column``."""
    try:
        with tempfile.TemporaryDirectory() as folder:
            reply = Path(folder, target.name)
            _with_retries(url, reply)
            _check(reply, column, target)
            return write_atomically(target, reply.read_bytes())
    except OSError as error:
        raise DownloadError(f"it could not be stored ({error.strerror})") from error


def _with_retries(url: str, file: Path) -> None:
    for pause in PAUSES:
        try:
            return _transfer(url, file)
        except _PassingError:
            time.sleep(pause)
    return _transfer(url, file)


def _transfer(url: str, file: Path) -> None:
    deadline = time.monotonic() + TOTAL_SECONDS
    console = Console(stderr=True)
    watched = console.is_terminal or console.is_jupyter
    columns = TextColumn("{task.description}", markup=False), BarColumn(), DownloadColumn()
    try:
        with (
            requests.get(url, stream=True, timeout=SILENCE_SECONDS) as reply,
            Progress(*columns, console=console, transient=True, disable=not watched) as bar,
            file.open("wb") as stream,
        ):
            if reply.status_code != requests.codes.ok:
                kind = _PassingError if reply.status_code in _PASSING_STATUSES else AbsentError
                raise kind(f"the server answered {reply.status_code} {reply.reason}")
            length = reply.headers.get("Content-Length", "")
            size = int(length) if length.isdigit() else 0
            task = bar.add_task(file.name, total=size or None)
            _check_progress(size, deadline)
            first = chunk = b""
            for chunk in reply.iter_content(1 << 14):
                first = first or chunk
                stream.write(chunk)
                bar.advance(task, len(chunk))
                _check_progress(stream.tell(), deadline)
            # Without a stated length, only its last line shows that a text came whole.
            stated = length.isdigit() or "chunked" in reply.headers.get("Transfer-Encoding", "")
            if not (
                stated or first.startswith(b"PK") or chunk.rstrip(b"\0").endswith((b"\n", b"\r"))
            ):
                raise _PassingError("the reply stops in the middle of a line")
    except requests.Timeout as error:
        raise _PassingError("the server did not answer in time") from error
    except (requests.ConnectionError, requests.exceptions.ChunkedEncodingError) as error:
        raise _PassingError("the connection failed or broke off") from error
    except requests.RequestException as error:
        raise DownloadError(str(error)) from error


def _check_progress(size: int, deadline: float) -> None:
    if size > MAX_BYTES:
        raise DownloadError(f"it is larger than the limit of {MAX_BYTES // 10**6} MB")
    if time.monotonic() > deadline:
        raise DownloadError(f"it took more than {TOTAL_SECONDS:g} seconds")


def _check(reply: Path, column: str, copy: Path) -> None:
    try:
        last = _last_date(reply, column)
    except DataError as error:
        raise AbsentError(f"the reply is not the data ({str(error).rstrip('.')})") from error
    try:
        known = _last_date(copy, column)
    except (DataError, DownloadError):
        return  # There is no good copy to keep.
    if last.asfreq("D", "end") < known.asfreq("D", "end"):
        raise DownloadError(f"the reply ends in {last}, and the copy at hand in {known}")


def _last_date(file: Path, column: str) -> pd.Period:
    for table in tables_in(file):
        if (not column or table.has(column)) and len(table.frame):
            date = table.frame.index[-1]
            return date if isinstance(date, pd.Period) else pd.Period(date, "D")
    raise AbsentError(f"the reply has no column {column}")

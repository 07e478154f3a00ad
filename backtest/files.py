"""Writing files so that a kill or a full disk leaves the old one whole."""

import os
import secrets
import tempfile
from os import PathLike
from pathlib import Path

from backtest.errors import BacktestError


def require_writable(path: str | PathLike[str], *, folder: bool = False) -> None:
    """Refuse before the work a file or folder that could not be written after it."""
    target = Path(path).expanduser()
    try:
        real = target.resolve()
        if real.exists() and real.is_dir() != folder:
            raise BacktestError(f"Cannot write {target}: it is a {'file' if folder else 'folder'}.")
        places = [real] * folder + list(real.parents)
        tempfile.TemporaryFile(dir=next(place for place in places if place.exists())).close()
    except OSError as error:
        raise BacktestError(f"Cannot write {target}: {error.strerror or error}.") from error


def write_atomically(path: str | PathLike[str], content: bytes) -> Path:
    target = Path(path).expanduser()
    real = target.resolve()
    partial = real.with_name(f".{real.name}.{secrets.token_hex(4)}.partial")
    try:
        real.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("xb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            if real.exists():
                partial.chmod(real.stat().st_mode)
            partial.replace(real)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise BacktestError(f"Could not write {target}: {error.strerror or error}.") from error
    return target

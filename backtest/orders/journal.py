"""The journal: every decision so far, in one JSON file that only grows."""

from __future__ import annotations

import json
import re
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from backtest.errors import DataError, is_number
from backtest.files import write_atomically

FORMAT = 1
_KIND = "equity-timing journal"
_SECONDS_TO_WAIT = 30


@dataclass(frozen=True)
class Entry:
    """The ``weights`` chosen at the ``close`` of a month, on the day ``made``.

    ``held`` are the weights that the strategy was shown, or None if it saw the backtest's own.
    ``data`` is a hash of the data up to that close, and ``code`` of the strategy, its code, its
    start and cost, and the package's version.
    """

    close: str
    made: str
    strategy: str
    code: str
    data: str
    held: dict[str, float] | None
    weights: dict[str, float]
    orders: list[dict[str, Any]]
    suspects: list[str]

    def __post_init__(self) -> None:
        texts = self.close, self.made, self.strategy, self.code, self.data
        numbers = [*self.weights.values(), *({} if self.held is None else self.held).values()]
        if not all(isinstance(text, str) for text in texts) or not all(map(is_number, numbers)):
            raise ValueError("a decision has a value of the wrong type")
        if not re.fullmatch(r"[1-9]\d{3}-(0[1-9]|1[0-2])", self.close):
            raise ValueError(f"{self.close!r} is not a month")


def read_journal(path: Path) -> list[Entry]:
    """The decisions, oldest first; none if there is no such file yet."""
    try:
        content = json.loads(path.read_bytes(), parse_constant=int)
        if content["kind"] != _KIND:
            raise ValueError("it is of another kind")
        if content["format"] <= FORMAT:
            return [Entry(**one) for one in content["decisions"]]
    except FileNotFoundError:
        return []
    except OSError as error:
        raise DataError(f"The journal {path} cannot be read: {error.strerror}.") from error
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise DataError(
            f"{path} is damaged or not a journal ({error}), and was left as it is. Restore a copy, "
            "or begin another with journal= (--journal)."
        ) from error
    raise DataError(
        f"The journal {path} has format {content['format']}, and this version reads up to "
        f"{FORMAT}. Upgrade equity-timing. The file was left as it is."
    )


def append(path: Path, entry: Entry) -> bool:
    """Add a decision, unless it repeats the latest for its month. Returns whether it was added."""
    real = path.resolve()
    try:
        # The journal itself is replaced by each write, so the lock is on a file beside it.
        with FileLock(real.with_name(f".{real.name}.lock"), timeout=_SECONDS_TO_WAIT):
            return _appended(path, entry)
    except Timeout:
        raise DataError(f"Another run is writing the journal {path}. Try again later.") from None
    except OSError as error:
        raise DataError(f"The journal {path} cannot be locked: {error.strerror}.") from error


def _appended(path: Path, entry: Entry) -> bool:
    entries = read_journal(path)
    latest = standing(entries).get(entry.close)
    if latest is not None and replace(latest, made=entry.made) == entry:
        return False
    content = {"kind": _KIND, "format": FORMAT, "decisions": [*map(asdict, [*entries, entry])]}
    write_atomically(path, f"{json.dumps(content, indent=1, allow_nan=False)}\n".encode())
    return True


def standing(entries: list[Entry]) -> dict[str, Entry]:
    """The latest decision for each close."""
    return {entry.close: entry for entry in entries}

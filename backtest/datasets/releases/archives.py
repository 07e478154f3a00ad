"""The files in a folder or a zip archive of releases."""

from __future__ import annotations

import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Generator, Iterator
from pathlib import Path, PurePosixPath

from backtest.datasets.reading.cells import check_bytes, is_table_file, packed_files
from backtest.errors import DataError

_MOST_FILES = 2_000


def is_collection(path: Path) -> bool:
    """Whether it is a folder, or a zip archive of several files that is not a workbook."""
    if path.is_dir():
        return True
    try:
        with zipfile.ZipFile(path) as archive:
            return len(packed_files(archive) or ()) > 1
    except (zipfile.BadZipFile, OSError):
        return False


def files_in(path: Path) -> Generator[Path, None, None]:
    """The tables at any depth, by name. One from an archive lasts until the next is asked for."""
    if not path.is_dir():
        yield from _unpacked(path)
        return
    files = [one for one in sorted(path.rglob("*")) if one.is_file() and is_table_file(one.name)]
    _require_few(len(files), path)
    for file in files:
        yield from _unpacked(file) if file.suffix.lower() == ".zip" else [file]


def _unpacked(path: Path) -> Iterator[Path]:
    try:
        with zipfile.ZipFile(path) as archive, tempfile.TemporaryDirectory() as folder:
            named = [(PurePosixPath(one.filename).name, one) for one in archive.infolist()]
            tables = [
                (name, one) for name, one in named if is_table_file(name) and not one.is_dir()
            ]
            _require_few(len(tables), path)
            for name, member in sorted(tables, key=lambda pair: pair[0]):
                check_bytes(f"{name} in {path.name}", member.file_size)
                file = Path(folder) / Path(name).name
                with archive.open(member) as packed, file.open("wb") as copy:
                    shutil.copyfileobj(packed, copy)
                yield file
                file.unlink()
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise DataError(f"{path.name} is damaged or protected: {error}.") from error


def _require_few(count: int, path: Path) -> None:
    if count > _MOST_FILES:
        raise DataError(f"{path.name} holds {count:,} tables; the limit is {_MOST_FILES:,}.")

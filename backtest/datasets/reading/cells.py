"""From a file to sheets of cells, within the size limits. Each format has one library."""

from __future__ import annotations

import gzip
import io
import os
import re
import struct
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook

from backtest.datasets.reading.columns import cells_of
from backtest.datasets.reading.dates import is_date
from backtest.datasets.reading.grid import ByColumn
from backtest.datasets.reading.sheet import MAX_BYTES as MAX_BYTES
from backtest.datasets.reading.sheet import MAX_CELLS, Sheet, check_shape
from backtest.datasets.reading.text import text_sheet
from backtest.errors import DataError

FilePath = str | os.PathLike[str]

_DIMENSION = re.compile(rb'<dimension ref="(?:\w+:)?([A-Z]+)(\d+)"')
_STATA = re.compile(rb"<stata_dta>|[f-s][\x01\x02]\x01")
_TABLE_FILE = re.compile(
    r"(?![.~]|readme|(licen[cs]e|notes?|sources?)\b\D*$).+\.(csv|tsv|txt|xlsx?|parquet|dta|zip|gz)",
    re.IGNORECASE,
)
_DAMAGE = (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError)
_LAST_EXCEL_DAY = 2_958_466


def as_path(path: FilePath) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise DataError(f"Expected the path of a file, not {type(path).__name__}.")
    return Path(path).expanduser()


def open_sheets(path: FilePath) -> dict[str, Callable[[], Sheet]]:
    """A loader for each sheet. The format is told from the content, since names often lie."""
    file = as_path(path)
    with _reading(str(file)):
        check_bytes(file.name, file.stat().st_size)
        with file.open("rb") as stream:
            content = stream.read() if file.is_file() else _read_to_limit(stream)
        return _sheets(file.name, _unpacked(file.name, content))


@contextmanager
def _reading(place: str, *damage: type[Exception]) -> Iterator[None]:
    damage += _DAMAGE
    try:
        yield
    except DataError:
        raise
    except FileNotFoundError:
        raise DataError(f"There is no file {place}.") from None
    except OSError as error:
        raise DataError(f"{place} cannot be read: {error.strerror or error}.") from error
    except damage as error:
        raise DataError(f"{place} is damaged, protected or not a table: {error}.") from error


def _read_to_limit(stream: io.BufferedIOBase) -> bytes:
    """Just past the limit at most: a pipe or a gzip file does not state its size."""
    return b"".join(islice(iter(partial(stream.read, 10**6), b""), MAX_BYTES // 10**6 + 1))


def packed_files(archive: zipfile.ZipFile) -> list[str] | None:
    """None for a workbook, which is a zip archive too."""
    names = [n for n in archive.namelist() if not n.endswith("/") and "__MACOSX" not in n]
    return None if {"[Content_Types].xml", "mimetype"} & set(names) else names


def is_table_file(name: str) -> bool:
    """Whether a file in a folder or an archive is meant as data, to judge by its name."""
    return bool(_TABLE_FILE.fullmatch(name))


def _unpacked(name: str, content: bytes) -> bytes:
    """The one file inside a gzip or zip archive; anything else as it is."""
    if content.startswith(b"\x1f\x8b"):
        content = _read_to_limit(gzip.GzipFile(fileobj=io.BytesIO(content)))
    elif content.startswith(b"PK\x03\x04"):
        archive = zipfile.ZipFile(io.BytesIO(content))
        if (members := packed_files(archive)) is not None:
            if len(members) != 1:
                raise DataError(f"{name} holds {len(members)} files. Unpack the one you mean.")
            check_bytes(name, archive.getinfo(members[0]).file_size)
            content = archive.read(members[0])
    check_bytes(name, len(content))
    return content


def _sheets(name: str, content: bytes) -> dict[str, Callable[[], Sheet]]:
    if content.startswith(b"PAR1"):
        return {"": partial(_parquet_sheet, name, content)}
    if _STATA.match(content):
        return {"": partial(_stata_sheet, name, content)}
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        return _xls_sheets(name, content)
    if not content.startswith(b"PK\x03\x04"):
        return {"": partial(text_sheet, name, content)}
    _check_workbook(name, zipfile.ZipFile(io.BytesIO(content)))
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    return {sheet: partial(_workbook_sheet, name, book, sheet) for sheet in book.sheet_names}


def _check_workbook(name: str, archive: zipfile.ZipFile) -> None:
    """Refuse before loading: one stray cell far away makes a sheet of billions."""
    check_bytes(name, sum(part.file_size for part in archive.infolist()))
    for part in archive.namelist():
        if part.startswith("xl/worksheets/sheet"):
            with archive.open(part) as stream:
                corner = _DIMENSION.search(stream.read(4096))
            if corner:
                width = sum((c - 64) * 26**i for i, c in enumerate(reversed(corner[1])))
                # Formatting alone can stretch a small sheet to the last column or row.
                if int(corner[2]) * width > 5 * MAX_CELLS:
                    check_shape(name, int(corner[2]), width)


def _workbook_sheet(name: str, book: CalamineWorkbook, title: str) -> Sheet:
    place = f"{name}, sheet {title}"
    with _reading(place):
        sheet = book.get_sheet_by_name(title, load_merged_cells=False)
        check_shape(place, sheet.height, sheet.width)
        return Sheet(place, sheet.to_python(skip_empty_area=False))


def _xls_sheets(name: str, content: bytes) -> dict[str, Callable[[], Sheet]]:
    import xlrd

    def value(cell: Any) -> Any:
        if cell.ctype == xlrd.XL_CELL_DATE and 1 <= cell.value < _LAST_EXCEL_DAY:
            return xlrd.xldate_as_datetime(cell.value, book.datemode)
        return "" if cell.ctype == xlrd.XL_CELL_ERROR else cell.value

    def load(title: str) -> Sheet:
        with _reading(place := f"{name}, sheet {title}", Exception):
            rows = book.sheet_by_name(title).get_rows()
            return Sheet(place, [list(map(value, row)) for row in rows])

    # On a damaged file xlrd raises whatever it runs into.
    with _reading(name, Exception):
        book = xlrd.open_workbook(file_contents=content, on_demand=True, logfile=io.StringIO())
    return {title: partial(load, title) for title in book.sheet_names()}


def _parquet_sheet(name: str, content: bytes) -> Sheet:
    import pyarrow.parquet

    with _reading(name, pyarrow.ArrowException):
        file = pyarrow.parquet.ParquetFile(io.BytesIO(content))
        check_shape(name, file.metadata.num_rows, file.metadata.num_columns, long=True)
        frame = file.read().to_pandas()
    if any(frame.index.names) or any(map(is_date, frame.index[:1])):
        frame = frame.reset_index(allow_duplicates=True)
    return _frame_sheet(name, frame)


def _stata_sheet(name: str, content: bytes) -> Sheet:
    with _reading(name, ValueError, struct.error):
        frame = pd.read_stata(io.BytesIO(content))
    check_shape(name, *frame.shape, long=True)
    # Stata keeps seven digits by default. Through text, its -99.99 is ours.
    single = frame.select_dtypes("float32")
    frame[single.columns] = single.to_numpy().astype(str).astype(float)
    return _frame_sheet(name, frame)


def _frame_sheet(name: str, frame: pd.DataFrame) -> Sheet:
    levels = range(frame.columns.nlevels)
    header = [list(map(str, frame.columns.get_level_values(level))) for level in levels]
    columns = [cells_of(column) for _, column in frame.items()]
    return Sheet(name, ByColumn(columns, dict(enumerate(header)), len(header) + len(frame)))


def check_bytes(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise DataError(f"{name} is too large: the limit is {MAX_BYTES // 10**6:,} MB, unpacked.")

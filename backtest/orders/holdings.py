"""A holdings file, as brokers export it and people keep it."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator

import pandas as pd

from backtest.datasets.reading.cells import FilePath, as_path, open_sheets
from backtest.datasets.reading.dates import cell_text
from backtest.datasets.reading.names import key
from backtest.datasets.reading.numbers import DecimalMark, is_missing, parse_numbers
from backtest.datasets.reading.sheet import Row, Sheet
from backtest.errors import DataError

# For each column, the headings that it goes by, the likeliest first.
_HEADINGS = {
    "ticker": "ticker tickersymbol symbol code asset instrument security fund holding name",
    "shares": "shares quantity qty qtyquantity units sharesheld position",
    "value": "marketvalue mktval mktvalmarketvalue currentvalue positionvalue value totalvalue "
    "amount balance",
    "price": "price lastprice currentprice marketprice shareprice markprice closeprice last close",
    "currency": "currency ccy",
}
_IN_A_CURRENCY = re.compile(r"(in)?(usd|eur|gbp|chf|cad|aud|jpy)$")
_TOTAL = re.compile(r"(account|grand|sub|portfolio|positions)?totals?(value)?|sum")
_CASH = re.compile(r"\bcash\b", re.IGNORECASE)
_NUMBERS = ["shares", "value", "price"]
_MOST_BYTES = 10_000_000


def read_holdings(path: FilePath, decimal: DecimalMark | None = None) -> pd.DataFrame:
    """A row for each of the file's, with its ticker as text and its shares, value and price."""
    for sheet in _readings(path):
        for top, row in enumerate(sheet.rows):
            if columns := _header(row):
                return _table(sheet, top, columns, decimal)
    raise DataError(
        f"{as_path(path).name} has no header that names a column of tickers and one of shares or "
        "values. Begin the table with a line such as: ticker,shares"
    )


def _readings(path: FilePath) -> Iterator[Sheet]:
    """A workbook's sheets, or a text split at each separator: no dates show which is right."""
    from bs4 import UnicodeDammit

    file = as_path(path)
    if file.is_file() and file.stat().st_size > _MOST_BYTES:
        raise DataError(f"{file.name} is too large: the limit for holdings is 10 MB.")
    sheets = open_sheets(file)
    if "" not in sheets:
        yield from (load() for load in sheets.values())
        return
    text = UnicodeDammit(file.read_bytes(), user_encodings=["utf-8", "cp1252"]).unicode_markup
    for mark in "\t;|, ":
        lines = io.StringIO(text or "", newline="")
        try:
            rows = list(csv.reader(lines, delimiter=mark, skipinitialspace=True))
        except csv.Error as error:
            raise DataError(f"{file.name} is damaged or not a table: {error}.") from error
        yield Sheet(file.name, rows, mark)


def _header(row: Row) -> dict[str, int]:
    """The position of each column, if this row is the header."""
    names = [_IN_A_CURRENCY.sub("", key(cell)) for cell in row]
    found = {}
    for column, headings in _HEADINGS.items():
        if heading := next((one for one in headings.split() if one in names), None):
            found[column] = names.index(heading)
    return found if "ticker" in found and found.keys() & {"shares", "value"} else {}


def _table(
    sheet: Sheet, top: int, columns: dict[str, int], decimal: DecimalMark | None
) -> pd.DataFrame:
    rows = dict(_positions(sheet, top, columns))
    if not rows:
        raise DataError(f"{sheet.place} lists no holdings and no cash.")
    places, cells = list(rows), {c: [row[at] for row in rows.values()] for c, at in columns.items()}
    currencies = {cell_text(one).upper() for one in cells.get("currency", [])} - {""}
    if len(currencies) > 1:
        raise DataError(f"{sheet.place} mixes {' and '.join(sorted(currencies))}. Use one of them.")
    given = {name: cells[name] for name in _NUMBERS if name in cells}
    numbers, percent = parse_numbers(given, places.__getitem__, sheet.delimiter, decimal)
    if percent:
        raise DataError(f"{sheet.place} gives percentages. Orders need shares, or values in money.")
    table = pd.DataFrame(numbers, places).reindex(columns=_NUMBERS)
    table.insert(0, "ticker", [cell_text(one) for one in cells["ticker"]])
    # Spreadsheets often end with a sum that has no label.
    values = table["value"].fillna(0.0).to_numpy()
    if not table["ticker"].iloc[-1] and abs(values[-1] - values[:-1].sum()) < 1:
        table = table.iloc[:-1]
    for place in table.index[table["ticker"] == ""]:
        raise DataError(f"{place} has an amount but no ticker.")
    for place in table.index[table[_NUMBERS].isna().all(axis=1)]:
        raise DataError(f"{place} has neither shares nor a value. Write 0 if none are held.")
    return table


def _positions(sheet: Sheet, top: int, columns: dict[str, int]) -> Iterator[tuple[str, Row]]:
    """Each row with its place, without totals, notes and repeated headers."""
    width, at = len(sheet.rows[top]), columns["ticker"]
    amounts = [columns[name] for name in _NUMBERS if name in columns]
    for number, cells in enumerate(sheet.rows[top + 1 :], start=top + 2):
        place, row = f"{sheet.place}, row {number}", [*cells, *[""] * (width - len(cells))]
        ticker, words = cell_text(row[at]), " ".join(map(cell_text, row))
        is_note = all(is_missing(row[i]) for i in amounts) and (not ticker or " " in ticker)
        labels = [ticker] if ticker else row
        if is_note or _header(row) or any(_TOTAL.fullmatch(key(one)) for one in labels):
            continue
        if any(map(cell_text, row[width:])):
            raise DataError(
                f"{place} has more cells than the header. Put a number such as 1,000 in quotes."
            )
        if not key(ticker):
            row[at] = "cash" if _CASH.search(words) else ""
        yield place, row

"""A column of cells, which is worked on as a whole so that no loop runs over a large file."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as arrow
from pyarrow import compute

from backtest.arrays import Flags, Floats, Ints

Texts: TypeAlias = arrow.StringArray
Cells: TypeAlias = arrow.Array | Sequence[Any]
"""An Arrow array of texts or of numbers; or a workbook's cells, each with a type of its own."""

# The digits and signs of East Asian keyboards.
FULL_WIDTH = {code + 0xFEE0: chr(code) for code in range(ord("!"), ord("~") + 1)}
_TO_FLOATS = compute.CastOptions.unsafe(arrow.float64())


def cell_text(cell: Any) -> str:
    """A cell as a person would read it: 192607.0 is "192607"."""
    if isinstance(cell, float):
        return f"{cell:.12g}"
    return " ".join(str(cell).replace("\u200b", "").replace("\ufeff", "").split())


def as_texts(cells: Cells) -> Texts:
    if not isinstance(cells, arrow.Array):
        texts = [f"{cell:.12g}" if isinstance(cell, float) else str(cell) for cell in cells]
        return arrow.array(texts, arrow.string())
    if cells.type == arrow.string():
        return cells
    codes, values = distinct(cells)
    return as_texts(values).take(codes)


def as_list(cells: Cells) -> list[Any]:
    if not isinstance(cells, arrow.Array):
        return list(cells)
    values: list[Any] = cells.to_pylist()
    return ["" if one is None else one for one in values] if cells.null_count else values


def cells_of(column: pd.Series[Any]) -> Cells:
    if pd.api.types.is_numeric_dtype(column):
        return arrow.array(column, from_pandas=True)
    if pd.api.types.infer_dtype(column).startswith("mixed"):
        return [
            one if isinstance(one, float) else str(one) for one in column.where(column.notna(), "")
        ]
    if pd.api.types.is_datetime64_dtype(column) and column.dt.normalize().equals(column):
        return arrow.array(column.to_numpy().astype("M8[D]")).cast(arrow.string()).fill_null("")
    codes, values = pd.factorize(column)
    return as_texts([*values.tolist(), ""]).take(np.where(codes < 0, len(values), codes))


def distinct(cells: Cells) -> tuple[Ints, list[Any]]:
    """The different cells in the order in which they appear, after each cell's place among them."""
    array = cells if isinstance(cells, arrow.Array) else as_texts(cells)
    encoded = array.dictionary_encode(null_encoding="encode")
    return encoded.indices.to_numpy(), as_list(encoded.dictionary)


def characters(texts: Texts) -> bytes:
    """The texts run together. To search these is much quicker than to search each text."""
    _, offsets, data = texts.buffers()
    first, stop = np.frombuffer(offsets, np.int32)[[texts.offset, texts.offset + len(texts)]]
    return bytes(memoryview(data)[first:stop]) if stop > first else b""


def as_floats(cells: arrow.Array) -> Floats:
    return np.asarray(
        compute.call_function("cast", [cells], _TO_FLOATS).to_numpy(zero_copy_only=False)
    )


def as_flags(truths: arrow.BooleanArray) -> Flags:
    return np.asarray(truths.to_numpy(zero_copy_only=False))


def containing(texts: Texts, pattern: str) -> Flags:
    """Arrow's regular expressions are Python's, but for looking ahead or back."""
    return as_flags(compute.match_substring_regex(texts, pattern))


def spelling(texts: Texts, pattern: str) -> Flags:
    return containing(texts, f"^(?:{pattern})$")


def changed(texts: Texts, chosen: Flags, change: Callable[[str], str]) -> Texts:
    if not chosen.any():
        return texts
    codes, values = distinct(texts.filter(chosen))
    return compute.replace_with_mask(texts, chosen, as_texts([*map(change, values)]).take(codes))


def filled(cells: Cells) -> Flags:
    codes, values = distinct(cells)
    return np.array([bool(cell_text(value)) for value in values], bool)[codes]

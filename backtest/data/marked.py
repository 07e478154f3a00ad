"""A Series and a DataFrame that hand their marks on to whatever is computed from them.

``attrs`` alone would not do: windows and most concatenations drop them, arithmetic keeps only one
side's, and a renamed column loses its entry. So these follow pandas' guide to subclassing.
"""

from __future__ import annotations

import weakref
from collections.abc import Callable, Hashable, Iterator, Mapping
from functools import wraps
from typing import Any

import numpy as np
import pandas as pd

from backtest.data.carried import KEY, NOTHING, Cargo, Carried, Carrier, cargo_of

_TABLES = (pd.Series, pd.DataFrame)


def marked(frame: pd.DataFrame, carried: Mapping[Any, Carried]) -> pd.DataFrame:
    table = MarkedFrame(frame, copy=True)
    table.attrs = {**frame.attrs, KEY: Cargo.of(carried, table.columns)}
    return table


def unmarked(frame: pd.DataFrame) -> pd.DataFrame:
    """For returns, which have no marks to keep. pandas is several times quicker without them."""
    return pd.DataFrame(frame.to_numpy(), frame.index, frame.columns, copy=False)


def _constructor(kind: type, source: Any) -> Callable[..., Any]:
    def construct(*arguments: Any, **settings: Any) -> Any:
        table = kind(*arguments, **settings)
        source.attrs[KEY] = table.attrs[KEY] = cargo_of(source)
        # concat makes each Series a frame with the first frame's constructor.
        if isinstance(source, pd.DataFrame) and kind is MarkedFrame and arguments:
            parts = list(arguments[0].values()) if isinstance(arguments[0], dict) else arguments[:1]
            if len(parts) == 1 and isinstance(parts[0], pd.Series):
                table.attrs[KEY] = cargo_of(parts[0])
        return table

    return construct


def _absorb(table: Any, other: Any) -> None:
    """Add the marks of ``other`` to those of ``table``, which was computed from it."""
    own, theirs = cargo_of(table), cargo_of(other)
    if isinstance(table, pd.Series):
        table.attrs[KEY] = Cargo.of({None: Carried.merged([own.whole, theirs.whole])})
    elif isinstance(other, pd.DataFrame):
        _add(table, theirs.by_label)
    # A Series with a value for each column, such as their means, mixes no two of them.
    elif not other.index.isin(table.columns).all():
        _add(table, dict.fromkeys(own.by_label, theirs.whole))


def _add(frame: pd.DataFrame, more: Mapping[Hashable, Carried]) -> None:
    own = cargo_of(frame).by_label
    both = {label: Carried.merged([one, more.get(label, NOTHING)]) for label, one in own.items()}
    frame.attrs[KEY] = Cargo.of(both, frame.columns)


def _columns(table: Any) -> list[tuple[Hashable, Carried]]:
    cargo = cargo_of(table)
    if isinstance(table, pd.Series):
        return [(table.name, cargo.whole)]
    return [(label, cargo.under(label)) for label in table.columns]


def _joined(table: Any, parts: list[Any]) -> Cargo:
    """The marks of what ``concat`` or ``merge`` made of these parts."""
    columns = [column for part in parts for column in _columns(part)]
    by_label: dict[Hashable, Carried] = {}
    if isinstance(table, pd.DataFrame) and len(columns) == table.shape[1]:
        given = [label for label, _ in columns]
        labels = given if set(given) == set(table.columns) else table.columns
        columns = [(label, one) for label, (_, one) in zip(labels, columns, strict=True)]
    for label, one in columns:
        by_label[label] = Carried.merged([by_label.get(label, NOTHING), one])
    return Cargo.of(by_label)


class _Marked(Carrier):
    attrs: dict[Hashable, Any]

    def __finalize__(self, other: Any, method: str | None = None, **settings: Any) -> Any:
        own = self.attrs.get(KEY)
        super().__finalize__(other, method, **settings)  # type: ignore[misc]
        if method in ("concat", "merge"):
            parts = other.objs if method == "concat" else (other.left, other.right)
            self.attrs[KEY] = _joined(self, list(parts))
        elif isinstance(other, pd.DataFrame) and _is_column(self, other):
            self.attrs[KEY] = Cargo.of({None: cargo_of(other).under(self.name)})  # type: ignore[attr-defined]
            vars(self)["_owner"] = weakref.ref(other)
        elif isinstance(other, _TABLES) and own is not None:
            self.attrs[KEY] = own
            if other.attrs.get(KEY) is not own:
                _absorb(self, other)
        return self

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **settings: Any) -> Any:
        """On plain tables, since pandas refuses to mix them with a subclass here."""
        if "out" in settings:
            return super().__array_ufunc__(ufunc, method, *inputs, **settings)  # type: ignore[misc]
        result = getattr(ufunc, method)(*map(_plain, inputs), **settings)
        if isinstance(result, tuple):
            return tuple(_from(_subclassed(one), self, *inputs) for one in result)
        return _from(_subclassed(result), self, *inputs)


def _plain(table: Any) -> Any:
    if isinstance(table, MarkedSeries):
        return pd.Series(table)
    return pd.DataFrame(table) if isinstance(table, MarkedFrame) else table


def _subclassed(table: Any) -> Any:
    if not isinstance(table, _TABLES):
        return table
    return MarkedSeries(table) if isinstance(table, pd.Series) else MarkedFrame(table)


def _is_column(table: Any, frame: pd.DataFrame) -> bool:
    return isinstance(table, pd.Series) and table.name in frame.columns


class MarkedSeries(_Marked, pd.Series):  # type: ignore[misc]
    @property
    def _constructor(self) -> Callable[..., Any]:
        return _constructor(MarkedSeries, self)

    @property
    def _constructor_expanddim(self) -> Callable[..., Any]:
        return _constructor(MarkedFrame, self)

    def __setitem__(self, key: Any, value: Any) -> None:
        super().__setitem__(key, value)
        _changed(self, key, value)


class MarkedFrame(_Marked, pd.DataFrame):
    @property
    def _constructor(self) -> Callable[..., Any]:
        return _constructor(MarkedFrame, self)

    @property
    def _constructor_sliced(self) -> Callable[..., Any]:
        return _constructor(MarkedSeries, self)

    def __setitem__(self, key: Any, value: Any) -> None:
        before = cargo_of(self).by_label
        super().__setitem__(key, value)
        kept = {label: before.get(label, NOTHING) for label in self.columns}
        self.attrs[KEY] = Cargo.of(kept, self.columns)
        if isinstance(value, _TABLES):
            labels = list(key) if pd.api.types.is_list_like(key) else [key]
            parts = [one for _, one in _columns(value)]
            if len(parts) == len(labels):
                _add(self, dict(zip(labels, parts, strict=True)))
            else:
                _absorb(self, value)

    @property
    def loc(self) -> Any:
        return _Indexer(super().loc, self)

    @property
    def iloc(self) -> Any:
        return _Indexer(super().iloc, self)

    def __setattr__(self, name: str, value: Any) -> None:
        """Every way to rename columns ends here. Marks keep their positions."""
        cargo = self.attrs.get(KEY) if name == "columns" else None
        renamed = isinstance(cargo, Cargo) and any(old in cargo.by_label for old in self.columns)
        before = _columns(self) if renamed else []
        super().__setattr__(name, value)
        if renamed:
            after: dict[Hashable, Carried] = {}
            for label, (_, one) in zip(self.columns, before, strict=True):
                after[label] = Carried.merged([after.get(label, NOTHING), one])
            self.attrs[KEY] = Cargo.of(after, self.columns)


class _Indexer:
    """``loc`` or ``iloc``. The columns that it writes into take on the marks of what is written."""

    def __init__(self, indexer: Any, frame: pd.DataFrame) -> None:
        self._indexer, self._frame = indexer, frame

    def __call__(self, axis: Any = None) -> _Indexer:
        return _Indexer(self._indexer(axis), self._frame)

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_indexer"), name)

    def __getitem__(self, key: Any) -> Any:
        return self._indexer[key]

    def __setitem__(self, key: Any, value: Any) -> None:
        frame, before = self._frame, cargo_of(self._frame).by_label
        self._indexer[key] = value
        if isinstance(value, _TABLES):
            kept = {label: before.get(label, NOTHING) for label in frame.columns}
            frame.attrs[KEY] = Cargo.of(kept, frame.columns)
            part = self._indexer[key]
            written = [part.name] if _is_column(part, frame) else getattr(part, "columns", kept)
            _add(frame, dict.fromkeys(written, cargo_of(value).whole))


class _Windows:
    """Rolling, expanding or fading windows on a table, whose results keep its marks."""

    def __init__(self, windows: Any, table: Any) -> None:
        self._windows, self._table = windows, table

    def __getitem__(self, key: Any) -> _Windows:
        return _Windows(self._windows[key], self._table[key])

    def __iter__(self) -> Iterator[Any]:
        yield from self._windows

    def __getattr__(self, name: str) -> Any:
        found = getattr(object.__getattribute__(self, "_windows"), name)
        if not callable(found):
            return found
        return lambda *given, **settings: _from(
            found(*given, **settings), self._table, *given, *settings.values()
        )


def _from(result: Any, table: Any, *others: Any) -> Any:
    """``result`` with the marks of the table and of the other tables that it was computed from."""
    if isinstance(result, _TABLES):
        result.attrs.setdefault(KEY, cargo_of(table))
        for other in others:
            if isinstance(other, _TABLES):
                _absorb(result, other)
    return result


def _changed(table: Any, *others: Any) -> None:
    """After a change in place, which in pandas 2 also reaches the frame that a column is from."""
    _from(table, table, *others)
    frame = vars(table).get("_owner", lambda: None)()
    if frame is None or not _is_column(table, frame):
        return
    if np.may_share_memory(table.to_numpy(), frame[table.name].to_numpy()):
        _add(frame, {table.name: cargo_of(table).whole})


def _mixing(method: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(method)
    def mixing(self: Any, *given: Any, **settings: Any) -> Any:
        result, others = method(self, *given, **settings), (*given, *settings.values())
        if result is None or result is self:
            _changed(self, *others)
            return result
        return _from(result, self, *others)

    return mixing


def _windowed(method: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(method)
    def windowed(self: Any, *given: Any, **settings: Any) -> _Windows:
        return _Windows(method(self, *given, **settings), self)

    return windowed


# pandas does not always report these methods' arguments to __finalize__. And with reflected
# operators of its own, a subclass also computes ``plain + marked``.
_MIXING = ("where", "mask", "fillna", "clip", "combine", "combine_first", "dot", "update")
_SYNONYMS = ("div", "rdiv", "divide", "multiply", "subtract")
_OPERATORS = (
    "add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "and", "or", "xor",
    "eq", "ne", "lt", "le", "gt", "ge",
)  # fmt: skip
_FORMS = ("{}", "r{}", "__{}__", "__r{}__", "__i{}__")
for _kind in (MarkedSeries, MarkedFrame):
    for _name in (*_MIXING, *_SYNONYMS, *(f.format(one) for f in _FORMS for one in _OPERATORS)):
        if hasattr(_kind, _name):
            setattr(_kind, _name, _mixing(getattr(_kind, _name)))
    for _name in ("rolling", "expanding", "ewm"):
        setattr(_kind, _name, _windowed(getattr(_kind, _name)))

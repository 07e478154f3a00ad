"""Results on disk: one Parquet file with a row per period, and the settings in its metadata."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict
from itertools import starmap
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from backtest.data.calendar import Calendar
from backtest.data.inflation import Inflation
from backtest.errors import DataError
from backtest.files import write_atomically
from backtest.ledger import Ledger, Market
from backtest.results import stored_days
from backtest.scores.record import (
    DayEffects,
    Later,
    Predictions,
    Record,
    Setup,
    SuspectColumns,
    Upcoming,
)

FORMAT_VERSION = 2
_CONTENTS, _CHECKSUM = b"equity-timing", b"equity-timing-sha256"
Columns = dict[str, NDArray[Any]]


def write(path: str | PathLike[str], kind: str, records: Mapping[str, Record]) -> Path:
    """``kind`` is "result" or "comparison"."""
    columns: Columns = {}
    contents = {
        "format": FORMAT_VERSION,
        "kind": kind,
        "results": [
            {"name": name, **_take_apart(record, f"{position}.", columns)}
            for position, (name, record) in enumerate(records.items())
        ],
    }
    dates = [str(period) for period in next(iter(records.values())).market.calendar.index]
    table = pa.table({"date": dates} | {name: _column(values) for name, values in columns.items()})
    described = json.dumps(contents).encode()
    table = table.replace_schema_metadata(
        {_CONTENTS: described, _CHECKSUM: _checksum(described, table)}
    )
    buffer = pa.BufferOutputStream()
    pq.write_table(table, buffer, compression="zstd")
    return write_atomically(path, buffer.getvalue().to_pybytes())


def read(path: str | PathLike[str]) -> tuple[str, dict[str, Record]]:
    """The kind and the records that ``write`` was given, in this format or an earlier one."""
    try:
        file = pq.ParquetFile(pa.BufferReader(Path(path).expanduser().read_bytes()))
        metadata = file.schema_arrow.metadata or {}
        if _CONTENTS not in metadata:
            raise DataError(f"{path} is a Parquet file, but not a saved backtest.")
        contents = json.loads(metadata[_CONTENTS])
        if contents["format"] > FORMAT_VERSION:
            raise DataError(
                f"{path} is in format {contents['format']}, from a newer equity-timing; this one "
                f"reads up to format {FORMAT_VERSION}. Upgrade to open it."
            )
        table = file.read()
        if metadata[_CHECKSUM] != _checksum(metadata[_CONTENTS], table):
            raise ValueError("its contents do not match their checksum")
    except DataError:
        raise
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise DataError(f"Could not open {path}: {error.strerror}.") from error
    except (OSError, ValueError, KeyError, TypeError, pa.ArrowException) as error:
        raise DataError(f"{path} is damaged, or not a saved backtest: {error}") from error
    columns = {name: _array(table[name]) for name in table.column_names[1:]}
    return contents["kind"], {
        entry["name"]: _put_together(entry, f"{position}.", columns)
        for position, entry in enumerate(contents["results"])
    }


def _take_apart(record: Record, prefix: str, columns: Columns) -> dict[str, Any]:
    """Move a record's arrays into ``columns``, and return the rest."""
    market, predictions = record.market, record.predictions
    arrays: Columns = {"market.returns": market.returns, "market.risk_free": market.risk_free}
    ledgers = {"ledger": record.ledger, "passive": record.benchmark, "rival": record.rival}
    for role, ledger in ledgers.items():
        if ledger is not None:
            parts = {name: one for name, one in vars(ledger).items() if one is not None}
            if ledger.by_day is not None and market.days is not None:
                parts["by_day"] = stored_days.by_period(ledger.by_day, market.days)
            arrays |= {f"{role}.{name}": values for name, values in parts.items()}
    if market.days is not None:
        arrays |= {f"days.{name}": v for name, v in stored_days.columns_of(market.days).items()}
    arrays |= {f"label.{name}": values for name, values in record.labels.items()}
    if inflation := record.inflation():
        arrays[f"inflation.{inflation.column}"] = inflation.rates
    forecast = None
    if predictions is not None:
        arrays |= {f"forecast.{n}": getattr(predictions, n) for n in ("mean", "rival", "actual")}
        if predictions.portfolio is not None:
            arrays["forecast.portfolio"] = predictions.portfolio
        arrays |= {f"detail.{name}": values for name, values in predictions.details.items()}
        forecast = {"target": predictions.target, "horizon": int(predictions.horizon)}
    columns |= {prefix + name: values for name, values in arrays.items()}
    return {
        "setup": asdict(record.setup),
        "calendar": {name: int(value) for name, value in asdict(market.calendar).items()},
        "assets": market.assets,
        "cost": market.cost.tolist(),
        "borrowing_spread": market.borrowing_spread,
        "terms": {name: getattr(market, name) for name in ("fee", "short_cost", "days_late")},
        "day_effects": None if (effects := record.day_effects()) is None else asdict(effects),
        "forecast": forecast,
        "suspect_columns": asdict(record.suspect_columns()),
        "fallbacks": [[int(row), str(why)] for row, why in record.fallbacks.items()],
        "upcoming": record.upcoming
        if isinstance(record.upcoming, str)
        else asdict(record.upcoming),
    }


def _put_together(entry: dict[str, Any], prefix: str, columns: Columns) -> Record:
    def group(name: str) -> Columns:
        start = f"{prefix}{name}."
        return {key.removeprefix(start): v for key, v in columns.items() if key.startswith(start)}

    def ledger(role: str) -> Ledger:
        parts = group(role)
        if "by_day" in parts and days is not None:
            parts["by_day"] = stored_days.by_day(parts["by_day"], days.stops).ravel()
        return Ledger(**parts)

    days, effects = stored_days.days_in(group("days")), entry.get("day_effects")
    setup, forecast, upcoming = entry["setup"], entry["forecast"], entry["upcoming"]
    predictions = forecast and Predictions(
        target=forecast["target"],
        horizon=forecast["horizon"],
        details=group("detail"),
        **group("forecast"),
    )
    setup = {key: tuple(one) if isinstance(one, list) else one for key, one in setup.items()}
    return Record(
        setup=Setup(**setup),
        market=Market(
            calendar=Calendar(**entry["calendar"]),
            assets=tuple(entry["assets"]),
            cost=np.array(entry["cost"]),
            borrowing_spread=entry["borrowing_spread"],
            days=days,
            returns=group("market")["returns"],
            risk_free=group("market")["risk_free"],
            **entry.get("terms", {}),
        ),
        ledger=ledger("ledger"),
        benchmark=ledger("passive"),
        rival=ledger("rival") if group("rival") else None,
        predictions=predictions,
        # The earliest files of format 1 keep them with the forecast.
        fallbacks=dict(((forecast or {}) | entry).get("fallbacks", ())),
        labels=group("label"),
        upcoming=upcoming if isinstance(upcoming, str) else Upcoming(**upcoming),
        # Format 1 does not say which columns were read, so only its decisions are screened.
        suspect_columns=Later(SuspectColumns(**entry.get("suspect_columns", {}))),
        inflation=Later(next(starmap(Inflation, group("inflation").items()), None)),
        day_effects=Later(None if effects is None else DayEffects(**effects)),
    )


def _column(values: NDArray[Any]) -> Any:
    """Numbers as they are, a row of them as a list, and a signal's other details as JSON."""
    if values.dtype.kind not in "fiub":
        return pa.array([json.dumps(value, default=_plain) for value in values.tolist()])
    flat = pa.array(np.ascontiguousarray(values, float).ravel())
    return flat if values.ndim == 1 else pa.FixedSizeListArray.from_arrays(flat, values.shape[1])


def _plain(value: object) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)


def _array(column: Any) -> NDArray[Any]:
    values = column.combine_chunks()
    if pa.types.is_string(values.type):
        return np.fromiter(map(json.loads, values.to_pylist()), dtype=object, count=len(values))
    if pa.types.is_fixed_size_list(values.type):
        return np.array(values.flatten()).reshape(len(values), -1)
    return np.array(values)


def _checksum(described: bytes, table: Any) -> bytes:
    digest = hashlib.sha256(described)
    for name, column in zip(table.column_names, table.columns, strict=True):
        text = pa.types.is_string(column.type)
        values = json.dumps(column.to_pylist()).encode() if text else _array(column).astype("<f8")
        digest.update(name.encode() + bytes(values))
    return digest.hexdigest().encode()

"""The finished parts of a long sweep, as Parquet files."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from os import PathLike
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from backtest.arrays import Ints
from backtest.errors import BacktestError
from backtest.files import write_atomically
from backtest.fingerprint import fingerprint
from backtest.sweeps.scorer import Metric, Scored
from backtest.sweeps.variants import Variants


class Checkpoint:
    """Each sweep has a subfolder named by a hash of all that its numbers depend on."""

    def __init__(
        self,
        folder: str | PathLike[str],
        variants: Variants,
        metrics: Mapping[str, Metric],
        kept: Ints,
    ) -> None:
        axes = [(axis.key, axis.values) for axis in variants.grid.stated]
        # The class stands for this package's own code.
        self._name = fingerprint(
            [Checkpoint, variants.base, variants.data, axes, variants.settings, dict(metrics), kept]
        )
        self._metrics = [f"score {name}" for name in metrics]
        self.folder = Path(folder).expanduser() / self._name
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise BacktestError(f"Could not make {self.folder}: {error.strerror}.") from error

    def save(self, part: Scored) -> None:
        """A variant that failed is left out, so that the next attempt tries it again."""
        good = ~np.isin(part.variants, list(part.errors))
        variants = part.variants[good]
        if len(variants) == 0:
            return
        returns = pa.array(map(part.returns.get, variants.tolist()), pa.list_(pa.float64()))
        columns = dict(zip(self._metrics, part.scores[good].T, strict=True))
        table = pa.table(
            {"variant": variants, **columns, "returns": returns}, metadata={"sweep": self._name}
        )
        out = pa.BufferOutputStream()
        pq.write_table(table, out, write_page_checksum=True)
        name = f"part-{variants[0]:08d}-{variants[-1]:08d}.parquet"
        write_atomically(self.folder / name, out.getvalue().to_pybytes())

    def load(self) -> Iterator[Scored]:
        """A part that is damaged, or was copied in from another sweep, is computed again."""
        for path in sorted(self.folder.glob("part-*.parquet")):
            try:
                with pq.ParquetFile(path, page_checksum_verification=True) as file:
                    table = file.read()
            except (pa.ArrowException, OSError):
                continue
            if (table.schema.metadata or {}).get(b"sweep") != self._name.encode():
                continue
            kept = table.filter(table["returns"].is_valid())
            returns = (one.values.to_numpy() for one in kept["returns"])
            yield Scored(
                table["variant"].to_numpy(),
                np.column_stack([table[name].to_numpy() for name in self._metrics]),
                returns=dict(zip(kept["variant"].to_pylist(), returns, strict=True)),
            )

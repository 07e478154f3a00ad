"""The finished parts of a long sweep, as Parquet files."""

from __future__ import annotations

import hashlib
import warnings
from collections.abc import Callable, Iterable, Mapping
from os import PathLike
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import ArrayLike

from backtest import __version__
from backtest.arrays import Floats, Ints
from backtest.errors import BacktestError
from backtest.files import require_writable, write_atomically
from backtest.fingerprint import fingerprint
from backtest.sweeps.grid import Grid
from backtest.sweeps.scorer import Metric, Scored
from backtest.sweeps.variants import Variants

# A resumed sweep recomputes this many stored variants, and one more in fifty, up to a limit.
_FEWEST_CHECKED = 12
_MOST_CHECKED = 100
_CANDIDATES = 5_000


class Checkpoint:
    """Each sweep has a subfolder named by a hash of its settings, its data and the user's code."""

    def __init__(
        self,
        folder: str | PathLike[str],
        variants: Variants,
        metrics: Mapping[str, Metric],
        kept: Ints,
    ) -> None:
        axes = [(axis.key, axis.values) for axis in variants.grid.stated]
        inputs = variants.base, variants.data, axes, variants.settings, dict(metrics), kept
        self._grid = variants.grid
        self._metrics = [f"score {name}" for name in metrics]
        self._outdated: list[Path] = []
        self.folder = Path(folder).expanduser() / fingerprint([__version__, inputs])
        require_writable(self.folder, folder=True)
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
        # Only now, so that an attempt in which everything fails loses nothing.
        while self._outdated:
            self._outdated.pop().unlink(missing_ok=True)
        bets = pa.array(map(part.bets.get, variants.tolist()), pa.list_(pa.float64()))
        columns = dict(zip(self._metrics, part.scores[good].T, strict=True))
        out = pa.BufferOutputStream()
        pq.write_table(pa.table({"variant": variants, **columns, "bets": bets}), out)
        content = out.getvalue().to_pybytes()
        name = f"part-{variants[0]:08d}-{variants[-1]:08d}-{self._checksum(content)}.parquet"
        write_atomically(self.folder / name, content)

    def load(self, score: Callable[[Ints], Iterable[Scored]]) -> list[Scored]:
        """The stored parts, provided that ``score`` still agrees with a sample of them.

        That catches what no hash sees, such as a file or an environment variable.
        """
        paths = sorted(self.folder.glob("part-*.parquet"))
        parts = [part for path in paths if (part := self._read(path))]
        if not parts:
            return []
        stored, rows = np.unique(np.concatenate([p.variants for p in parts]), return_index=True)
        scores = np.concatenate([part.scores for part in parts])[rows]
        bets = {variant: one for part in parts for variant, one in part.bets.items()}
        again = list(score(_far_apart(self._grid, stored)))
        if all(
            not part.errors
            and _agree(part.scores, scores[np.searchsorted(stored, part.variants)])
            and all(_agree(new, bets.get(one, [])) for one, new in part.bets.items())
            for part in again
        ):
            return parts
        self._outdated = paths
        warnings.warn(
            f"The variants stored in {self.folder} no longer give the same numbers, so all are "
            "computed again.",
            stacklevel=2,
        )
        return []

    def _read(self, path: Path) -> Scored | None:
        """None for a part that is damaged, or was copied in from another sweep."""
        try:
            content = path.read_bytes()
        except OSError:
            return None
        if not path.stem.endswith(self._checksum(content)):
            return None
        table = pq.ParquetFile(pa.BufferReader(content)).read()
        kept = table.filter(table["bets"].is_valid())
        bets = (one.values.to_numpy() for one in kept["bets"])
        return Scored(
            table["variant"].to_numpy(),
            np.column_stack([table[name].to_numpy() for name in self._metrics]),
            bets=dict(zip(kept["variant"].to_pylist(), bets, strict=True)),
        )

    def _checksum(self, content: bytes) -> str:
        return hashlib.sha256(self.folder.name.encode() + content).hexdigest()[:16]


def _agree(new: Floats, old: ArrayLike) -> bool:
    """Up to the rounding in which two processors may differ."""
    return new.shape == np.shape(old) and np.allclose(new, old, 1e-9, 1e-12, equal_nan=True)


def _far_apart(grid: Grid, stored: Ints) -> Ints:
    """Each choice is as far from the earlier ones as can be: key by key first, then as a whole."""
    wanted = min(_FEWEST_CHECKED + len(stored) // 50, _MOST_CHECKED)
    if len(stored) <= wanted:
        return stored
    drawn = np.random.default_rng(0).choice(stored, min(len(stored), _CANDIDATES), replace=False)
    pool = np.concatenate([stored[[0, -1]], drawn])
    places = np.column_stack([grid.position(axis, pool) / len(axis) for axis in grid.axes])
    by_key, as_whole = np.ones_like(places), np.full(len(pool), float(len(grid.axes)))
    chosen = []
    for _ in range(wanted):
        chosen.append(np.argmax((by_key + (by_key > 0)).sum(axis=1) + as_whole / 1000))
        gaps = np.abs(places - places[chosen[-1]])
        by_key, as_whole = np.minimum(by_key, gaps), np.minimum(as_whole, gaps.sum(axis=1))
    return np.unique(pool[chosen])

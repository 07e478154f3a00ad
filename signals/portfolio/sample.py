"""How many observations a maximal R² needs."""

from __future__ import annotations

from collections.abc import Sequence

from backtest import DataError

_MOST_NAMES = 12


def pairs_for(assets: int, predictors: int) -> int:
    """With fewer pairs than this, some portfolio fits perfectly whatever the returns are."""
    return assets + predictors + 1


def require_enough(pairs: int, where: str, assets: Sequence[str], predictors: int) -> None:
    needed = pairs_for(len(assets), predictors)
    if pairs < needed:
        raise DataError(
            f"{len(assets)} assets ({listed(assets)}) and {predictors} predictors need at least "
            f"{needed} observations, or some portfolio fits perfectly by chance; there are "
            f"{max(pairs, 0)} in {where}."
        )


def listed(names: Sequence[str]) -> str:
    more = len(names) - _MOST_NAMES
    return ", ".join(names[:_MOST_NAMES]) + (f" and {more} more" if more > 0 else "")

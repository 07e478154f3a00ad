"""An index's weights through time, read from a result."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import pandas as pd

from backtest import Chart, SettingsError
from backtest.extending import require, style, unknown_name
from signals.indices.base import WEIGHT

if TYPE_CHECKING:
    from backtest import Result

_MOST_LINES = 7


def index_weights(result: Result, index: str | None = None) -> pd.DataFrame:
    """The weight on each standardised member behind each period's forecast.

    ``index`` is a name such as "PLS" or "PCA[2]"; by default the first index in the signal.
    """
    details = result.details
    found: dict[str, dict[str, str]] = {}
    for label in map(str, details):
        name, mark, member = label.partition(WEIGHT)
        if mark:
            found.setdefault(name, {})[label] = member
    require(found, f"{result.name} has no index, so there are no weights to show.")
    name = next(iter(found)) if index is None else index
    if name not in found:
        raise SettingsError(unknown_name("index", name, found))
    return details[list(found[name])].rename(columns=found[name]).rename_axis(columns=name)


def weights_chart(result: Result, index: str | None = None) -> Chart:
    """Those weights as lines, or as a heat map if there are many. ``.figure()`` draws it."""
    weights = index_weights(result, index)
    many = weights.shape[1] > _MOST_LINES

    def draw(axes: Any) -> None:
        time = style.years(result.index)
        if many:
            reach = weights.abs().max().max()
            extent = (time[0], time[-1], weights.shape[1] - 0.5, -0.5)
            colours = {"cmap": "RdBu", "vmin": -reach, "vmax": reach}
            image = axes.imshow(
                weights.T, aspect="auto", interpolation="nearest", extent=extent, **colours
            )
            axes.set_yticks(range(weights.shape[1]), map(style.short, weights.columns))
            axes.grid(False)
            axes.figure.colorbar(image, ax=axes)
        else:
            for member, path in weights.items():
                axes.plot(time, path, label=member)
            style.legend(axes)
        style.time_axis(axes)

    height = max(3.0, 0.8 + 0.18 * weights.shape[1])
    return Chart(f"Weights of {weights.columns.name} through time", draw, height=height)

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

    >>> from backtest import Timing, datasets, run
    >>> from signals import PLS, Regression, index_weights
    >>> from strategies import MeanVariance
    >>> signal = Regression(PLS(["tbl", "dfy", "infl"]))
    >>> result = run(Timing(signal, MeanVariance()), datasets.sample(), start="2010-01")
    >>> index_weights(result).iloc[-1].round(2).to_dict()
    {'tbl': -0.56, 'dfy': 0.79, 'infl': -0.23}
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
    """The ``index_weights`` of an ``index`` in ``result``: lines, or a heat map if there are many.

    >>> from backtest import Timing, datasets, run
    >>> from signals import PLS, Regression, weights_chart
    >>> from strategies import MeanVariance
    >>> signal = Regression(PLS(["tbl", "dfy", "infl"]))
    >>> result = run(Timing(signal, MeanVariance()), datasets.sample(), start="2010-01")
    >>> figure = weights_chart(result).figure()
    """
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

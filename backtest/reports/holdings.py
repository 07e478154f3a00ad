"""Charts of what a run held."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from backtest.document import style
from backtest.document.parts import Chart
from backtest.scores.run import Run

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_ROWS, _LONGEST_NAME = 50, 18


def heat_map(result: Run) -> Chart:
    record = result.record
    notes = ["Blue is long and red short."] * bool(record.ledger.weights.min() < 0)
    notes += ["Grey marks an asset with no return."] * bool(np.isnan(record.market.returns).any())
    note = " ".join(notes)
    return Chart("Weights by asset", partial(draw, result), note=note, height=height(result))


def height(result: Run) -> float:
    return 1.1 + 0.19 * min(len(result.record.market.assets), _MOST_ROWS)


def draw(result: Run, axes: Axes) -> None:
    from matplotlib import colormaps
    from matplotlib.colors import ListedColormap
    from matplotlib.ticker import MaxNLocator

    held, time = _rows(result), style.years(result.index)
    opening = time[0] - result.record.market.calendar.months / 12
    weights = held.fillna(0.0).to_numpy()
    most, short = float(np.abs(weights).max()) or 1.0, bool(weights.min() < 0)
    shades = np.linspace(0.08 if short else 0.5, 0.92, 255)
    colours = ListedColormap(colormaps["RdBu"](shades)).with_extremes(bad="#c9ced4")
    image = axes.imshow(
        held.to_numpy(), colours, vmin=-most if short else 0, vmax=most, aspect="auto",
        interpolation="none", extent=(opening, time[-1], len(held) - 0.5, -0.5),
    )  # fmt: skip
    axes.set_yticks(range(len(held)), [style.short(name, _LONGEST_NAME) for name in held.index])
    axes.hlines(np.arange(1, len(held)) - 0.5, opening, time[-1], color="white", lw=0.6)
    axes.grid(visible=False)
    axes.tick_params(axis="y", length=0)
    axes.spines[:].set_visible(False)
    style.time_axis(axes)
    bar = axes.figure.colorbar(image, location="top", aspect=40, pad=0.01, ticks=MaxNLocator(5))
    style.percent_axis(bar.ax, "x")


def _rows(result: Run) -> pd.DataFrame:
    """A row for each asset, or for those most held and one for the rest."""
    market = result.record.market
    weights = np.where(np.isnan(market.returns), np.nan, result.record.ledger.weights)
    held = pd.DataFrame(weights.T, list(market.assets))
    if len(held) <= _MOST_ROWS:
        return held
    shown = held.index.isin(held.abs().sum(axis=1).nlargest(_MOST_ROWS - 1).index)
    rest = held[~shown].mean().to_frame(f"Mean of {(~shown).sum()} more").T
    return pd.concat([held[shown], rest])

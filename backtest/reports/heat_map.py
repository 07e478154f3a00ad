"""One score over two settings, as colours."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from backtest.document import style
from backtest.document.parts import Chart
from backtest.document.table import shown
from backtest.scores.table import score_named

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_ROWS_LABELLED, _MOST_COLUMNS_LABELLED = 25, 9


def heat_map(title: str, values: pd.DataFrame, score: str, note: str = "") -> Chart:
    """A score with a sign is blue where it is positive and red where it is negative."""
    height = 1.3 + 0.3 * min(len(values), _MOST_ROWS_LABELLED * 0.7)
    return Chart(title, partial(_draw, values, score_named(score).format), note=note, height=height)


def _draw(frame: pd.DataFrame, spec: str, axes: Axes) -> None:
    from matplotlib.colors import CenteredNorm, Normalize
    from matplotlib.ticker import FuncFormatter

    values, signed = frame.to_numpy(float), spec.startswith("+")
    norm = CenteredNorm() if signed else Normalize()
    image = axes.imshow(
        values, "RdBu" if signed else "Blues", norm, aspect="auto", interpolation="none"
    )
    axes.grid(visible=False)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    rows, columns = values.shape
    axes.set_yticks(*ticks(list(frame.index), _MOST_ROWS_LABELLED, 32))
    axes.set_xticks(*ticks(list(frame.columns), _MOST_COLUMNS_LABELLED, max(80 // columns, 8)))
    axes.set(xlabel=style.short(str(frame.columns.name)), ylabel=style.short(str(frame.index.name)))
    if rows > _MOST_ROWS_LABELLED or columns > _MOST_COLUMNS_LABELLED:
        axes.figure.colorbar(image, format=FuncFormatter(lambda value, _: shown(value, spec)))
        return
    for (row, column), value in np.ndenumerate(values):
        red, green, blue, opacity = image.to_rgba(value)
        dark = opacity and 0.3 * red + 0.59 * green + 0.11 * blue < 0.5
        colour = "white" if dark else "black"
        axes.text(column, row, shown(value, spec), ha="center", va="center", color=colour, size=8.5)


def ticks(labels: Sequence[Any], most: int, letters: int) -> tuple[range, list[str]]:
    """Places and texts for at most ``most`` of the labels, wrapped at so many ``letters``."""
    places = range(0, len(labels), -(-len(labels) // most))
    texts = (setting_text(labels[i], digits=4) for i in places)
    return places, [textwrap.fill(style.short(text), letters) for text in texts]


def setting_text(value: Any, digits: int = 6) -> str:
    if isinstance(value, tuple):
        return f"({', '.join(setting_text(part, digits) for part in value)})"
    return f"{value:.{digits}g}" if isinstance(value, float) else str(value)

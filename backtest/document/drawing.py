"""From a chart's ``draw`` function to a figure. Importing this loads matplotlib, which is slow."""

from __future__ import annotations

import io
import warnings
from collections.abc import Callable
from typing import Any

import matplotlib as mpl
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from backtest.document.style import LOOKS
from backtest.document.table import printable

Draw = Callable[[Any], object]
WIDTH = 7.2
_STYLE: Any = {
    "axes.prop_cycle": LOOKS,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.xmargin": 0.01,
    "axes.titlesize": 10,
    "grid.color": "#eceef1",
    "font.size": 10,
    "lines.linewidth": 1.3,
    "legend.frameon": False,
    "svg.hashsalt": "report",
    # A dollar sign in a user's name must not start a formula.
    "text.parse_math": False,
}


def render(draw: Draw, grid: tuple[int, int], height: float, title: str | None = None) -> Figure:
    """With a ``title`` it is a pyplot figure, which can be shown by itself."""
    with mpl.rc_context(_STYLE):
        size = (WIDTH, height)
        if title is not None:
            from matplotlib import pyplot

            figure = pyplot.figure(figsize=size, layout="constrained")
            figure.suptitle(printable(title), wrap=False)
        else:
            figure = Figure(size, layout="constrained")
        draw(figure.subplots(*grid))
    return figure


def svg(draw: Draw, grid: tuple[int, int], height: float) -> bytes:
    out = io.BytesIO()
    with mpl.rc_context(_STYLE | {"svg.fonttype": "none"}), warnings.catch_warnings():
        # The reader's browser supplies the letters, also those that matplotlib's font lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = render(draw, grid, height)
        # Left to savefig, the layout would cost a whole extra drawing.
        figure.set_layout_engine(None)
        FigureCanvasSVG(figure)
        figure.set_dpi(72)
        ConstrainedLayoutEngine().execute(figure)
        figure.savefig(out, format="svg", metadata={"Date": None, "Creator": None})
    return out.getvalue()

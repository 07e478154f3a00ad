"""From a chart's ``draw`` function to a figure. Importing this loads matplotlib, which is slow."""

from __future__ import annotations

import io
import textwrap
import warnings
from collections.abc import Callable
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.category import StrCategoryLocator
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.ticker import FixedLocator

from backtest.document.style import LOOKS, legend
from backtest.document.table import printable
from backtest.errors import require

Draw = Callable[[Any], object]
WIDTH = 7.2
# Scaled to a screen of 390 pixels, the text of a chart this wide is 11 pixels high.
_PHONE_WIDTH, _PHONE_LETTERS = 4.6, 44
_MOST_STACKED = 6
_LEGEND_INCHES = 0.6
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


class _ShownOnce(Figure):
    """A notebook shows a cell's value, and then every open figure. This one closes when shown."""

    def _repr_mimebundle_(self, **_: object) -> None:
        from matplotlib import pyplot

        if "inline" in mpl.get_backend():
            pyplot.close(self)


def render(draw: Draw, grid: tuple[int, int], height: float, title: str | None = None) -> Figure:
    """With a ``title`` it is a pyplot figure, which can be shown by itself."""
    if title is None:
        figure = Figure((WIDTH, height), layout="constrained")
    else:
        from matplotlib import pyplot

        # The first figure sets up a notebook's backend, which leaving rc_context would undo.
        figure = pyplot.figure(
            figsize=(WIDTH, height), layout="constrained", FigureClass=_ShownOnce
        )
    with mpl.rc_context(_STYLE):
        if title is not None:
            figure.suptitle(printable(title), wrap=False)
        draw(figure.subplots(*grid))
        for shared in figure.legends:
            # A long legend makes the figure taller, not the plots shorter.
            inches = shared.get_window_extent().height / figure.dpi
            figure.set_figheight(figure.get_figheight() + max(0, inches - _LEGEND_INCHES))
    return figure


def draw_onto(draw: Draw, grid: tuple[int, int], axes: Any) -> None:
    panels, count = np.array(axes, dtype=object).ravel(), grid[0] * grid[1]
    require(
        len(panels) == count and all(isinstance(one, Axes) for one in panels),
        f"This chart takes {count} matplotlib Axes, as from pyplot.subplots{grid}.",
    )
    figure = panels[0].figure.figure
    size = figure.get_size_inches()
    with mpl.rc_context({"text.parse_math": False}):
        draw(panels[0] if count == 1 else panels.reshape(grid).squeeze())
    # A long legend makes room for itself, but this figure's size is the user's choice.
    figure.set_size_inches(size)


def png(draw: Draw, grid: tuple[int, int], height: float, title: str) -> bytes:
    out, figure = io.BytesIO(), render(draw, grid, height)
    with mpl.rc_context(_STYLE):
        figure.suptitle(printable(title), wrap=False)
        figure.savefig(out, format="png")
    return out.getvalue()


def pdf(draw: Draw, grid: tuple[int, int], height: float) -> bytes:
    # Journals refuse matplotlib's default Type 3 fonts.
    with mpl.rc_context({"pdf.fonttype": 42, "text.parse_math": False}):
        return _saved(render(draw, grid, height), "pdf", {"CreationDate": None, "Creator": None})


def svgs(draw: Draw, grid: tuple[int, int], height: float) -> tuple[bytes, bytes | None]:
    """The chart for a page, and again for a phone unless its labels need the whole width."""
    plain = {"Date": None, "Creator": None}
    with mpl.rc_context(_STYLE | {"svg.fonttype": "none"}), warnings.catch_warnings():
        # The reader's browser supplies the letters, also those that matplotlib's font lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = render(draw, grid, height)
        FigureCanvasSVG(figure)
        figure.set_dpi(72)
        wide, panels = _saved(figure, "svg", plain), figure.axes
        stacks = len(panels) <= _MOST_STACKED and all(axes.get_subplotspec() for axes in panels)
        if (grid[1] > 1 and not stacks) or not all(map(_can_narrow, panels)):
            return wide, None
        _narrow(figure, grid, height)
        return wide, _saved(figure, "svg", plain)


def _can_narrow(axes: Axes) -> bool:
    """Numbered ticks make room for themselves. Words in or under the plot would collide."""
    named = axes.xaxis.get_major_locator()
    has_names = isinstance(named, FixedLocator | StrCategoryLocator)
    lines = (line for label in axes.get_yticklabels() for line in label.get_text().splitlines())
    longest = max(map(len, lines), default=0)
    return not axes.texts and not has_names and longest <= _PHONE_LETTERS / 2


def _narrow(figure: Figure, grid: tuple[int, int], height: float) -> None:
    """Panels that stood side by side go one under another."""
    panels = figure.axes
    if grid[1] > 1:
        column, height = figure.add_gridspec(len(panels), 1), height * len(panels) / grid[0]
        for row, axes in enumerate(panels):
            axes.set_subplotspec(column[row])
    for shared in list(figure.legends):
        handles: Any = shared.legend_handles
        labels = [textwrap.fill(text.get_text(), _PHONE_LETTERS) for text in shared.get_texts()]
        shared.remove()
        figure.legend(handles, labels, loc="outside lower center")
        height += 0.2 * len(labels)
    figure.set_size_inches(_PHONE_WIDTH, height)
    for axes in panels:
        # Legends are fitted to the room that a plot has before its layout. A colour bar has none.
        if place := axes.get_subplotspec():
            axes.set_position(place.get_position(figure))
            axes.set_in_layout(True)
        if axes.get_legend() is not None:
            legend(axes)
        axes.set_title(textwrap.fill(axes.get_title(), _PHONE_LETTERS))
        axes.set_xlabel(textwrap.fill(axes.get_xlabel(), _PHONE_LETTERS))


def _saved(figure: Figure, kind: str, metadata: dict[str, Any]) -> bytes:
    # Left to savefig, the layout would cost a whole extra drawing.
    figure.set_layout_engine(None)
    ConstrainedLayoutEngine(hspace=0.08).execute(figure)
    out = io.BytesIO()
    figure.savefig(out, format=kind, metadata=metadata)
    return out.getvalue()

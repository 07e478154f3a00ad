"""How every chart looks. matplotlib is imported only when something is drawn."""

from __future__ import annotations

import textwrap
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from cycler import cycler

from backtest.arrays import Flags, Floats
from backtest.document.table import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
BLUE, ORANGE, GREEN, PINK, SKY, RED, BLACK = COLOURS = (
    "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#000000",
)  # fmt: skip
GREY, SHADE = "#6b737c", "#e3e6ea"
# Neighbours differ in their dashes too, for print. Seven colours and four dashes give 28 looks.
_DASHES = ("-", (0, (4, 1.2)), (0, (1, 1)), (0, (5, 1, 1, 1)))
LOOKS = cycler(color=COLOURS * len(_DASHES)) + cycler(linestyle=_DASHES * len(COLOURS))
_LONGEST_LABEL = 60
_LETTERS_AN_INCH, _MARGIN_INCHES = 15.2, 1.4


def years(index: pd.PeriodIndex) -> Floats:
    """Each period's end in fractional years, the x axis of every chart over time."""
    ends = index.asfreq("M", "END")
    return np.asarray(ends.year + ends.month / 12, dtype=float)


def time_axis(axes: Axes) -> None:
    from matplotlib.ticker import MaxNLocator

    low, high = axes.get_xlim()
    if high - low > 3:
        axes.xaxis.set_major_locator(MaxNLocator(8, integer=True, steps=[1, 2, 5, 10]))
    axes.ticklabel_format(axis="x", useOffset=False, style="plain")


def percent_axis(axes: Axes, axis: str = "y") -> None:
    getattr(axes, f"{axis}axis").set_major_formatter(lambda v, _: f"{100 * v:zg}%")


def log_axis(axes: Axes) -> None:
    from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

    axes.set_yscale("log", nonpositive="mask")
    low, high = axes.get_ylim()
    steps = (1,) if high / low > 100 else (1, 2, 5) if high / low > 10 else ()
    # Even steps of these sizes take in 1, where wealth starts.
    even = MaxNLocator(10 if high / low > 3 else 6, steps=[1, 2, 5, 10])
    axes.yaxis.set_major_locator(LogLocator(subs=steps) if steps else even)
    axes.yaxis.set_major_formatter(lambda value, _: f"{value:,g}")
    axes.yaxis.set_minor_locator(NullLocator())


def legend(axes: Axes) -> None:
    """Above the plot, where it covers nothing."""
    # Collected here because matplotlib would skip a user's name that starts with an underscore.
    drawn: list[Any] = [*axes.lines, *axes.containers, *axes.collections, *axes.patches]
    unnamed = ("_child", "_container", "_nolegend")
    named = [
        one for one in drawn if one.get_label() and not str(one.get_label()).startswith(unnamed)
    ]
    labels = [short(str(one.get_label())) for one in named]
    if labels:
        figure: Any = axes.figure.figure
        inches = (figure.get_figwidth() - _MARGIN_INCHES) * axes.get_position().width / 0.775
        room = int(_LETTERS_AN_INCH * inches)
        labels = [textwrap.fill(label, max(room - 10, 20)) for label in labels]
        columns = max(1, room // (max(map(len, labels)) + 8))
        # A long legend makes the figure taller, not the plot shorter.
        lines = sum(1 + label.count("\n") for label in labels) / columns
        figure.set_figheight(figure.get_figheight() + 0.2 * max(0, lines - 3))
        lift = 1.12 if axes.get_title() else 1.0
        axes.legend(
            named, labels, loc="lower left", bbox_to_anchor=(0, lift), ncols=columns, borderpad=0
        )


def short(label: str, letters: int = _LONGEST_LABEL) -> str:
    label = printable(label)
    return label if len(label) <= letters else label[: letters - 3] + "..."


def shade(axes: Axes, time: Floats, chosen: Flags, label: str = "_nolegend") -> None:
    """A grey band behind each run of chosen periods."""
    from matplotlib.collections import PolyCollection

    step = time[1] - time[0] if len(time) > 1 else 1 / 12
    edges = np.flatnonzero(np.diff(chosen, prepend=False, append=False)).reshape(-1, 2)
    spans = [(time[first] - step, (stop - first) * step) for first, stop in edges]
    if spans:
        transform = axes.get_xaxis_transform()
        bands = PolyCollection(
            [[(x, 0), (x, 1), (x + w, 1), (x + w, 0)] for x, w in spans],
            transform=transform, color=SHADE, linewidth=0, zorder=0, label=label,
        )  # fmt: skip
        axes.add_collection(bands, autolim=False)

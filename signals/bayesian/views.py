"""The posterior as data and as charts: its path over time, and its density at one date."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from backtest import Chart
from backtest.extending import style

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False)
class CoefficientPath:
    """Posterior means and standard deviations: a row per period forecast, a column each."""

    mean: pd.DataFrame
    sd: pd.DataFrame

    def plot(self) -> Figure:
        """Each mean, in a band of two standard deviations."""
        return path_chart("Posterior coefficients", {"Mean": self}).figure()


@dataclass(frozen=True, eq=False)
class CoefficientDensity:
    """The posterior behind the forecast for ``date``: each coefficient's, and the premium's.

    ``curves`` are densities indexed by value. ``fallback`` says why a simpler model was used.
    """

    date: pd.Period
    curves: Mapping[str, pd.Series[float]]
    fallback: str | None

    def __repr__(self) -> str:
        return f"<Posterior density for {self.date}: {', '.join(self.curves)}>"

    def plot(self) -> Figure:
        return density_chart(f"Posterior density for {self.date}", {"": self}).figure()


def path_chart(title: str, paths: Mapping[str, CoefficientPath], note: str = "") -> Chart:
    """A panel per coefficient and a line per path. A lone path gets a band."""
    names = list(next(iter(paths.values())).mean)

    def draw(grid: Any) -> None:
        for axes, name in zip(grid, names, strict=True):
            for label, path in paths.items():
                time, mean = style.years(pd.PeriodIndex(path.mean.index)), path.mean[name]
                axes.plot(time, mean, label=label)
                if len(paths) == 1:
                    low, high = mean - 2 * path.sd[name], mean + 2 * path.sd[name]
                    axes.fill_between(time, low, high, alpha=0.2, lw=0, label="± 2 s.d.")
            axes.set_ylabel(style.short(str(name)))
            style.time_axis(axes)
        style.legend(grid[0])

    return Chart(title, draw, note=note, grid=(len(names), 1), height=0.6 + 2.1 * len(names))


def density_chart(title: str, densities: Mapping[str, CoefficientDensity], note: str = "") -> Chart:
    """A panel per coefficient, then the premium's, and a line per posterior."""
    names = list(dict.fromkeys(name for one in densities.values() for name in one.curves))

    def draw(grid: Any) -> None:
        for axes, name in zip(grid, names, strict=True):
            for label, density in densities.items():
                curve = density.curves.get(name, pd.Series(dtype=float))
                visible = curve.index[curve > 1e-4 * curve.max()]
                curve = curve.loc[visible.min() : visible.max()] if len(visible) else curve
                axes.plot(np.asarray(curve.index), curve.to_numpy(), label=label)
            axes.set(xlabel=style.short(name), ylabel="Density", ylim=(0, None))
        style.percent_axis(grid[-1], "x")
        style.legend(grid[0])

    return Chart(title, draw, note=note, grid=(len(names), 1), height=0.6 + 1.9 * len(names))

"""The posterior as data and as charts: its path over time, and its density at one date."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from backtest import Chart, DataError, Dataset
from backtest.extending import (
    Date,
    Span,
    forecasts_between,
    fresh,
    histories,
    require,
    style,
    unknown_name,
)
from signals.bayesian.marginals import marginals
from signals.bayesian.posterior import TODAY, Posterior
from signals.bayesian.restriction import Restriction
from signals.regimes.base import regime_states
from signals.regression.model import USED_MEAN, WAITING

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from signals.bayesian.regression import BayesianRegression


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


def coefficient_path(
    signal: BayesianRegression,
    data: Dataset,
    start: Date | None,
    end: Date | None,
    asset: str | None,
) -> CoefficientPath:
    path = forecasts_between(signal, data, start, end)
    chosen = data.assets[_asset_number(data, asset)]
    details = pd.DataFrame(dict(path.details), data.calendar.index[path.first : path.stop])
    opening = f"{chosen}: " * (len(data.assets) > 1)
    names = [
        name[len(opening) + 3 : -1] for name in path.details if name.startswith(f"{opening}sd(")
    ]
    return CoefficientPath(
        details[[opening + name for name in names]].set_axis(names, axis=1),
        details[[f"{opening}sd({name})" for name in names]].set_axis(names, axis=1),
    )


def coefficient_density(
    signal: BayesianRegression, data: Dataset, date: Date | None, asset: str | None
) -> CoefficientDensity:
    calendar = Span.of(data, None, None).calendar
    row = len(data) if date is None else calendar.first_row(date)
    if not 0 < row <= len(data):
        raise DataError(f"The data ({calendar}) give no forecast for {date}.")
    signal, period, history = fresh(signal), calendar.period(row), next(histories(data, row))
    states = None if signal.regime is None else regime_states(signal.regime, history)
    estimate = signal.estimate_asset(history, row, _asset_number(data, asset), states)
    flags = int(estimate.fits.flags[0])
    if flags & (WAITING | USED_MEAN):
        why = signal.reason(flags) or "there are too few pairs yet"
        raise DataError(f"There is no posterior for {period}: {why}.")
    sample, post = history.state((Posterior, signal), list[Any])
    premia = Restriction(sample).premia(post, row) if signal.positive else None
    rows = {name: i for i, name in enumerate(["intercept", *estimate.names])} | {"premium": TODAY}
    curves = marginals(post, premia, rows, int(signal.seed))
    return CoefficientDensity(period, curves, signal.reason(flags) or None)


def _asset_number(data: Dataset, asset: str | None) -> int:
    if asset is None:
        require(len(data.assets) == 1, f"Choose an asset, as in asset={data.assets[0]!r}.")
        return 0
    if asset not in data.assets:
        raise DataError(unknown_name("asset", asset, data.assets))
    return data.assets.index(asset)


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

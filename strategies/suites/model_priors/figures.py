"""Figures 1 to 4."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import Any, TypeVar

from backtest import Chart, Result, Section
from backtest.extending import squared_errors
from signals.bayesian.views import density_chart, path_chart
from strategies.suites.model_priors.backtests import EMPIRICAL, PriorBacktests
from strategies.suites.shared import draw_lines

Item = TypeVar("Item")


def figures(backtests: PriorBacktests) -> Section:
    annual, quarterly = backtests.data("annual"), backtests.data("quarterly")
    results = _restricted(backtests.results(annual))
    paths = {
        name: signal.coefficient_path(quarterly, start="1947")
        for name, signal in _restricted(backtests.signals(quarterly)).items()
    }
    post_war = annual.between("1946", "1970")
    densities = {
        name: signal.density(post_war)
        for name, signal in _restricted(backtests.signals(annual, "1971")).items()
    }
    set_aside = "Where a prior is set aside, its line joins that of Positive EP."
    hidden = "".join(f" {name}: {one.fallback}." for name, one in densities.items() if one.fallback)
    return Section(
        "Figures",
        [
            path_chart("Figure 1: posterior means, quarterly", paths, set_aside),
            Chart(
                "Figure 2: squared error saved over the historical mean, and the annual forecasts",
                partial(_errors_and_forecasts, results),
                note=set_aside,
                grid=(2, 1),
                height=5.4,
            ),
            density_chart(
                "Figure 3: posterior densities for 1971",
                densities,
                f"Exact, from the annual returns of 1947 to 1970, as in the paper.{hidden}",
            ),
            Chart(
                "Figure 4: share of wealth in stocks, annual",
                partial(_lines, results, "weights", "Weight", legend=True),
                note="The investor of Table 6.",
            ),
        ],
    )


def _restricted(by_prior: Mapping[str, Item]) -> dict[str, Item]:
    return {name: item for name, item in by_prior.items() if name != EMPIRICAL}


def _errors_and_forecasts(results: Mapping[str, Result], grid: Any) -> None:
    squared_errors(results, grid[0])
    _lines(results, "forecasts", "Log excess return", grid[1], legend=False)


def _lines(results: Mapping[str, Result], series: str, label: str, axes: Any, legend: bool) -> None:
    lines = {name: getattr(result, series) for name, result in results.items()}
    draw_lines(lines, axes, legend=legend)
    axes.set_ylabel(label)

"""The API reference: a page for each public module, with an entry for each of its names."""

from __future__ import annotations

import inspect
from collections import defaultdict
from importlib import import_module
from pathlib import Path
from typing import Any

PAGES = {
    "backtest": "Running, judging and saving backtests, and the base classes of plugins.",
    "backtest.datasets": "Readers of your own files and of publishers' files.",
    "backtest.insample": "Regressions on the whole sample, which nobody could have traded.",
    "backtest.extending": "What the built-ins are made of. :doc:`/docs/extending` is the guide.",
    "signals": "Forecasts of the excess return, and the features and regimes that feed them.",
    "signals.economies": "Asset-pricing models that give simulated data and priors.",
    "signals.portfolio": "The maximally predictable portfolio.",
    "strategies": "Rules, estimates of variance, and strategies that need no forecast.",
}
# A name goes under the first heading that lists the module or package where it is defined.
HEADINGS = {
    "backtest": {
        "Running": "engine",
        "Many runs, and orders": "sweeps closing orders",
        "Data": "data",
        "Plugins": "plugins",
        "Results": "results",
        "Skill or luck": "inference resampling",
        "Finding leaks": "checks hindsight",
        "Reports and suites": "document reports suite",
        "Errors": "errors",
    },
    "backtest.datasets": {"Your files": "datasets.own", "Publishers' files": "datasets"},
    "signals": {
        "Regressions": "regression bayesian prior",
        "Signals made of signals": "best combination per_asset regimes.switch",
        "Other signals": "plugins forecasts learning portfolio sum_of_parts valuation",
        "Features": "features series",
        "Indices": "indices",
        "Regimes": "regimes",
    },
    "strategies": {
        "Rules that modify another": "rules.trading rules.volatility",
        "Rules": "rules",
        "Strategies": "plugins diversified portfolios",
        "Estimates of variance": "variances",
    },
}
# These get most of their methods from bases that are not public.
WITH_INHERITED = {"Comparison", "Dataset", "History", "Report", "Result", "Table"}
# Classes that another page has too. The index lists them there.
REPEATS = {
    "backtest.extending.BuyAndHold",
    "backtest.extending.ConstantWeights",
    "backtest.extending.EqualWeight",
    "backtest.extending.HistoricalMean",
    "signals.portfolio.MPP",
}


def public_names(module_name: str) -> dict[str, Any]:
    """What a module exports, less the modules that have a page of their own."""
    module = import_module(module_name)
    names = getattr(module, "__all__", [name for name in vars(module) if name[0] != "_"])
    return {
        name: getattr(module, name)
        for name in sorted(names, key=str.lower)
        if f"{module_name}.{name}" not in PAGES
    }


def write(folder: Path) -> None:
    folder.mkdir()
    for name in PAGES:
        (folder / f"{name}.rst").write_text(_page(name), "utf-8")


def _page(module: str) -> str:
    headings = HEADINGS.get(module, {})
    entries = defaultdict(list)
    for name, value in public_names(module).items():
        entries[_heading(value, headings)].append(_entry(module, name, value))
    parts = [f"{module}\n{'=' * len(module)}", f".. module:: {module}", PAGES[module]]
    parts += entries[None]
    for heading in headings:
        parts += [f"{heading}\n{'-' * len(heading)}", *entries[heading]]
    return "\n\n".join(parts) + "\n"


def _heading(value: Any, headings: dict[str, str]) -> str | None:
    home = getattr(value, "__module__", "").partition(".")[2] + "."
    for heading, places in headings.items():
        if home.startswith(tuple(f"{place}." for place in places.split())):
            return heading
    return None


def _entry(module: str, name: str, value: Any) -> str:
    if inspect.ismodule(value):
        members = f".. automodule:: {value.__name__}\n      :members:\n      :no-index:"
        return f".. object:: {name}\n\n   {members}\n\n.. currentmodule:: {module}"
    if inspect.isclass(value):
        options = [":members:"]
        options += [":inherited-members: Mapping", ":undoc-members:"] * (name in WITH_INHERITED)
        options += [":no-index:"] * (f"{module}.{name}" in REPEATS)
        return "\n   ".join([f".. autoclass:: {name}", *options])
    if inspect.isfunction(inspect.unwrap(value)):
        return f".. autofunction:: {name}"
    # A constant or a type alias has only the docstring of its type.
    shown = f"\n   :value: {value!r}" if isinstance(value, int | float) else ""
    return f".. data:: {name}{shown}"

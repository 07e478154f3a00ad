"""Every built-in plugin, found by walking the packages, with settings and data to run it on."""

import dataclasses
import importlib
import inspect
import pkgutil

import numpy as np
import pandas as pd

import signals
import strategies
from backtest.plugins.base import Plugin
from tests.support.days import with_days

PACKAGES = ("backtest.plugins", "signals", "strategies")
FEATURES = ("x1", "x2", "x3")


def built_ins():
    found = set()
    for name in PACKAGES:
        package = importlib.import_module(name)
        for module in pkgutil.walk_packages(package.__path__, f"{name}."):
            for _, cls in inspect.getmembers(importlib.import_module(module.name), inspect.isclass):
                ours = cls.__module__ == module.name and not cls.__name__.startswith("_")
                if ours and issubclass(cls, Plugin) and not inspect.isabstract(cls):
                    found.add(cls)
    return sorted(filter(dataclasses.is_dataclass, found), key=lambda cls: cls.__name__)


def required_settings(cls):
    return [
        field.name
        for field in dataclasses.fields(cls)
        if field.init and field.default is field.default_factory is dataclasses.MISSING
    ]


def example(cls, features=FEATURES, assets=("a",)):
    """An instance whose required settings are filled by name. Features go into a regression."""
    settings = {name: _setting(name, features, assets) for name in required_settings(cls)}
    special = {signals.Growth: {"column": "e12"}, signals.Forecasts: {"dated": "origin"}}
    plugin = cls(**settings | special.get(cls, {}))
    if isinstance(plugin, signals.Feature):
        return signals.Regression(plugin, min_periods=20)
    if isinstance(plugin, signals.Regime):
        return signals.Regression("x1", regime=plugin, min_periods=20)
    return plugin


def _setting(name, features, assets):
    if name == "estimator":
        from sklearn.linear_model import LinearRegression

        return LinearRegression()
    if name == "values":
        months = pd.period_range("1850-01", "2149-12", freq="M")
        values = np.random.default_rng(0).normal(0.005, 0.005, (len(months), len(assets)))
        values[5::17] = np.nan
        return pd.DataFrame(values, months, list(assets))
    one, other = signals.Regression("x1"), signals.Regression("x2", window=60)
    return {
        "features": features,
        "feature": "x1",
        "column": "x1",
        "on": "x2",
        "regime": "state",
        "signal": one,
        "signals": [one, other],
        "by_state": {0: one, 1: other},
        "by_asset": dict.fromkeys(assets, one),
        "allocation": strategies.MeanVariance(),
        "strategies": [
            strategies.TrendFollowing(),
            strategies.RebalanceEvery(strategies.Rotation()),
        ],
        "rule": strategies.MeanVariance(),
        "policy": [0.6 / len(assets)] * len(assets),
        "months": 3,
    }[name]


def with_usual_columns(data):
    """Add the columns that built-ins name by default, made from the simulated ones, and days."""
    frame = data.predictors
    wanted = {
        "tms": frame.x3, "dp": frame.x1 / 5 - 3.4, "ep": frame.x2 / 5 - 2.7,
        "de": (frame.x1 - frame.x2) / 5 - 0.7, "bm": frame.x4 / 10 + 0.5, "infl": frame.x4 / 500,
        "e12": np.exp(frame.x2 / 5), "volume": frame.x2.abs(),
    }  # fmt: skip
    return with_days(data).join(frame[[]].assign(**wanted), lags=0)

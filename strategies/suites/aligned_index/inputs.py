"""The data and the forecasts of the aligned-index suite."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Literal

import pandas as pd

from backtest import Dataset, Predictors, Signal, datasets
from backtest.extending import Request
from signals import PCA, PLS, Combination, InvertedCurve, Regime, Regression
from signals.classic import CLASSIC
from strategies.suites.shared import log_premium, vintage
from strategies.suites.states import Inputs, recessions, with_columns

VINTAGE = "goyal-welch-2017"
_LEVELS = (*CLASSIC, "equity_premium", "bond_premium")
_PERSISTENT = ("dp", "dy", "ep", "de", "bm", "ntis", "tbl", "lty", "tms", "dfy")
READINGS = {
    "levels": _LEVELS,
    "changes": tuple(f"{name}_change" if name in _PERSISTENT else name for name in _LEVELS),
}
METHODS = ("PLS", "PCA", "Combination")
MODELS = {"one state": None, "switching": "down"}
SPREADS = {"tms": "Long yield less bill", "gs10_tb3ms": "10-year less 3-month"}


@dataclass(frozen=True)
class AlignedInputs(Inputs):
    """The suite's options and data. ``whole`` has every month of the file, ``data`` the sample."""

    whole: Dataset

    @classmethod
    def of(cls, request: Request, timing: Literal["published", "as_filed"]) -> AlignedInputs:
        file = request.data or vintage(VINTAGE)
        data = datasets.goyal_welch(file, bill=request.options["bill"], timing=timing)
        known = data.published()
        added = known[list(_PERSISTENT)].diff().add_suffix("_change")
        added["equity_premium"] = log_premium(data)
        added["bond_premium"] = known["corpr"] - data.risk_free
        long, short = (datasets.fred(name).frame.iloc[:, 0] for name in ("GS10", "TB3MS"))
        added["gs10_tb3ms"] = (long - short) / 100
        notes = {f"{name}_change": data.notes[name] for name in _PERSISTENT if name in data.notes}
        data = data.join(Predictors(added, notes=notes))
        whole = with_columns(data, {"down": InvertedCurve("tms", months=9)})
        return cls(dict(request.options), whole)

    @property
    def data(self) -> Dataset:
        return self.cut(self.whole)

    def cut(self, data: Dataset) -> Dataset:
        return data.between(self.options["first"], self.options["end"])

    def phases(self) -> dict[str, pd.Series[bool]]:
        """Months earned, by their NBER phase and by the state in which they were forecast."""
        recession, down = recessions(self.whole), self.whole.predictors["down"].shift()
        return {
            "expansion": recession == 0,
            "recession": recession == 1,
            "up": down == 0,
            "down": down == 1,
        }


def forecast(method: str, columns: Sequence[str], regime: str | Regime | None) -> Signal:
    if method == "Combination":
        return Combination([Regression(name, regime=regime, target="log") for name in columns])
    return Regression((PLS if method == "PLS" else PCA)(columns), regime=regime, target="log")


def line_up() -> dict[str, Signal]:
    return {
        f"{method}, {model}, {reading}": forecast(method, READINGS[reading], MODELS[model])
        for reading, method, model in product(READINGS, METHODS, MODELS)
    }

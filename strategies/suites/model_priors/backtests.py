"""The data, priors and runs that the suite's tables and figures share."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

import backtest
from backtest import DataError, Dataset, Predictors, Result, RollingVariance, Timing, datasets
from backtest.extending import Request, require_choice
from signals import BayesianRegression, economies
from signals.economies import Economy
from signals.prior import PriorSource
from strategies import MeanVariance
from strategies.suites.shared import vintage

VINTAGE = "goyal-welch-2018"
MONTHS = {"annual": 12, "quarterly": 3, "monthly": 1, "two-year": 24, "three-year": 36}
FREQUENCIES = ("annual", "quarterly", "monthly")
EMPIRICAL, POSITIVE = "Empirical", "Positive EP"
PRINTED = {
    "HF": economies.PRINTED_HABIT,
    "LRR": economies.PRINTED_LONG_RUN_RISK,
    "PT": economies.PRINTED_PROSPECT_THEORY,
}
ECONOMIES: dict[str, Economy] = {name: printed.economy for name, printed in PRINTED.items()}
# Real consumption, and the population to divide it by.
_CONSUMPTION = {
    "annual": ("PCECCA", "B230RC0A052NBEA"),
    "quarterly": ("A794RX0Q048SBEA",),
    "monthly": ("DPCERA3M086SBEA", "POPTHM"),
}
# Three-year returns leave only six pairs before 1947.
_LEAST_PAIRS = 5

Models = Mapping[str, PriorSource]


class PriorBacktests:
    """The backtests of each prior, and their data. Each is run or read once, when first needed."""

    def __init__(
        self, request: Request, timing: Literal["published", "as_filed"] = "as_filed"
    ) -> None:
        options = request.options
        require_choice("priors", options["priors"], ("printed", "solved"))
        for name in ("fixed_scaling", "short_simulations"):
            require_choice(name, options[name], (True, False))
        self.request, self.timing = request, timing
        self.fixed_scaling = bool(options["fixed_scaling"])
        self.simulation = {"years": 93, "runs": 1000} if options["short_simulations"] else {}
        self.printed = options["priors"] == "printed" and not self.simulation
        self.models: Models = PRINTED if self.printed else ECONOMIES
        self._data: dict[str, Dataset] = {}
        self._results: dict[tuple[Timing, str, str], Result] = {}

    def data(self, frequency: str) -> Dataset:
        if frequency not in self._data:
            self._data[frequency] = self._read(frequency).between("1926", "2018")
        return self._data[frequency]

    def _read(self, frequency: Any) -> Dataset:
        months = MONTHS[frequency]
        if months > 12:
            # The first year is chosen so that a block ends in 1946.
            first = 1926 + (1947 - 1926) % (months // 12)
            return self.data("annual").between(first).resample(months)
        source, bill = self.request.data or vintage(VINTAGE), self.request.options["bill"]
        try:
            return datasets.goyal_welch(source, frequency, bill, timing=self.timing)
        except DataError:
            if months == 1:
                raise
            # The file has only the monthly sheet.
            return self.data("monthly").resample(months)

    def with_macro(self, frequency: str, lag: int) -> Dataset:
        """The data with the economies' other predictors, published ``lag`` months late."""
        data = self.data(frequency)
        known = data.predictors
        inflation = known["infl"].apply(np.log1p)
        real = {
            "real_bill_rate": data.risk_free.apply(np.log1p) - inflation,
            "payout_growth": known["d12"].apply(np.log).diff() - inflation,
        }
        series = [datasets.fred(name) for name in _CONSUMPTION[frequency]]
        total, *population = (one.frame.iloc[:, 0].apply(np.log) for one in series)
        growth = (total - sum(population)).diff().to_frame("consumption_growth")
        source = "; ".join(one.source for one in series)
        data = data.join(pd.DataFrame(real), dict.fromkeys(real, lag))
        return data.join(Predictors(growth, {"consumption_growth": lag}, source=source))

    @cached_property
    def training(self) -> Dataset:
        return self.with_macro("annual", lag=1).between("1926", "1967")

    def signals(
        self,
        data: Dataset,
        start: str = "1947",
        *,
        models: Models | None = None,
        features: tuple[str, ...] = ("dp",),
        positive: bool = True,
        **tightness: float,
    ) -> dict[str, BayesianRegression]:
        """The paper's columns: the empirical prior, free and restricted, and each model's."""
        shared: dict[str, Any] = {"min_periods": _LEAST_PAIRS, **tightness}
        if self.fixed_scaling:
            shared["scaled_through"] = int(start) - 1
        signals = {EMPIRICAL: BayesianRegression(features, positive=False, **shared)}
        if positive:
            signals[POSITIVE] = BayesianRegression(features, **shared)
        for name, prior in (models or self.models).items():
            if self.simulation and isinstance(prior, Economy):
                months = data.calendar.months
                prior = prior.prior(features, months=months, target="log", **self.simulation)
            signals[name] = BayesianRegression(features, prior=prior, positive=positive, **shared)
        return signals

    def results(self, data: Dataset, start: str = "1947", **settings: Any) -> dict[str, Result]:
        """A backtest for each prior. The settings are those of ``signals``."""
        results = {}
        for name, signal in self.signals(data, start, **settings).items():
            key = (investor(signal), data.fingerprint, start)
            if key not in self._results:
                self._results[key] = backtest.run(key[0], data, start=start)
            results[name] = self._results[key]
        return results


def investor(signal: BayesianRegression) -> Timing:
    rule = MeanVariance(risk_aversion=3.0, bounds=(0.0, 1.5))
    return Timing(signal, rule, RollingVariance(months=None))

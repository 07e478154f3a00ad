"""Fit an economy to a training sample by the simulated method of moments."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from backtest import DataError, Dataset, SettingsError
from backtest.extending import Floats, vintage_error
from signals.economies.sample import Simulation
from signals.economies.solution import Solution
from signals.economies.summaries import moments_of
from signals.prior import last_month

_LEAST_YEARS, _SIMULATED_YEARS = 20, 5_000
_STARTS, _MOST_STEPS = 12, 100
_NO_EQUILIBRIUM = 1e4  # a gap, in standard errors, worse than that of any solved economy
_MEANING = {
    "dp": "the log of a year's dividends over the price",
    "consumption_growth": "log growth of real consumption per head",
    "payout_growth": "log growth of real dividends",
    "real_bill_rate": "the log bill return less log inflation",
}


class Training:
    """Annual data, without the values that were still unpublished when the sample ended."""

    def __init__(self, data: Dataset) -> None:
        if not isinstance(data, Dataset) or data.calendar.months != 12 or len(data.assets) != 1:
            raise DataError(
                f"Recalibration needs an annual Dataset of one asset, not {data!r}. For finer "
                "data use resample(months=12), with the rule 'sum' for growth and the real rate."
            )
        self.end = last_month(data.calendar.period(len(data) - 1))
        for revised in _MEANING.keys() & set(data.vintages):
            raise vintage_error(revised, "recalibration")
        self._columns = data.predictors.drop(columns=list(data.hindsight))
        for name in self._columns:
            published = len(data) - data.calendar.periods_in(data.lags[str(name)])
            self._columns[name] = self._columns[name].iloc[: max(published, 0)]
        log_excess = np.log1p(data.returns.to_numpy()) - np.log1p(data.risk_free.to_numpy())
        bill, dp = self._values("real_bill_rate"), self._values("dp")
        self.years = len(data)
        self.moments = moments_of(log_excess, bill, dp, months=12)
        self.errors = _standard_errors(self.moments, self.years)
        if not all(0 < error < np.inf for error in self.errors.values()):
            raise DataError("Recalibration needs finite returns and a dp that varies.")

    def mean(self, name: str) -> float:
        return float(self._values(name).mean())

    def sd(self, name: str) -> float:
        return float(self._values(name).std(ddof=1))

    def correlation(self) -> float:
        """The correlation between consumption growth and payout growth."""
        growth = self._column("consumption_growth")
        return float(growth.corr(self._column("payout_growth")))

    def _values(self, name: str) -> Floats:
        return np.asarray(self._column(name), dtype=np.float64)

    def _column(self, name: str) -> pd.Series[float]:
        column = self._columns.get(name, pd.Series(dtype=float)).dropna()
        if len(column) < _LEAST_YEARS:
            raise DataError(
                f"Recalibration needs {_LEAST_YEARS} years of a predictor {name!r} "
                f"({_MEANING[name]}); the training data have {len(column)}."
            )
        return column

    def simulated(self, solution: Solution) -> dict[str, float]:
        """A model's moments in samples as short as this one, so that both share their bias."""
        runs = max(_SIMULATED_YEARS // self.years, 1)
        sample = Simulation.draw(solution, runs * self.years, months=12, seed=0)
        series = (sample.excess("log"), sample.log_bill, sample.predictors["dp"])
        log_excess, bill, dp = (values.reshape(runs, -1) for values in series)
        return moments_of(log_excess, bill, dp, months=12)

    def gaps(self, model: dict[str, float]) -> Floats:
        return np.array([(model[n] - self.moments[n]) / error for n, error in self.errors.items()])

    def table(self, solution: Solution) -> pd.DataFrame:
        model = self.simulated(solution)
        table = pd.DataFrame({"sample": self.moments, "model": model}).loc[list(self.errors)]
        return table.assign(standard_error=list(self.errors.values()), gap=self.gaps(model))


def _standard_errors(moments: dict[str, float], years: int) -> dict[str, float]:
    """Standard errors of the fitted moments, for normal returns and an AR(1) in dp."""
    sd, sd_dp, rho = (moments[name] for name in ("sd_excess", "sd_dp", "autocorrelation_dp"))
    variances = {
        "mean_excess": sd**2,
        "sd_excess": sd**2 / 2,
        "mean_bill": max(moments["sd_bill"], 0.01) ** 2,  # a pegged rate must not outweigh all
        "mean_dp": sd_dp**2 * (1 + rho) / (1 - rho),
        "sd_dp": sd_dp**2 / 2 * (1 + rho**2) / (1 - rho**2),
        "autocorrelation_dp": 1 - rho**2,
    }
    return {name: float(np.sqrt(variance / years)) for name, variance in variances.items()}


def best_fit(
    solve: Callable[[Floats], Solution],
    start: Sequence[float],
    ranges: Sequence[tuple[float, float]],
    training: Training,
) -> Floats:
    """The values, within their ranges, whose economy has the smallest sum of squared gaps."""
    from scipy.optimize import OptimizeResult, least_squares, minimize
    from scipy.stats import qmc

    low, high = np.array(ranges).T
    failures = []

    def gaps(place: Floats) -> Floats:
        try:
            return training.gaps(training.simulated(solve(low + place * (high - low))))
        except SettingsError as error:
            failures.append(error)
            return np.full(len(training.errors), _NO_EQUILIBRIUM)

    def loss(place: Floats) -> float:
        return float(np.square(gaps(place)).sum())

    # The given values may have no equilibrium once growth and rates are the sample's.
    places = [np.clip((np.array(start) - low) / (high - low), 0.01, 0.99)]
    places.extend(qmc.Halton(len(low), scramble=False).random(_STARTS + 1)[1:])
    place = min(places, key=loss)
    if len(failures) == len(places):
        raise SettingsError(f"No economy that was tried fits the training data. {failures[0]}")
    failures.clear()
    fit: OptimizeResult = least_squares(
        gaps,
        place,
        bounds=(0, 1),
        diff_step=[1e-3] * len(low),
        ftol=1e-4,
        xtol=1e-4,
        max_nfev=_MOST_STEPS,
    )
    if failures:
        # Derivatives stall where equilibria cease to exist; a simplex can slide along that edge.
        options: Any = {"xatol": 1e-2, "fatol": 1e-2, "maxfev": 10 * _MOST_STEPS}
        bounds = [(0.0, 1.0)] * len(low)
        fit = minimize(loss, fit.x, method="Nelder-Mead", bounds=bounds, options=options)
    if not fit.success:
        raise SettingsError(f"Recalibration did not converge: {fit.message}")
    return np.asarray(low + fit.x * (high - low))

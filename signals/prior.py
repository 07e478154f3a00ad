"""What an investor believes about a predictive regression before seeing the data."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Protocol, runtime_checkable

from backtest import SettingsError
from backtest.extending import Calendar, Date, require, require_choice, require_count

TARGETS = ("log", "simple")


@runtime_checkable
class PriorSource(Protocol):
    """Anything that gives the prior for a run: a ``Prior``, an economy or a printed table."""

    def prior(self, predictors: str | Sequence[str], *, months: int, target: str) -> Prior: ...


@dataclass(frozen=True)
class Prior:
    """Prior means of the ``coefficients`` (intercept first) and the ``precision``, per period.

    The precision is 1 / residual variance, and ``source`` says where the numbers come from.
    ``calibrated_through`` is the last month of the data behind the numbers: earlier forecasts could
    not have been made with them. ``months``, ``target`` and ``predictors`` say which regression the
    numbers are for; those that are stated must match the run.

    >>> from backtest import Timing, datasets, run
    >>> from signals import BayesianRegression, Prior
    >>> from strategies import MeanVariance
    >>> signal = BayesianRegression("dfy", prior=Prior([0.002, 0.3], precision=400))
    >>> result = run(Timing(signal, MeanVariance()), datasets.sample(), start="2010-01")
    >>> print(f"{result.next.forecast:.2%}")
    0.51%
    """

    coefficients: Sequence[float]
    precision: float
    _: KW_ONLY
    calibrated_through: str | None = None
    source: str = ""
    months: int | None = None
    target: str | None = None
    predictors: str | Sequence[str] | None = None

    def __post_init__(self) -> None:
        try:
            coefficients, precision = tuple(map(float, self.coefficients)), float(self.precision)
        except (TypeError, ValueError):
            raise SettingsError(
                "A Prior takes a list of coefficients and one precision, as in "
                f"Prior([0.6, 0.2], 50), not {self.coefficients!r} and {self.precision!r}."
            ) from None
        require(
            len(coefficients) >= 2 and not isinstance(self.coefficients, str),
            "A Prior needs an intercept and then one slope for each predictor.",
        )
        require(all(map(math.isfinite, coefficients)), "A Prior's coefficients must be finite.")
        require(
            0 < precision < math.inf,
            f"A Prior's precision (1 / residual variance) must be positive, not {precision}.",
        )
        require_choice("target", self.target, (None, *TARGETS))
        if self.months is not None:
            require_count("months", self.months)
        vars(self).update(coefficients=coefficients, precision=precision)
        if self.predictors is not None:
            vars(self)["predictors"] = names = as_names(self.predictors)
            self._require_slopes(names)
        if self.calibrated_through is not None:
            vars(self)["calibrated_through"] = last_month(self.calibrated_through)

    def prior(self, predictors: str | Sequence[str], *, months: int, target: str) -> Prior:
        """This prior, once it is known to fit the regression described."""
        names = as_names(predictors)
        self._require_slopes(names)
        for setting, own, asked in (
            ("predictors", self.predictors, names),
            ("months", self.months, months),
            ("target", self.target, target),
        ):
            require(
                own is None or own == asked,
                f"The prior was made for {setting}={own!r}, but the run has {setting}={asked!r}. "
                "An economy gives a prior for any frequency and target.",
            )
        return self

    def _require_slopes(self, names: tuple[str, ...]) -> None:
        require(
            len(self.coefficients) == len(names) + 1,
            f"The prior has {len(self.coefficients)} coefficients, but the predictors "
            f"({', '.join(names)}) need {len(names) + 1}: an intercept and a slope each.",
        )


def as_names(predictors: str | Sequence[str]) -> tuple[str, ...]:
    return (predictors,) if isinstance(predictors, str) else tuple(map(str, predictors))


def last_month(date: Date) -> str:
    """The month in which ``date`` ends, as in "1967-12" for 1967."""
    monthly = Calendar(first_end=0, months=1, length=1)
    return str(monthly.period(monthly.last_row(date)))

"""The priors that Kruttli printed, for replicating his forecasts."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from backtest.extending import require
from signals.economies.economy import Economy
from signals.economies.habit import Habit
from signals.economies.long_run_risk import LongRunRisk
from signals.economies.prospect_theory import ProspectTheory
from signals.prior import Prior

_SOURCE = "Kruttli (2022), doi:10.1093/jjfinec/nbaa023, Table 1"


@dataclass(frozen=True)
class PrintedPriors:
    """One model's column of Table 1: log excess returns on dp, at three frequencies."""

    economy: Economy
    rows: tuple[tuple[int, float, float, float, float], ...] = field(repr=False)
    """Months, intercept, slope, 1 / residual variance, and R2 in percent."""

    def prior(
        self, predictors: str | Sequence[str] = "dp", *, months: int = 1, target: str = "log"
    ) -> Prior:
        intercept, slope, precision, _ = self._row(months)
        printed = Prior(
            (intercept, slope),
            precision,
            calibrated_through=self.economy.calibrated_through,
            source=f"{_SOURCE}, {type(self.economy).__name__}",
            months=months,
            target="log",
            predictors="dp",
        )
        return printed.prior(predictors, months=months, target=target)

    def r2(self, months: int) -> float:
        """The printed R2, as a decimal."""
        return self._row(months)[-1] / 100

    def _row(self, months: int) -> tuple[float, float, float, float]:
        rows = {row[0]: row[1:] for row in self.rows}
        require(
            months in rows,
            f"Priors were printed for periods of 1, 3 and 12 months, not {months}. "
            f"{self.economy!r} gives one for any frequency.",
        )
        return rows[months]


PRINTED_HABIT = PrintedPriors(
    Habit(),
    (
        (12, 0.635, 0.195, 50.231, 12.219),
        (3, 0.166, 0.051, 173.088, 3.244),
        (1, 0.057, 0.018, 507.683, 1.100),
    ),
)
PRINTED_LONG_RUN_RISK = PrintedPriors(
    LongRunRisk(),
    (
        (12, 0.073, 0.011, 36.917, 0.026),
        (3, 0.016, 0.002, 147.964, 0.007),
        (1, 0.007, 0.001, 441.194, 0.001),
    ),
)
PRINTED_PROSPECT_THEORY = PrintedPriors(
    ProspectTheory(),
    (
        (12, 0.869, 0.321, 18.733, 6.068),
        (3, 0.469, 0.220, 88.708, 2.787),
        (1, 0.270, 0.158, 394.022, 0.925),
    ),
)

"""A learning economy's own forecast of the premium, with the true mean estimated in real time."""

from __future__ import annotations

import math
from dataclasses import KW_ONLY, replace
from functools import lru_cache
from typing import Literal

import numpy as np
import pandas as pd

from backtest import History
from backtest.extending import (
    ForecastPath,
    HistoricalMean,
    PathSignal,
    frozen,
    pairs_needed,
    ready_part,
    require,
    require_choice,
    require_count,
)
from signals.economies.constant_premium import ConstantPremium
from signals.economies.learning import PERIODS, Learning
from signals.features.experience import ExperiencedGrowth


@frozen
class ObjectivePremium(PathSignal):
    """Forecasts ``premium + exposure * (true mean growth - believed mean growth)``.

    The belief is that of ``economy``'s investors, had they seen the real growth in ``column``, and
    the mean so far stands in for the true mean. The gain and the exposure are the economy's, so no
    slope is estimated. ``premium``, earned when the belief is right, is the "sample" mean of the
    excess return so far or the "model"'s. It waits for ``min_periods`` returns, by default five
    years. The model is after Nagel and Xu (2022).

    >>> from backtest import Timing, datasets, run
    >>> from signals import ObjectivePremium, real_growth
    >>> from strategies import MeanVariance
    >>> data = real_growth(datasets.sample(), dividends=None)
    >>> signal = ObjectivePremium("real_return")
    >>> result = run(Timing(signal, MeanVariance()), data, start="2010-01")
    >>> print(f"{result.next.forecast:.2%}")
    0.44%
    """

    column: str
    _: KW_ONLY
    economy: Learning = ConstantPremium()
    premium: Literal["sample", "model"] = "sample"
    min_periods: int | None = None

    def __post_init__(self) -> None:
        ExperiencedGrowth(self.column)
        require_choice("premium", self.premium, ("sample", "model"))
        if self.min_periods is not None:
            require_count("min_periods", self.min_periods, least=2)
        require(
            isinstance(self.economy, Learning) and self.economy.learning().fading,
            "economy must be one with fading memory, such as ConstantPremium() or FadingMemory(), "
            f"not {self.economy!r}. Investors who forget nothing believe the mean so far, which "
            "leaves no error to forecast from.",
        )

    def forecast_path(self, history: History, first: int) -> ForecastPath:
        require(
            len(history.assets) == 1, "it forecasts the market, but the data have several assets."
        )
        experience, truth, usual, level, exposure = history.state(
            self, lambda: self._terms(history)
        )
        sample_mean, variance = usual.moments(history, first, 0)
        # Row n is forecast from the close of row n - 1, and row 0 from nothing.
        belief, mean_growth = known = np.full((2, len(sample_mean)), np.nan)
        for filled, feature in zip(known, (experience, truth), strict=True):
            filled[first == 0 :] = feature.values(history)[max(first - 1, 0) :]
        mean = exposure * (mean_growth - belief)
        mean += sample_mean if self.premium == "sample" else 0 * sample_mean + level
        details = {"sample_mean": sample_mean, "belief": belief, "mean_growth": mean_growth}
        return ready_part(ForecastPath(first, mean, variance, None, details))

    def _terms(
        self, history: History
    ) -> tuple[ExperiencedGrowth, ExperiencedGrowth, HistoricalMean, float, float]:
        months = history.layout.calendar.months
        require_choice("The data's period in months", months, PERIODS)
        gain, level, exposure, leverage = _prices(self.economy, months)
        return (
            ExperiencedGrowth(self.column, gain=gain, min_periods=0),
            ExperiencedGrowth(self.column, min_periods=0),
            HistoricalMean(min_periods=pairs_needed(history, None, self.min_periods)),
            level,
            # Levered dividends magnify the consumption growth that investors learn about.
            exposure / leverage if self.column == "payout_growth" else exposure,
        )

    def cautions(self, first: pd.Period) -> list[str]:
        through = self.economy.calibrated_through
        if through is None or str(first.asfreq("M", "start")) > through:
            return []
        return [
            f"{self.economy!r} is illustrative, and draws on research up to {through}. No earlier "
            "investor could have taken the gain and the slope from it."
        ]


@lru_cache(maxsize=256)
def _prices(economy: Learning, months: int) -> tuple[float, float, float, float]:
    """Per period: the gain, the premium under a correct belief, the exposure and the leverage."""
    solution = replace(economy, period=months).learning()
    premia = solution.premia(solution.growth)
    level = math.exp(premia.bill_rate) * math.expm1(premia.objective)
    return solution.gain, level, float(premia.exposure), solution.leverage

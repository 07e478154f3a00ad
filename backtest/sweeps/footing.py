"""The equal footing of a sweep's variants: their first month, and the risk aversion that scores."""

from __future__ import annotations

from dataclasses import dataclass

from backtest.engine.line_up import LineUp
from backtest.engine.settings import scoring_risk_aversion
from backtest.progress import track
from backtest.sweeps.grid import Level
from backtest.sweeps.variants import Variants


@dataclass(frozen=True)
class Footing:
    """``firsts`` holds the first row for each combination of start, end, benchmark and rival."""

    firsts: tuple[int, ...]
    risk_aversion: float

    @classmethod
    def of(cls, variants: Variants) -> Footing:
        stretch, firsts = variants.grid.stretch(Level.SPAN), []
        for variant in range(0, variants.grid.size, stretch):
            line_up = LineUp(variants.data, variants.run_settings(variant))
            if line_up.span.asked is None:
                strategies = variants.representatives(range(variant, variant + stretch))
                firsts.append(line_up.first_common_row(track(strategies, "Finding common months")))
            else:
                firsts.append(line_up.span.first)
        strategies = variants.representatives(range(stretch))
        return cls(
            tuple(firsts), scoring_risk_aversion(strategies, variants.settings.risk_aversion)
        )

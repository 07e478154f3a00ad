"""The numbers of every signal under every rule."""

from __future__ import annotations

from dataclasses import dataclass

import pandas as pd

from backtest.errors import require_choice
from backtest.results.comparison import Comparison
from backtest.results.result import Result
from backtest.scores.table import SCORES


@dataclass(frozen=True, eq=False, repr=False)
class PairScores:
    """The gains have a row per pair, and a column per cost or per risk aversion."""

    comparison: Comparison
    gain_by_cost: pd.DataFrame
    gain_by_risk_aversion: pd.DataFrame

    def __getitem__(self, pair: tuple[str, str]) -> Result:
        return self.comparison[" + ".join(pair)]

    def summary(self) -> pd.DataFrame:
        """Every score, with a row per signal and rule."""
        return self.comparison.summary().set_axis(self.gain_by_cost.index)

    def table(self, score: str = "cer_gain") -> pd.DataFrame:
        """One score, with a row per signal and a column per rule."""
        require_choice("score", score, SCORES)
        signals, rules = (self.gain_by_cost.index.unique(level) for level in ("signal", "rule"))
        values = self.summary()[score].to_numpy().reshape(len(signals), len(rules))
        return pd.DataFrame(values, signals, rules)

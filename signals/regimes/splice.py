"""A different predictor in each state."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from backtest import History
from backtest.extending import Floats, Ints, frozen, lean_kernel, require
from signals.features.base import Aim, Features, LearnedFeature, Regressors, as_features, one_column
from signals.regimes.base import Regime, as_regime, regime_states
from signals.regimes.median import latest_states, states_between


@frozen
class Splice(LearnedFeature):
    """In each period, the feature that belongs to that period's state of ``regime``.

    That is the first of ``features`` in state 0, the second in state 1, and so on. Each is
    standardised on its values so far.

    One regression on it is Chu, He, Li and Tu's (2018) paradigm shift with a single slope.

    >>> from backtest import Timing, datasets, run
    >>> from signals import MedianCut, Momentum, Regression, Splice
    >>> from strategies import MeanVariance
    >>> signal = Regression(Splice(MedianCut("dfy"), ["tbl", Momentum()]))
    >>> result = run(Timing(signal, MeanVariance()), datasets.sample(), start="2017-01")
    >>> print(f"{result.next.forecast:.2%}")
    0.67%
    """

    regime: str | Regime
    features: Features

    def __post_init__(self) -> None:
        as_regime(self.regime)
        vars(self)["features"] = as_features(self.features)

    def learn(self, history: History, aim: Aim) -> Regressors:
        found = self._of(regime_states(self.regime, history)[None], history, aim, len(history))
        today = {"state": float(found.details["state"][0])}  # type: ignore[index]
        return found._replace(values=[found.values[0][0]], details=found.details | today)

    def between(self, history: History, aim: Aim, start: int, stop: int) -> Regressors:
        """Its column has a row for each origin from ``start``, if its parts keep their past."""
        return self._of(states_between(self.regime, history, start, stop), history, aim, start)

    def _of(self, states: Ints, history: History, aim: Aim, start: int) -> Regressors:
        parts = [one_column(feature, history, aim) for feature in as_features(self.features)]
        highest, today = states.max(initial=0), latest_states(states, start)
        require(highest < len(parts), f"no feature is given for state {highest}.")
        pasts = np.full(states.shape, np.nan)
        _fill(np.array([part.values[0] for part in parts]), states, start, pasts)
        state: Any = np.where(today >= 0, today, np.nan)
        details = Regressors.joined(parts).details | {"state": state}
        incomplete = bool(today[-1] >= 0 and parts[today[-1]].incomplete)
        return Regressors([type(self).__name__], [pasts], details, incomplete)


@lean_kernel
def _fill(columns: Floats, states: Ints, start: int, pasts: Floats) -> None:
    for state, values in enumerate(columns):
        count, mean, squares, taken = 0, 0.0, 0.0, 0
        for step in range(len(pasts)):
            for t in range(taken, start + step):
                if math.isfinite(values[t]):
                    count, gap = count + 1, values[t] - mean
                    mean += gap / count
                    squares += gap * (values[t] - mean)
            taken, scale = start + step, math.sqrt(count / squares) if squares else 1.0
            for t in range(taken):
                if states[step, t] == state:
                    pasts[step, t] = (values[t] - mean) * scale

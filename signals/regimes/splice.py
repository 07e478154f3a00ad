"""A different predictor in each state."""

from __future__ import annotations

import numpy as np

from backtest import History
from backtest.extending import frozen, require
from signals.features.base import Aim, Features, LearnedFeature, Regressors, as_features, one_column
from signals.regimes.base import Regime, as_regime, regime_states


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
        states = regime_states(self.regime, history)
        parts = [one_column(feature, history, aim) for feature in as_features(self.features)]
        highest = states.max(initial=0)
        require(highest < len(parts), f"no feature is given for state {highest}.")
        spliced, incomplete = np.full(len(history), np.nan), False
        for state, part in enumerate(parts):
            (values,), used = part.values, states == state
            known = values[np.isfinite(values)]
            if len(known):
                spliced[used] = (values[used] - known.mean()) / (known.std() or 1.0)
            incomplete |= part.incomplete and bool(used[-1:].any())
        today = float(states[-1]) if len(states) and states[-1] >= 0 else np.nan
        details = Regressors.joined(parts).details | {"state": today}
        return Regressors([type(self).__name__], [spliced], details, incomplete)

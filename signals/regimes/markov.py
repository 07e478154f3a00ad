"""High and low states of a hidden Markov chain, estimated in real time."""

from __future__ import annotations

import numpy as np

from backtest.extending import Floats, frozen
from signals.regimes.base import HighOrLow
from signals.regimes.markov_fit import fit_markov


@frozen
class MarkovRegime(HighOrLow):
    """1 where ``feature`` is more likely in the high state of a two-state chain, else 0.

    The model (see ``fit_markov``) is fitted again at every close. Today's label rests on the
    filtered probability, and earlier ones on probabilities smoothed up to today.
    """

    def is_high(self, values: Floats) -> Floats:
        return np.asarray(fit_markov(values).smoothed[:, 1] >= 0.5, dtype=float)

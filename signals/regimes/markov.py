"""High and low states of a hidden Markov chain, estimated in real time."""

from __future__ import annotations

import numpy as np

from backtest.extending import Floats, frozen
from signals.regimes.base import HighOrLow
from signals.regimes.markov_fit import chance_of_high


@frozen
class MarkovRegime(HighOrLow):
    """1 where ``feature`` is more likely in the high state of a two-state chain, else 0.

    The model (see ``fit_markov``) is fitted again at every close. Today's label rests on the
    filtered probability, and earlier ones on probabilities smoothed up to today. States are unknown
    until there are ``min_periods`` values, by default five years.

    >>> from backtest import datasets
    >>> from signals import MarkovRegime, real_time
    >>> values = real_time(MarkovRegime("dfy"), datasets.sample().between("2000-01", "2008-12"))
    >>> values["2007-09":"2008-03"].astype(int).tolist()
    [0, 0, 0, 1, 1, 1, 1]
    """

    def is_high(self, values: Floats) -> Floats:
        return np.asarray(chance_of_high(values) >= 0.5, dtype=float)

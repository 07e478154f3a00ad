"""A Markov-switching regression of the return itself."""

from __future__ import annotations

from dataclasses import KW_ONLY
from typing import ClassVar

import numpy as np

from backtest import DataError, History
from backtest.extending import Floats, frozen, require, require_choice
from signals.features.base import Features
from signals.model import MISSING, USED_MEAN, WAITING, Fits, FitSample, PredictiveModel
from signals.regimes.markov_fit import MarkovFit, fit_markov
from signals.regression.least_squares import least_squares

_ONE_STATE = 64
_ROWS_PER_COEFFICIENT = 5


@frozen
class MarkovRegression(PredictiveModel):
    """The return's intercept, slopes and variance follow a hidden two-state chain (Hamilton 1989).

    It is fitted again at every close. The forecast weights each state's regression by the
    probability of that state next period, from today's filtered probabilities, and its variance is
    the mixture's. Without ``features`` only the mean and variance switch, and with
    ``switching_variance=False`` the states share one variance.

    Details give the weighted coefficients, and each state's probability, mean and volatility. The
    calmer state is first, or with one variance that of the lower mean.

    ``window``, ``target`` and ``min_periods`` are those of ``Regression``. The ``horizon`` is one
    period, and it takes no ``regime``.

    >>> from backtest import Timing, datasets, run
    >>> from signals import MarkovRegression
    >>> from strategies import MeanVariance
    >>> signal = MarkovRegression("tbl", window=240)
    >>> result = run(Timing(signal, MeanVariance()), datasets.sample(), start="2018-06")
    >>> print(f"{result.next.forecast:.2%}")
    0.09%
    """

    features: Features = ()
    _: KW_ONLY
    switching_variance: bool = True

    needs_features: ClassVar[bool] = False

    def __post_init__(self) -> None:
        super().__post_init__()
        require_choice("switching_variance", self.switching_variance, (False, True))
        require(self.regime is None, "MarkovRegression finds its own states, so takes no regime.")
        require(self.horizon == 1, "MarkovRegression needs targets that do not overlap: horizon=1.")

    def reason(self, flags: int) -> str:
        own = "the two states cannot be estimated, so one regression is used"
        return "; ".join(filter(None, [own * bool(flags & _ONE_STATE), super().reason(flags)]))

    def fit(
        self, sample: FitSample, fits: Fits, names: list[str], history: History
    ) -> dict[str, Floats]:
        # Least squares decides when there are enough pairs, and is the fallback if the chain fails.
        least_squares(sample, fits, np.zeros(len(names)))
        by_state = np.full((3, 2, len(fits.mean)), np.nan)
        for step in np.flatnonzero(fits.flags & (WAITING | USED_MEAN) == 0).tolist():
            origin = sample.first + step
            model = self._model(sample.rows[max(origin - (self.window or origin), 0) : origin])
            if model is None or fits.flags[step] & MISSING:
                fits.flags[step] |= _ONE_STATE
                continue
            means = model.coefficients @ [1.0, *sample.rows[origin, :-1]]
            mean = fits.mean[step] = model.ahead @ means
            fits.variance[step] = model.ahead @ (model.variances + (means - mean) ** 2)
            fits.coefficients[step] = model.ahead @ model.coefficients
            order = np.argsort(model.variances, kind="stable")
            by_state[..., step] = np.array([model.ahead, means, np.sqrt(model.variances)])[:, order]
        return {
            f"state {state} {what}": by_state[i, state]
            for state in range(2)
            for i, what in enumerate(("probability", "mean", "volatility"))
        }

    def _model(self, rows: Floats) -> MarkovFit | None:
        complete = np.isfinite(rows).all(axis=1)
        rows = rows[complete.argmax() :]
        try:
            return fit_markov(
                rows[:, -1],
                rows[:, :-1],
                switching_variance=self.switching_variance,
                least_size=_ROWS_PER_COEFFICIENT * rows.shape[1],
            )
        except DataError:
            return None

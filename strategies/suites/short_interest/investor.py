"""The authors' investor, who trades once a horizon and leaves the position alone in between."""

from __future__ import annotations

import numpy as np
import pandas as pd

import backtest
from backtest import Dataset, Timing
from signals import Feature, Regression
from strategies import MeanVariance
from strategies.suites.short_interest.inputs import START

RISK_AVERSION, BOUNDS, VARIANCE_MONTHS = 3.0, (-0.5, 1.5), 120


def held_returns(data: Dataset, predictor: str | Feature, horizon: int) -> pd.DataFrame:
    """What the "predictor", the "rival" and the "bill" earn in each stretch of ``horizon``."""
    strategy = Timing(Regression(predictor, horizon=horizon), MeanVariance())
    result = backtest.run(strategy, data, start=START)
    market, bill = (
        (1 + one).rolling(horizon).apply(np.prod, raw=True) - 1
        for one in (data.returns, data.risk_free)
    )
    variance = (market - bill).rolling(VARIANCE_MONTHS).var().shift()
    forecasts = pd.DataFrame({"predictor": result.forecasts, "rival": result.rival_forecasts})
    weights = forecasts.div(RISK_AVERSION * variance, axis=0).clip(*BOUNDS).assign(bill=0.0)
    earned = weights.mul(result.outcomes, axis=0).add(bill.shift(1 - horizon), axis=0)
    return pd.DataFrame(earned.loc[result.index[::horizon]].dropna())


def cer_gain(returns: pd.DataFrame, horizon: int) -> float:
    cer = 12 / horizon * (returns.mean() - RISK_AVERSION / 2 * returns.var())
    return float(cer["predictor"] - cer["rival"])

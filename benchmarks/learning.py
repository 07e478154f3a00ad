"""The laboratory, and experienced growth beside pandas and statsmodels."""

import numpy as np
import statsmodels.api as sm

import backtest
from backtest import Timing
from benchmarks.harness import alone, market, race
from signals import ExperiencedGrowth, Regression
from signals.economies import FadingMemory
from strategies import MeanVariance
from strategies.laboratory import laboratory

GAIN, TRAINING = 0.006, 240


def rows():
    feature = ExperiencedGrowth("payout_growth", gain=GAIN, start="flat", min_periods=60)
    strategy = Timing(Regression(feature), MeanVariance())
    yield alone(
        "1,000 simulated 90-year backtests, each beside the all-knowing investor's",
        lambda: laboratory(strategy, FadingMemory(), samples=1_000).summary(),
        limit=5.0,
    )

    data = market()
    growth, excess = data.predictors["x1"], (data.returns - data.risk_free).to_numpy()
    timing = Timing(Regression(ExperiencedGrowth("x1", gain=GAIN, start="first")), MeanVariance())
    start = data.returns.index[TRAINING]

    def with_statsmodels():
        x = sm.add_constant(growth.ewm(alpha=GAIN, adjust=False).mean().to_numpy()[:-1])
        fits = sm.RecursiveLS(excess[1:], x).fit().recursive_coefficients.filtered.T
        return np.sum(fits[:-1] * x[1:], axis=1)[TRAINING - 2 :]

    yield race(
        "Recursive forecasts from experienced growth",
        lambda: backtest.run(timing, data, start=start).forecasts,
        "pandas + statsmodels RecursiveLS",
        with_statsmodels,
        target=2,
    )

"""What ``backtest demo`` shows: a line-up, and a leak that is caught."""

import backtest
from backtest import Comparison, Section, Timing, datasets
from backtest.extending import verdict
from signals import PLS, Combination, HistoricalMean, MedianCut, Momentum, Regression
from strategies import BuyAndHold, MeanVariance, MertonTiming
from strategies.suites.shared import timed

_START, _COST = "1965-01", 0.001


def demo() -> Comparison:
    """What the offline sample can offer, from 1965, at a one-way cost of 10 basis points."""
    # Bayesian and Markov models would double the time that a first run spends compiling.
    momentum = Momentum(months=12)
    regressions = {
        "Bill rate": Regression("tbl"),
        "Credit spread": Regression("dfy"),
        "Inflation": Regression("infl"),
        "Momentum": Regression(momentum),
    }
    signals = {
        "Historical mean": HistoricalMean(),
        **regressions,
        "Combination": Combination(regressions.values()),
        "PLS index": Regression(PLS(["tbl", "dfy", "infl", momentum])),
        "Momentum, by credit regime": Regression(momentum, regime=MedianCut("dfy")),
    }
    line_up = {
        "Buy and hold": BuyAndHold(),
        **timed(signals),
        "Bill rate, in or out": Timing(regressions["Bill rate"], MertonTiming()),
    }
    return backtest.compare(line_up, datasets.sample(), start=_START, cost=_COST)


def leak() -> Section:
    sample = datasets.sample()
    smooth = sample.returns.rolling(3, center=True).mean().rename("smooth")
    strategy = Timing(Regression("smooth"), MeanVariance())
    result = backtest.run(strategy, sample.join(smooth, lags=0), start=_START, cost=_COST)
    sharpe = result.summary()["sharpe"]
    planted = (
        "One more predictor has a mistake planted in it. It is a three-month mean of returns that "
        f"is centred, so it holds next month's. Its Sharpe ratio is {sharpe:.2f}, and this is its "
        "report:"
    )
    return Section("A leak, caught", [planted, *verdict(result)])

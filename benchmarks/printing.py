"""What printing a result adds to running it: the leak screen, the verdict and the table."""

import backtest
from backtest import Timing
from benchmarks.harness import Row, market, peak_megabytes, seconds
from signals import Regression
from strategies import MeanVariance

RUNS = 30


def after_the_run(workload, strategy, data, work, limit):
    """A result keeps what it has worked out, so each timing needs a new one."""
    results = [backtest.run(strategy, data) for _ in range(RUNS + 2)]
    for result in results:
        result.summary()
    work(results.pop())
    memory = peak_megabytes(lambda: work(results.pop()))
    fastest = min(seconds(lambda: work(results.pop()), budget=0) for _ in range(RUNS))
    return Row(workload, fastest, memory, limit=limit)


def rows():
    for predictors, assets in ((1, 1), (14, 1), (3, 10)):
        data = market(assets=assets, predictors=predictors)
        strategy = Timing(Regression(list(data.lags)), MeanVariance())
        size = f"predictors {predictors}, assets {assets}"
        yield after_the_run(f"Leak screen, {size}", strategy, data, lambda r: r.suspects, 0.01)
        yield after_the_run(f"Printing a result, {size}", strategy, data, str, 0.02)

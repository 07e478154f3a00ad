"""Every built-in at the usual size, and how many times longer it takes at ten times that size.

Run it with ``python -m benchmarks.scale [NAME ...]``. It exits non-zero if ten times the months
take over twelve times as long, for any built-in that does not refit on its whole past.
"""

import itertools
import sys
import time
from functools import partial

import numpy as np
import pandas as pd

import backtest
from backtest import Allocation, Signal, Timing, Variance
from benchmarks.harness import duration, market, peak_megabytes
from signals import MPP, HistoricalMean
from strategies import MeanVariance
from tests.support.built_ins import built_ins, example, required_settings, with_usual_columns

MONTHS, PREDICTORS, ASSETS = 600, 4, 3
LIMIT = 12
WHOLE_PAST = {
    "Detrended", "GARCHVariance", "MarkovRegime", "MarkovRegression", "MedianCut", "Orthogonal",
    "ScikitLearn", "Splice",
}  # fmt: skip
ONE_ASSET = {"FixedCoefficient", "ObjectivePremium", "SumOfParts"}
# A built-in that takes over SLOW seconds is compared on the last fiftieth of each run, except where
# the limit applies.
SLOW, LAST_PART = 0.1, 50
BUDGET, MOST_RUNS = 0.3, 5
SEEDS = itertools.count()


def prepared(cls, months=MONTHS, predictors=PREDICTORS, assets=None, *, part=False):
    """A run with its summary, on new data, so that no fit is remembered."""
    data = market(months, assets or (ASSETS if cls is MPP else 1), predictors, next(SEEDS))
    state = pd.DataFrame({"state": np.arange(months) // 17 % 2}, data.returns.index)
    data = with_usual_columns(data).join(state, lags=0)
    strategy = example(cls, [f"x{i + 1}" for i in range(predictors)], data.assets)
    if isinstance(strategy, Signal):
        strategy = Timing(strategy, MeanVariance())
    elif isinstance(strategy, Allocation):
        strategy = Timing(HistoricalMean(window=60), strategy)
    elif isinstance(strategy, Variance):
        strategy = Timing(HistoricalMean(window=60), MeanVariance(), strategy)
    start = data.calendar.period(months - months // LAST_PART) if part else None
    return lambda: backtest.run(strategy, data, start=start, cost=0.001).summary()


def timed(cls, **size):
    """The least CPU time of a few runs."""
    times = []
    while sum(times) < BUDGET and len(times) < MOST_RUNS:
        run, began = prepared(cls, **size), time.process_time()
        run()
        times.append(time.process_time() - began)
    return min(times)


def row(cls):
    """The cells of a built-in's row. Only a limit that is missed ends in "NO"."""
    prepared(cls, part=True)()
    usual, limited = timed(cls), cls.__name__ not in WHOLE_PAST
    part = usual > SLOW
    quick, mark = partial(timed, cls, part=part), "*" * part
    base = quick() if part else usual
    if limited:
        months = timed(cls, months=10 * MONTHS) / usual
        if months > LIMIT:
            # One run may have been disturbed.
            months = timed(cls, months=10 * MONTHS) / timed(cls)
    else:
        months = quick(months=10 * MONTHS) / base
    predictors = ""
    if "features" in required_settings(cls):
        predictors = f"{quick(predictors=10 * PREDICTORS) / base:.1f}x{mark}"
    assets = ""
    if cls.__name__ not in ONE_ASSET:
        prepared(cls, assets=ASSETS, part=True)()
        assets = f"{quick(assets=10 * ASSETS) / quick(assets=ASSETS):.1f}x{mark}"
    return [
        cls.__name__,
        duration(usual),
        f"{peak_megabytes(prepared(cls)):.1f}",
        predictors,
        assets,
        f"{months:.1f}x{'' if limited else mark}",
        ("yes" if months <= LIMIT else "NO") if limited else "refits on its whole past",
    ]


def main():
    known = {cls.__name__: cls for cls in built_ins()}
    if unknown := [name for name in sys.argv[1:] if name not in known]:
        sys.exit(f"No built-in is named {', '.join(unknown)}. There are {', '.join(known)}.")
    print("| Built-in | Usual size | Peak MB | Predictors x10 | Assets x10 | Months x10 | Met |")
    print("|:--|--:|--:|--:|--:|--:|:--|")
    missed = 0
    for name in sys.argv[1:] or known:
        cells = row(known[name])
        print("|", " | ".join(cells), "|", flush=True)
        missed += cells[-1] == "NO"
    print("\n* Timed on the last fiftieth of each run.")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())

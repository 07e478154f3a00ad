"""What a user waits for in a new process: imports, compiling, commands and reports."""

import sys
import tempfile
from pathlib import Path

from benchmarks.harness import MONTHS, Row, command, market, process

IMPORT = """
from backtest import Timing, run
from signals import Regression
from strategies import MeanVariance
"""
MADE_UP = """
import numpy as np, pandas as pd
random = np.random.default_rng(0)
months = pd.date_range("1926", periods=1128, freq="MS")
returns = pd.Series(random.normal(0.007, 0.04, 1128), months)
"""
FIRST_RUN = f"""{IMPORT}{MADE_UP}
from backtest import Dataset
run(Timing(Regression("excess"), MeanVariance()), Dataset(returns, 0.003)).summary()
"""
PEER_FIRST_RUN = f"""{MADE_UP}
import vectorbt
prices, weights = (1 + returns).cumprod(), random.uniform(size=1128)
book = vectorbt.Portfolio.from_orders(prices, weights, size_type="targetpercent", freq="30D")
book.final_value(), book.sharpe_ratio(), book.max_drawdown()
"""
TREND = """
import backtest
class Trend(backtest.Strategy):
    months = 12
    def weights(self, history):
        return float(history.excess[-self.months :].sum() > 0)
"""


def in_turns(ours, peer, repeat, **settings):
    """The fastest run of each program. They alternate, since a machine's speed drifts."""
    runs = [process([sys.executable, "-c", code], **settings) for code in (ours, peer) * repeat]
    return min(runs[::2]), min(runs[1::2])


def rows():
    ours, peer = in_turns(IMPORT, "import vectorbt", 5)
    yield Row("Import all that a run needs", *ours, "vectorbt", peer.seconds, 3)
    ours, peer = in_turns(FIRST_RUN, PEER_FIRST_RUN, 2, cold=True)
    yield Row("First run with an empty JIT cache", *ours, "vectorbt", peer.seconds, 1.5)
    ours, peer = in_turns(FIRST_RUN, PEER_FIRST_RUN, 3)
    yield Row("First run in a new process, once compiled", *ours, "vectorbt", peer.seconds, 2)
    yield Row("`backtest --help`", *command("--help", repeat=3))
    yield Row("`backtest demo`, empty JIT cache", *command("demo", cold=True))
    yield Row("`backtest demo`", *command("demo", repeat=3))
    yield from commands()


def commands():
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "trend.py").write_text(TREND)
        for months, predictors in ((MONTHS, 14), (10 * MONTHS, 140)):
            data = market(months, predictors=predictors)
            table = data.predictors.assign(ret=data.returns, rf=data.risk_free)
            table.to_csv(f"{folder}/data.csv")
            for line in (
                "run trend.py",
                "run --signal Regression(x1) --out report.html",
                "compare trend.py BuyAndHold --signal Regression(x1) --out report.html",
                "grid --signal Regression(x1) --signal Regression(x2) --out report.html",
                "sweep trend.py --vary months=1:24",
                "audit trend.py",
            ):
                timing = command(*line.split(), "--data", "data.csv", folder=folder, repeat=2)
                yield Row(f"`backtest {line}`, {months:,} by {predictors}", *timing)

"""``backtest paper`` on every usable column of Goyal and Welch's workbook, to a folder."""

import os

from benchmarks.harness import Row, command


def rows():
    line = "paper --column tbl --column dfy --out paper"
    yield Row("`backtest paper`, two predictors", *command(*line.split(), repeat=2))
    if os.environ.get("BACKTEST_DATA"):
        line = "paper --data goyal-welch --out paper"
        yield Row(
            "`backtest paper --data goyal-welch`", *command(*line.split(), repeat=1), limit=90
        )

"""Backtests on vintages: a recursive trend, and an index of a panel the size of FRED-MD."""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import statsmodels.api as sm

import backtest
from backtest import Timing, datasets
from benchmarks.harness import Row, market, process, race
from signals import Detrended, Regression
from strategies import MeanVariance

MONTHS, FORECASTS = 935, 720
RELEASES, SERIES, PANEL_MONTHS = 300, 128, 790
MOST_MEGABYTES = 1_000
ON_THE_PANEL = """
import sys, backtest, signals, strategies
from benchmarks.harness import market
panel = backtest.datasets.vintages(sys.argv[1])
index = signals.Regression(signals.PLS(panel.names))
data = market({months}).join(panel)
strategy = backtest.Timing(index, strategies.MeanVariance())
result = backtest.run(strategy, data)
assert len(result.forecasts) == {releases} - 1 and result.summary()["r2_oos"] < 1
"""


def matrix(months):
    """A level with a column for each vintage, as the Philadelphia Fed lays it out."""
    random = np.random.default_rng(0)
    truth = 100 * np.exp(random.normal(0.002, 0.01, len(months)).cumsum())
    columns = {
        months[row]: pd.Series(truth[:row] * random.lognormal(0, 0.003, row), months[:row])
        for row in range(len(months) - FORECASTS - 1, len(months))
    }
    return pd.DataFrame(columns).reindex(months).rename_axis(index="date", columns="vintage")


def by_hand(table, excess):
    forecasts = []
    for close in excess.index[-FORECASTS - 1 : -1]:
        logs = np.log(table[close].shift().loc[:close].dropna())
        time = np.arange(len(logs)) / len(logs)
        gap = sm.OLS(logs, sm.add_constant(np.column_stack([time, time**2]))).fit().resid
        known = sm.add_constant(gap.shift().dropna())
        constant, slope = sm.OLS(excess[known.index], known).fit().params
        forecasts.append(constant + slope * gap.iloc[-1])
    return forecasts


def write_releases(folder, months):
    """Files like FRED-MD's: every value is revised, and some series start late, enter or leave."""
    random = np.random.default_rng(0)
    truth = 100 * np.exp(random.normal(0.002, 0.01, (len(months), SERIES)).cumsum(axis=0))
    truth[:400, :10] = np.nan
    for number, row in enumerate(range(len(months) - RELEASES, len(months))):
        values = truth[:row] * random.lognormal(0, 0.001, (row, SERIES))
        values[-1, 10:20] = np.nan
        names = [f"S{i}" for i in range(SERIES - 2)] + [f"OLD{i}" for i in range(2)]
        names[-2:] = names[-2:] if number < RELEASES // 2 else ["NEW0", "NEW1"]
        frame = pd.DataFrame(values, months[:row].strftime("%m/01/%Y"), names).round(4)
        header = f"sasdate,{','.join(names)}\nTransform:{',5' * SERIES}\n"
        Path(folder, f"{months[row]}.csv").write_text(header + frame.to_csv(header=False))


def rows():
    data = market(MONTHS)
    table = matrix(data.calendar.index)
    joined = data.join(datasets.vintages(table.stack().dropna().to_frame("value"), "level"))
    strategy = Timing(Regression(Detrended("level", degree=2, log=True)), MeanVariance())
    yield race(
        f"{FORECASTS} forecasts on vintages, with a recursive trend",
        lambda: backtest.run(strategy, joined).forecasts,
        "a pandas and statsmodels loop",
        partial(by_hand, table, data.returns - data.risk_free),
        target=100,
    )
    with tempfile.TemporaryDirectory() as folder:
        write_releases(folder, market(PANEL_MONTHS).calendar.index)
        program = ON_THE_PANEL.format(months=PANEL_MONTHS, releases=RELEASES)
        root = str(Path(__file__).parents[1])
        seconds, megabytes = process([sys.executable, "-c", program, folder], folder=root)
    assert megabytes < MOST_MEGABYTES, f"{megabytes:.0f} MB"
    workload = f"Load {RELEASES} releases of {SERIES} series and run a PLS index"
    yield Row(workload, seconds, megabytes, limit=60)

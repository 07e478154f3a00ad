"""Opening files: a workbook laid out like Goyal and Welch's, a long table and wide ones."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from backtest import datasets
from benchmarks.harness import alone, assert_close, race

COLUMNS = ["Index", "D12", "E12", "b/m", "tbl", "AAA", "BAA", "lty", "ntis", "Rfree", "infl"]
COLUMNS += ["ltr", "corpr", "svar", "csp", "CRSP_SPvw", "CRSP_SPvwx"]
SLACK = 1.3


def write_workbook(path):
    """The three sheets of the 2018 release, with made-up values, so that nothing is downloaded."""
    random = np.random.default_rng(0)
    sheets = {"Monthly": ("M", "%Y%m"), "Quarterly": ("Q", "%Y%q"), "Annual": ("Y", "%Y")}
    with pd.ExcelWriter(path) as book:
        for title, (frequency, spelling) in sheets.items():
            periods = pd.period_range("1871-01", "2018-12", freq=frequency)
            values = random.uniform(0.001, 0.01, (len(periods), len(COLUMNS)))
            values[periods.year < 1926, 3:] = np.nan
            frame = pd.DataFrame(values, periods.strftime(spelling).astype(int), COLUMNS)
            frame.to_excel(book, sheet_name=title, na_rep="NaN", index_label="yyyymm")


def same_returns(ours, peer):
    assert_close(ours.returns, peer["CRSP_SPvw"].dropna())


def write_long(path, tickers=500, years=30):
    days = pd.bdate_range("1995-01-01", f"{1994 + years}-12-31", name="date")
    steps = np.random.default_rng(0).normal(0, 0.01, (len(days), tickers))
    closes = pd.DataFrame(100 * np.exp(steps.cumsum(axis=0)), days.strftime("%Y-%m-%d")).round(4)
    closes.columns = [f"T{number:03}" for number in range(tickers)]
    closes.melt(ignore_index=False, var_name="ticker", value_name="close").to_csv(path)


def pivoted(path):
    long = pd.read_csv(path, parse_dates=["date"])
    return long.pivot(index="date", columns="ticker", values="close")


def long_file(folder):
    write_long(path := Path(folder, "long.csv"))
    return race(
        "Read a long CSV of 500 tickers by 30 years of days as a Dataset",
        partial(datasets.read_dataset, path, kind="prices", daily=True, risk_free=0),
        "pandas.read_csv and pivot",
        partial(pivoted, path),
        target=0.5,
        agree=lambda ours, peer: assert_close(
            ours.returns, peer.resample("ME").last().pct_change()[1:]
        ),
    )


def rows():
    with tempfile.TemporaryDirectory() as folder:
        workbook = Path(folder, "predictors.xlsx")
        write_workbook(workbook)
        yield race(
            "Open a Goyal-Welch workbook as a Dataset",
            partial(datasets.goyal_welch, workbook),
            "pandas.read_excel",
            partial(pd.read_excel, workbook, "Monthly"),
            target=2,
            agree=same_returns,
        )
        yield long_file(folder)
        limit = None
        for days in (10_000, 100_000):
            values = np.random.default_rng(0).normal(0, 0.01, (days, 10)).round(6)
            path = Path(folder, f"{days}.csv")
            pd.DataFrame(values, pd.date_range("1700-01-01", periods=days)).add_prefix("x").to_csv(
                path
            )
            row = alone(
                f"Read a CSV of {days:,} days by 10",
                partial(datasets.read_table, path),
                limit=limit,
            )
            limit = 10 * SLACK * row.ours
            yield row

"""Opening files, beside pandas, which is told each file's layout and checks nothing."""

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
PRICES = {"kind": "prices", "daily": True, "risk_free": 0}
RELEASES = 30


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


def closes(tickers, years=30):
    days = pd.bdate_range("1995-01-01", f"{1994 + years}-12-31", name="date")
    steps = np.random.default_rng(0).normal(0, 0.01, (len(days), tickers))
    names = [f"T{number:03}" for number in range(tickers)]
    return pd.DataFrame(100 * np.exp(steps.cumsum(axis=0)), days, names).round(4)


def monthly_returns(prices):
    return prices.resample("ME").last().pct_change()[1:]


def same_months(ours, peer):
    assert_close(ours.returns, peer)


def long_file(folder):
    def by_hand():
        long = pd.read_csv(path, parse_dates=["date"])
        return monthly_returns(long.pivot(index="date", columns="ticker", values="close"))

    wide = closes(500).rename(index=lambda day: str(day.date()))
    wide.melt(ignore_index=False, var_name="ticker", value_name="close").to_csv(
        path := folder / "long.csv"
    )
    return race(
        "Read a long CSV of 500 tickers by 30 years of days as a Dataset",
        partial(datasets.read_dataset, path, **PRICES),
        "pandas.read_csv, pivot and resample",
        by_hand,
        target=1,
        agree=same_months,
    )


def ticker_files(folder):
    def by_hand():
        read = partial(pd.read_csv, index_col=0, parse_dates=True)
        tables = {file.stem: read(file) for file in sorted(funds.iterdir())}
        return monthly_returns(pd.concat(tables, axis=1).xs("Adj Close", axis=1, level=1))

    (funds := folder / "funds").mkdir()
    for ticker, close in closes(20).items():
        fields = dict.fromkeys(["Open", "High", "Low", "Close", "Adj Close", "Volume"], close)
        pd.DataFrame(fields).to_csv(funds / f"{ticker}.csv")
    return race(
        "Read a folder of 20 funds by 30 years of days as a Dataset",
        partial(datasets.read_dataset, funds, **PRICES),
        "pandas.read_csv, concat and resample",
        by_hand,
        target=0.3,
        agree=same_months,
    )


def daily_table(days):
    values = np.random.default_rng(0).normal(0, 0.01, (days, 10)).round(6)
    return pd.DataFrame(values, pd.date_range("1700-01-01", periods=days)).add_prefix("x")


def wide_files(folder):
    path, table = folder / "wide.csv", daily_table(100_000)
    ours = partial(datasets.read_table, path)
    read = partial(pd.read_csv, path, index_col=0, parse_dates=True)
    table[:10_000].to_csv(path)
    small = alone("Read a CSV of 10,000 days by 10", ours)
    yield small
    table.to_csv(path)
    large = race("Read a CSV of 100,000 days by 10", ours, "pandas.read_csv", read, target=0.5)
    assert large.ours < 10 * SLACK * small.ours
    yield large
    table.to_csv(path, sep=";", decimal=",", date_format="%d.%m.%Y")
    german = partial(read, sep=";", decimal=",", date_format="%d.%m.%Y")
    yield race("The same, with decimal commas", ours, "pandas.read_csv", german, target=0.5)
    table.map(lambda value: f"{value:.4%}").to_csv(path)
    yield race(
        "The same, with percent signs",
        ours,
        "pandas.read_csv and str.rstrip",
        lambda: read().apply(lambda column: column.str.rstrip("%").astype(float) / 100),
        target=0.5,
    )


def release_files(folder):
    def by_hand():
        read = partial(pd.read_csv, index_col=0, skiprows=[1], parse_dates=True)
        return [np.log(read(file, date_format="%m/%d/%Y")).diff() for file in files]

    (releases := folder / "releases").mkdir()
    months = pd.period_range("1959-01", periods=790, freq="M")
    levels = np.random.default_rng(0).uniform(90, 110, (len(months), 128)).round(4)
    panel = pd.DataFrame(levels, months.strftime("%m/01/%Y")).add_prefix("S")
    header, *lines = panel.to_csv(index_label="sasdate").splitlines(keepends=True)
    for row in range(len(months) - RELEASES, len(months)):
        text = f"{header}Transform:{',5' * 128}\n{''.join(lines[:row])}"
        (releases / f"{months[row]}.csv").write_text(text)
    files = sorted(releases.iterdir())
    return race(
        f"Read {RELEASES} releases of FRED-MD",
        partial(datasets.vintages, releases),
        "pandas.read_csv and a log difference",
        by_hand,
        target=0.25,
        agree=lambda ours, peer: assert_close(ours.series["S50"].final, peer[-1]["S50"]),
    )


def rows():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_workbook(workbook := folder / "predictors.xlsx")
        yield race(
            "Open a Goyal-Welch workbook as a Dataset",
            partial(datasets.goyal_welch, workbook),
            "pandas.read_excel",
            partial(pd.read_excel, workbook, "Monthly"),
            target=5,
            agree=same_returns,
        )
        yield long_file(folder)
        yield ticker_files(folder)
        yield from wide_files(folder)
        yield release_files(folder)

"""The publishers' files by name, and where each comes from."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from backtest.data.predictors import Predictors
from backtest.errors import DataError, require, unknown_name

_GOYAL = "https://sites.google.com/view/agoyal145"
_GOYAL_WORKBOOK = "https://docs.google.com/spreadsheets/d/{}/export?format=xlsx"
_FRENCH = "https://mba.tuck.dartmouth.edu/pages/faculty/ken.french"
_FRED_MD = "https://www.stlouisfed.org/research/economists/mccracken/fred-databases"
_FRED_MD_FILES = (
    "https://www.stlouisfed.org/-/media/project/frbstl/stlouisfed/research/fred-md/monthly"
)
# Older vintages are published in zip archives, not one by one.
_FIRST_SINGLE_VINTAGE = 2026
_PHILADELPHIA = "https://www.philadelphiafed.org (Real-Time Data Set for Macroeconomists)"
_PHILADELPHIA_FILES = (
    "https://www.philadelphiafed.org/-/media/FRBP/Assets/Surveys-And-Data/real-time-data"
    "/data-files/xlsx"
)
_WURGLER = "https://pages.stern.nyu.edu/~jwurgler"
_RAPACH = "the web pages of David Rapach or Guofu Zhou"
_TABLE_SUFFIX = r"\.(csv|tsv|xlsx|xls|zip|parquet)"


@dataclass(frozen=True)
class Source:
    """A published file. ``file`` is its usual name, and ``pattern`` matches other names' stems.

    Without a ``url`` it must be fetched by hand from ``page``. A download must have ``column``.
    A third party's source has ``describe``, which gives its table's lags and hindsight marks.
    ``corrected`` is the name of a file beside it that, if there is one, replaces it.
    """

    name: str
    about: str
    file: str
    page: str
    url: str = ""
    pattern: str = ""
    column: str = ""
    describe: Callable[[pd.DataFrame], Predictors] | None = None
    corrected: str = ""

    def is_named(self, file: str) -> bool:
        """Whether a file's name is this source's usual one, or fits its pattern."""
        stems = filter(None, [re.escape(Path(self.file).stem), self.pattern])
        return bool(re.fullmatch(f"({'|'.join(stems)}){_TABLE_SUFFIX}", file, re.IGNORECASE))


def french_source(name: str) -> Source:
    stem = re.sub(r"(_csv)?(\.zip|\.csv)?$", "", name, flags=re.IGNORECASE)
    file, page = f"{stem}_CSV.zip", f"{_FRENCH}/data_library.html"
    about = "Fama and French: " + stem.removeprefix("F-F_").replace("_", " ").lower()
    return Source(stem, about, file, page, f"{_FRENCH}/ftp/{file}", re.escape(stem))


def fred_source(name: str, about: str = "a series", pattern: str = "") -> Source:
    series = name.upper()
    page = f"https://fred.stlouisfed.org/series/{series}"
    url = f"https://fred.stlouisfed.org/graph/fredgraph.csv?id={series}"
    return Source(series, f"FRED: {about}", f"{series}.csv", page, url, pattern, series)


def _philadelphia_source(name: str, about: str, stem: str) -> Source:
    about, file = f"Philadelphia Fed: vintages of {about}", f"{stem}.xlsx"
    url = f"{_PHILADELPHIA_FILES}/{file}"
    return Source(f"philadelphia-{name}", about, file, _PHILADELPHIA, url, column="DATE")


def _goyal_welch_vintage(year: str) -> Source:
    about, pattern = f"Goyal and Welch: data to {year}", rf"(predictor)?data{year}([-_ ].*)?"
    return Source(f"goyal-welch-{year}", about, f"PredictorData{year}.xlsx", _GOYAL, "", pattern)


def _fred_md_vintage(month: str) -> Source:
    about, url = f"McCracken and Ng: the {month} vintage", f"{_FRED_MD_FILES}/{month}-md.csv"
    year, number = month.split("-")
    corrected = f"{year}-rev-{number}-md"
    pattern = rf"{month}|{corrected}|fred-md[-_]{year}m0?{int(number)}"
    file = f"{month}-md.csv"
    if int(year) < _FIRST_SINGLE_VINTAGE:
        page = f"the zip archive of historical vintages at {_FRED_MD}"
        return Source(f"fred-md-{month}", about, file, page, "", pattern, "INDPRO")
    source = Source(f"fred-md-{month}", about, file, _FRED_MD, url, pattern, "INDPRO")
    return replace(source, corrected=f"{corrected}.csv")


SOURCES = {
    source.name.casefold(): source
    for source in (
        Source(
            "goyal-welch",
            "Goyal, Welch and Zafirov: the market and its predictors, newest release",
            "GoyalWelch.xlsx",
            _GOYAL,
            _GOYAL_WORKBOOK.format("17mw_IpaiLFDrGnrPRQ2o1ugV5nJsZuD1"),
            r"predictordata.*|data20\d\d([-_ ].*)?",
            "d12",
        ),
        *map(_goyal_welch_vintage, ("2017", "2018", "2021", "2024")),
        Source(
            "neely-data",
            "Neely, Rapach, Tu and Zhou: predictors and volume",
            "Returns_econ_tech_data.xls",
            _RAPACH,
        ),
        Source(
            "neely-results",
            "Neely, Rapach, Tu and Zhou: results, and the six-proxy sentiment index",
            "Returns_econ_tech_results.xls",
            _RAPACH,
        ),
        Source(
            "international",
            "Rapach, Strauss and Zhou: eleven countries' excess returns, a sheet of their data",
            "equity_premium.csv",
            _RAPACH,
        ),
        Source(
            "international-early",
            "Rapach, Strauss and Zhou: the same without each month's last trading day",
            "equity_premium_exclude_last_day.csv",
            _RAPACH,
        ),
        Source(
            "sentiment",
            "Baker and Wurgler: investor sentiment, newest release",
            "SENTIMENT.xlsx",
            _WURGLER,
            f"{_WURGLER}/data/SENTIMENT.xlsx",
            column="SENT",
        ),
        Source(
            "sentiment-2016",
            "Baker and Wurgler: the release of March 2016",
            "Investor_Sentiment_Data_20160331_POST.xlsx",
            _WURGLER,
            pattern=r".*sentiment_data_2016.*",
        ),
        Source(
            "fred-md",
            "McCracken and Ng: monthly macroeconomic series, newest vintage",
            "current.csv",
            _FRED_MD,
            f"{_FRED_MD_FILES}/current.csv",
            r"\d{4}-(rev-)?\d\d-md|fred[-_]?md[-_\d]*",
            "INDPRO",
        ),
        _fred_md_vintage("2019-09"),
        Source(
            "fred-md-appendix",
            "McCracken and Ng: descriptions of the series",
            "FRED-MD_updated_appendix.csv",
            _FRED_MD,
        ),
        Source(
            "short-interest",
            "Rapach, Ringgenberg and Zhou: short interest and the classic predictors",
            "Returns_short_interest_data.xlsx",
            _RAPACH,
        ),
        Source(
            "shiller",
            "Shiller: prices, earnings and CAPE",
            "ie_data.xls",
            "https://shillerdata.com",
        ),
        Source(
            "anomalies",
            "Novy-Marx and Velikov: 32 long-short strategies",
            "Simple_Strategies_Returns.xlsx",
            "Robert Novy-Marx's data library",
        ),
        Source(
            "dow",
            "MeasuringWorth: the Dow Jones average, daily",
            "DJA.csv",
            "https://www.measuringworth.com/datasets/DJA/",
            pattern="dja-orig",
        ),
        Source(
            "sp500",
            "Yahoo Finance: the S&P 500 index, daily",
            "SP500.csv",
            "https://finance.yahoo.com (^GSPC)",
            pattern=r"\^gspc",
        ),
        Source(
            "tactical-funds",
            "Yahoo Finance: funds' daily adjusted closes, a column for each ticker",
            "etf_adjusted_close_daily.csv",
            "https://finance.yahoo.com (Adj Close of SPY, EFA, IEF, VNQ, DBC and BIL, side by "
            "side after the date and headed by their tickers)",
        ),
        french_source("F-F_Research_Data_Factors"),
        french_source("F-F_Research_Data_Factors_daily"),
        french_source("F-F_Momentum_Factor"),
        french_source("Portfolios_Formed_on_ME"),
        *(french_source(f"{count}_Industry_Portfolios") for count in (10, 12, 49)),
        _philadelphia_source("production", "industrial production", "iptMvMd"),
        _philadelphia_source("payrolls", "nonfarm payrolls", "employMvMd"),
        _philadelphia_source("unemployment", "the unemployment rate", "rucQvMd"),
        _philadelphia_source("output", "real output", "ROUTPUTQvQd"),
        fred_source("USREC", "NBER recessions"),
        fred_source("GS10", "10-year Treasury yield"),
        fred_source("TB3MS", "3-month bill rate"),
        fred_source("A794RX0Q048SBEA", "real consumption per head, quarterly"),
        fred_source("DPCERA3M086SBEA", "real consumption, monthly"),
        fred_source("PCECCA", "real consumption, annual"),
        fred_source("POPTHM", "population, monthly"),
        fred_source("B230RC0A052NBEA", "population, annual", "population"),
    )
}
_BUILT_IN = frozenset({*SOURCES, "sample"})


def add_source(source: Source) -> None:
    """Let the readers and the command know a file by name. Adding it again replaces it."""
    require(isinstance(source, Source), f"add_source takes a Source, not {source!r}.")
    require(source.name.casefold() not in _BUILT_IN, f"There is already a source {source.name!r}.")
    SOURCES[source.name.casefold()] = source


def source_named(name: str) -> Source:
    """A listed source, a vintage of one, a file of French's library or a FRED series."""
    if name.casefold() in SOURCES:
        return SOURCES[name.casefold()]
    if vintage := re.fullmatch(r"goyal-welch-(\d{4})", name):
        return _goyal_welch_vintage(vintage[1])
    if vintage := re.fullmatch(r"fred-md-(\d{4}-\d\d)", name):
        return _fred_md_vintage(vintage[1])
    if re.fullmatch(r"[\w-]*(Portfolios|Factor|F-F_)[\w-]*(\.zip|\.csv|\.CSV)?", name):
        return french_source(name)
    if re.fullmatch(r"[A-Z][A-Z\d_]+", name):
        return fred_source(name)
    raise DataError(unknown_name("file or source", name, (s.name for s in SOURCES.values())))

"""No column that a publisher's reader lets a plugin read knows the next return."""

import pandas as pd
import pytest

import backtest
from backtest import Dataset, datasets
from tests.support.goyal_file import SHEETS

FRED = "USREC GS10 TB3MS A794RX0Q048SBEA PCECCA B230RC0A052NBEA DPCERA3M086SBEA POPTHM"
FRENCH = [
    "F-F_Research_Data_Factors",
    "F-F_Research_Data_Factors_daily",
    "F-F_Momentum_Factor",
    "Portfolios_Formed_on_ME",
    *(f"{count}_Industry_Portfolios" for count in (10, 12, 49)),
]
READERS = [
    *((datasets.fred, series, {}) for series in FRED.split()),
    *(
        (datasets.fred_md, vintage, {"transform": transform})
        for vintage in ("fred-md-2019-09", "fred-md")
        for transform in (True, False)
    ),
    *((datasets.sentiment, name, {}) for name in ("sentiment", "sentiment-2016", "neely-results")),
    (datasets.shiller, "shiller", {}),
    *((datasets.french, name, {}) for name in FRENCH),
    *((datasets.anomalies, "anomalies", {"table": table}) for table in ("gross", "net")),
]


def suspects(data):
    found = backtest.screen(data)
    assert set(data.lags) - set(data.hindsight) <= set(found.index)
    assert found["limit"].notna().any()
    return list(found.index[found["suspect"]])


@pytest.fixture(scope="module")
def market(published_files):
    data = datasets.goyal_welch()
    return Dataset(data.returns, data.risk_free)


def test_the_sample():
    assert suspects(datasets.sample()) == []


@pytest.mark.parametrize("timing", ["published", "as_filed"])
@pytest.mark.parametrize(("source", "sheet"), SHEETS)
def test_goyal_and_welch(published_files, source, sheet, timing):
    assert suspects(datasets.goyal_welch(source, sheet, timing=timing)) == []


def test_csp_fails_without_its_lag(published_files):
    assert suspects(datasets.goyal_welch(lags={"csp": 0})) == ["csp"]


@pytest.mark.parametrize(
    ("read", "source", "settings"), READERS, ids=lambda one: getattr(one, "__name__", str(one))
)
def test_the_other_publishers(market, read, source, settings):
    series = read(source, **settings)
    assert suspects(market.join(series, 0 if isinstance(series, pd.DataFrame) else None)) == []


@pytest.mark.parametrize("source", ["dow", "sp500"])
def test_daily_prices_at_each_months_end(market, source):
    closes = datasets.daily_prices(source).resample("ME").last().rename("close")
    assert suspects(market.join(closes, 0)) == []

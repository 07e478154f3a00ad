"""The publishers' own files, against values read by pandas or known from elsewhere."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

from backtest import datasets
from backtest.datasets.reading.cells import open_sheets

pytestmark = pytest.mark.usefixtures("published_files")
CLASSIC = "dp dy ep de bm tms dfy dfr svar ntis tbl lty ltr infl".split()  # noqa: SIM905


@pytest.mark.parametrize(
    ("source", "last"),
    [*((f"goyal-welch-{year}", year) for year in (2017, 2018, 2021, 2024)), ("neely-data", 2011)],
)
def test_every_vintage_earns_the_bill_that_french_reports(source, last):
    data = datasets.goyal_welch(source)
    assert str(data.calendar) == f"1926-01 to {last}-12"
    assert data.published()[CLASSIC].loc["1927":].notna().all(axis=None)
    bill = datasets.french("F-F_Research_Data_Factors")["RF"]
    assert data.risk_free["1980-04"] == pytest.approx(bill["1980-04"], abs=1e-4)


@pytest.mark.parametrize("source", ["goyal-welch-2017", "goyal-welch-2018", "goyal-welch-2024"])
@pytest.mark.parametrize(("frequency", "months"), [("quarterly", 3), ("annual", 12)])
def test_coarse_sheets_agree_with_aggregated_months(source, frequency, months):
    native = datasets.goyal_welch(source, frequency)
    built = datasets.goyal_welch(source).resample(months)
    assert native.calendar == built.calendar
    assert "cay" in native.hindsight
    assert_allclose(native.returns, built.returns, atol=1e-4)
    for name in ("dp", "svar", "ltr"):
        assert np.median(np.abs(native.predictors[name] - built.predictors[name])) < 1e-4


def test_values_are_those_that_pandas_reads():
    path = datasets.locate("goyal-welch-2018")
    expected = pd.read_excel(path, engine="calamine", index_col=0).astype(float)
    assert_allclose(datasets.read_table(path), expected, rtol=0)
    assert datasets.goyal_welch(path, bill="as_filed").risk_free["1980-04"] == pytest.approx(
        0.011, abs=5e-5
    )


def test_predictors_are_those_of_neely_and_co_authors():
    theirs = datasets.read_table(datasets.locate("neely-results"), sheet="Macroeconomic variables")
    ours = datasets.goyal_welch("neely-data", timing="as_filed").predictors.loc["1927":]
    assert_allclose(ours[["dp", "dy", "ep", "de"]], theirs.iloc[:, :4], atol=1e-12)


@pytest.mark.parametrize(
    ("name", "tables", "width", "last"),
    [
        ("F-F_Research_Data_Factors", 2, 4, "2024-12"),
        ("F-F_Research_Data_Factors_daily", 1, 4, "2024-12"),
        ("F-F_Momentum_Factor", 2, 1, "2024-12"),
        ("Portfolios_Formed_on_ME", 6, 19, "2020-04"),
        ("10_Industry_Portfolios", 8, 10, "2025-10"),
        ("12_Industry_Portfolios", 8, 12, "2021-04"),
        ("49_Industry_Portfolios", 8, 49, "2021-04"),
    ],
)
def test_french(name, tables, width, last):
    frame = datasets.french(name)
    assert (frame.shape[1], str(frame.index[-1])) == (width, last)
    assert -0.9 < frame.min().min() < -0.1
    assert datasets.french(name, table=tables - 1).shape[1] == width


@pytest.mark.parametrize(
    ("series", "first"),
    [
        ("USREC", "1854-12"),
        ("GS10", "1953-04"),
        ("TB3MS", "1934-01"),
        ("A794RX0Q048SBEA", "1947Q1"),
        ("PCECCA", "1929"),
        ("B230RC0A052NBEA", "1929"),
        ("DPCERA3M086SBEA", "1959-01"),
        ("POPTHM", "1959-01"),
    ],
)
def test_fred(series, first):
    values = datasets.fred(series).frame[series]
    assert str(values.index[0]) == first
    assert values.notna().all()


@pytest.mark.parametrize("source", ["fred-md-2019-09", "fred-md"])
def test_fred_md_groups_cover_every_series_as_the_appendix_does(source):
    panel = datasets.fred_md(source)
    assert sorted(name for group in panel.groups.values() for name in group) == sorted(panel.frame)
    appendix = pd.read_csv(datasets.locate("fred-md-appendix"), encoding="latin1", index_col="fred")
    numbers = [set(appendix["group"].reindex(names).dropna()) for names in panel.groups.values()]
    assert numbers == [{number} for number in (1, 2, 3, 4, 5, 6, 6, 7, 8)]


@pytest.mark.parametrize(
    ("source", "last"),
    [("sentiment", "2023-12"), ("sentiment-2016", "2015-09"), ("neely-results", "2010-12")],
)
def test_sentiment(source, last):
    series = datasets.sentiment(source)
    index = series.frame["sentiment_orth"].dropna()
    assert (str(index.index[0]), str(index.index[-1])) == ("1965-07", last)
    assert index.std() == pytest.approx(1, abs=0.02)
    assert "sentiment_orth" in series.hindsight


def test_shiller_prices_and_anomalies():
    frame = datasets.shiller().frame
    assert frame.index.equals(pd.period_range("1871-01", periods=len(frame), freq="M"))
    assert frame.loc["2018-12", "average_price"] == pytest.approx(2567.31, abs=0.005)
    assert datasets.daily_prices("dow")["1987-10-19"] == 1738.74
    assert datasets.daily_prices("sp500")["1987-10-19"] == pytest.approx(224.84)
    assert datasets.anomalies().shape == datasets.anomalies(table="net").shape == (606, 32)


@pytest.mark.parametrize(
    ("source", "sheet", "read"),
    [
        ("goyal-welch-2018", "Monthly", lambda path: datasets.goyal_welch(path).published()),
        ("F-F_Research_Data_Factors", "", datasets.french),
        ("GS10", "", lambda path: datasets.fred(path).frame),
        ("fred-md-2019-09", "", lambda path: datasets.fred_md(path).frame),
        ("sentiment-2016", "DATA", lambda path: datasets.sentiment(path).frame),
        ("shiller", "Data", lambda path: datasets.shiller(path).frame),
    ],
)
def test_a_copy_saved_in_another_locale_with_a_column_added(write, source, sheet, read):
    def respelled(cell):
        text = str(cell).removesuffix(".0").replace(";", " ").replace('"', "")
        return (
            text.replace(".", ",") if text.strip("-0123456789e ") == "." and text != "." else text
        )

    path = datasets.locate(source)
    rows = open_sheets(path)[sheet]().rows
    width = max(map(len, rows))
    lines = []
    for row in rows:
        cells = [*map(respelled, row), *[""] * (width - len(row))]
        is_header = cells[0] in ("yyyymm", "DATE", "sasdate", "yearmo", "Date") or "RF" in cells
        lines.append(";".join([*cells, "mine" if is_header else "0,5" * cells[0][:1].isdigit()]))
    copy, original = read(write("\r\n".join(lines), encoding="utf-8-sig")), read(path)
    assert copy.pop("mine").notna().all()
    assert_frame_equal(copy, original)

"""When Goyal and Welch's columns become known, on a made-up workbook with all three sheets."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

from backtest import DataError, SettingsError, datasets

MONTHS = pd.period_range("1950-01", "1955-12", freq="M")
RATIOS = ["dp", "dy", "ep", "de", "ygap"]


def monthly_sheet(last_payout=1.0):
    """Dividends and earnings lie on straight lines between quarter ends, as in the real file."""
    random = np.random.default_rng(0)

    def walk(level):
        return pd.Series(level * np.exp(random.normal(0, 0.03, len(MONTHS)).cumsum()), MONTHS)

    sheet = pd.DataFrame({"price": walk(100), "d12": walk(4), "e12": walk(8), "lty": walk(0.04)})
    sheet.loc["1954-03", ["d12", "e12"]] *= last_payout
    sheet.loc[MONTHS.month % 3 > 0, ["d12", "e12"]] = np.nan
    sheet = sheet.interpolate(limit_direction="both")
    return sheet.assign(
        ygap=np.log(sheet["e12"] / sheet["price"]) - np.log1p(sheet["lty"]),
        tbl=walk(0.02), infl=walk(0.003), csp=walk(0.001), vp=walk(9), ret=0.01, Rfree=0.001,
    )  # fmt: skip


def annual_sheet(months):
    years = months[MONTHS.month == 12].copy()
    years["infl"] = ((1 + months["infl"]).groupby(MONTHS.year).prod() - 1).to_numpy()
    return years.assign(eqis=np.arange(len(years)) / 10)


def rows(sheet, date):
    return [["date", *sheet], *([int(at.strftime(date)), *row] for at, row in sheet.iterrows())]


FILED = monthly_sheet()
YEARS = annual_sheet(FILED)


@pytest.fixture
def path(workbook):
    return workbook(Monthly=rows(FILED, "%Y%m"), Annual=rows(YEARS, "%Y"))


def test_ratios_are_built_from_late_payouts_and_todays_price(path):
    data = datasets.goyal_welch(path)
    dividends, earnings = FILED.loc["1953-04", "d12"], FILED.loc["1953-01", "e12"]
    price, before = FILED.loc["1953-07", "price"], FILED.loc["1953-06", "price"]
    expected = np.log([dividends / price, dividends / before, earnings / price])
    gap = np.log(earnings / price) - np.log1p(FILED.loc["1953-07", "lty"])
    seen = data.published().loc["1953-07"]
    assert_allclose(seen[RATIOS], [*expected, np.log(dividends / earnings), gap])
    assert_allclose(seen[["d12", "e12"]], [dividends, earnings])
    assert [data.lags[name] for name in (*RATIOS, "d12", "e12")] == [0, 0, 0, 0, 0, 3, 6]
    assert_allclose(data.predictors[["d12", "e12"]], FILED[["d12", "e12"]])
    assert not data.notes


def test_interpolated_values_do_not_give_away_the_quarters_end(path, workbook):
    other = workbook("other.xlsx", Monthly=rows(monthly_sheet(last_payout=2), "%Y%m"))

    def first_differences(**settings):
        one, two = (datasets.goyal_welch(file, **settings).published() for file in (path, other))
        return (one - two).abs().gt(1e-12).idxmax()[RATIOS].astype(str).tolist()

    assert first_differences() == ["1954-04", "1954-04", "1954-07", "1954-04", "1954-07"]
    assert first_differences(timing="as_filed") == ["1954-01"] * 5


def test_as_filed_removes_two_delays_and_says_so(path):
    default, filed = datasets.goyal_welch(path), datasets.goyal_welch(path, timing="as_filed")
    moved = [*RATIOS, "d12", "e12"]
    assert_frame_equal(
        filed.published().drop(columns=moved), default.published().drop(columns=moved)
    )
    assert_allclose(filed.published()["ep"], np.log(FILED["e12"] / FILED["price"]))
    assert_allclose(filed.published()["ygap"], FILED["ygap"])
    assert (filed.lags["csp"], filed.hindsight) == (1, ("vp",))
    assert set(filed.notes) == set(moved)
    assert all('timing="as_filed"' in text for text in (filed.source, *filed.notes.values()))


def test_a_named_lag_reaches_what_is_built_from_the_series(path):
    data = datasets.goyal_welch(path, lags={"E12": 3, "lty": 1})
    seen = data.published()
    assert_allclose(seen["ep"], np.log(FILED["e12"].shift(3) / FILED["price"]))
    assert_allclose(seen["tms"], FILED["lty"].shift() - FILED["tbl"])
    assert set(data.notes) == {"e12", "ep", "de", "ygap"}
    assert "shorter" in data.notes["ep"]


def test_one_lag_for_all_shortens_none(path):
    data = datasets.goyal_welch(path, lags=4)
    assert [data.lags[name] for name in ("dp", "price", "d12", "e12")] == [4, 4, 4, 6]
    assert_allclose(data.published()["dp"], datasets.goyal_welch(path).published()["dp"].shift(4))


def test_a_yield_gap_without_its_earnings_waits_for_them(workbook):
    path = workbook(Monthly=rows(FILED.drop(columns="e12"), "%Y%m"))
    assert datasets.goyal_welch(path).lags["ygap"] == 6


@pytest.mark.parametrize(
    ("settings", "error", "message"),
    [
        ({"timing": "real"}, SettingsError, "timing"),
        ({"lags": {"e21": 1}}, DataError, "e21"),
        ({"lags": {"e12": -1}}, SettingsError, "lag of 'e12'"),
        ({"lags": -1}, SettingsError, "lags"),
        ({"lags": "3"}, SettingsError, "lags takes months"),
    ],
)
def test_bad_settings_are_refused(path, settings, error, message):
    with pytest.raises(error, match=message):
        datasets.goyal_welch(path, **settings)


def test_an_annual_close_sees_the_latest_published_month(path):
    data = datasets.goyal_welch(path, "annual")
    seen, dividends = data.published().loc["1953"], FILED.loc["1953-09", "d12"]
    assert seen["dp"] == pytest.approx(np.log(dividends / FILED.loc["1953-12", "price"]))
    assert seen["dy"] == pytest.approx(np.log(dividends / FILED.loc["1952-12", "price"]))
    assert_allclose(seen[["e12", "csp"]], [FILED["e12"]["1953-06"], FILED["csp"]["1953-11"]])
    assert seen["infl"] == pytest.approx((1 + FILED["infl"]["1952-12":"1953-11"]).prod() - 1)
    assert_allclose(data.predictors[["d12", "infl"]], YEARS[["d12", "infl"]])
    assert seen["eqis"] == YEARS["eqis"]["1952-12"]
    assert list(data.notes) == ["eqis"]
    assert "lag of 2 months is in effect a delay of 12" in data.notes["eqis"]


@pytest.mark.parametrize("sheets", [{}, {"Monthly": rows(FILED * 1.1, "%Y%m")}])
def test_without_the_same_months_the_delay_in_effect_is_stated(workbook, sheets):
    data = datasets.goyal_welch(workbook(Annual=rows(YEARS, "%Y"), **sheets), "annual")
    assert_allclose(data.published()["dp"], np.log(YEARS["d12"].shift() / YEARS["price"]))
    assert "lag of 3 months is in effect a delay of 12" in data.notes["dp"]
    assert "lag of 1 month is" in data.notes["infl"]


@pytest.mark.parametrize("read", [datasets.goyal_welch, datasets.read_dataset])
def test_a_ratio_waits_for_a_series_that_is_published_later(path, read):
    data, lagged = read(path), read(path, lags={"e12": 9})
    expected = np.log(FILED["e12"].shift(9) / FILED["price"])
    assert_allclose(lagged.published()["ep"], expected)
    late = data.delay("e12", months=3)
    assert_allclose(late.published()["ep"], data.published()["ep"].shift(3))
    moved = [name for name, lag in late.lags.items() if lag != data.lags[name]]
    assert set(moved) == {"e12", "ep", "de", "ygap"}
    assert late.delay("e12", "ep", months=1).lags["ep"] == 4


def test_a_delay_finds_the_ratios_under_numbered_names(path, write):
    rows = "".join(f"{month},0.01,0.001,1,2\n" for month in MONTHS)
    data = datasets.read_dataset([write(f"date,ret,rf,ep,e12\n{rows}"), path], returns="ret")
    assert data.delay("e12", months=2).lags["ep_2"] == 0
    late = data.delay("e12_2", months=2).lags
    assert (late["ep"], late["ep_2"]) == (0, 2)

"""The timing of the publishers' own files."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import backtest
from backtest import Timing, datasets
from signals import Regression
from strategies import MeanVariance
from tests.support.goyal_file import SHEETS

pytestmark = pytest.mark.usefixtures("published_files")


@pytest.mark.parametrize("timing", ["published", "as_filed"])
def test_the_change_in_csp_forecasts_only_when_it_is_dated_early(timing):
    def r2(lags):
        data = datasets.goyal_welch("goyal-welch-2018", timing=timing, lags=lags)
        data = data.between(None, "2002-12").derive(change=lambda known: known["csp"].diff())
        result = backtest.run(Timing(Regression("change"), MeanVariance()), data, start="1957-06")
        return result.summary()["r2_oos"]

    assert r2({"csp": 0}) == pytest.approx(0.25, abs=0.005)
    assert r2(None) == pytest.approx(-0.001, abs=0.0005)


@pytest.mark.parametrize(
    ("sheet", "close", "months"),
    [
        ("monthly", "2009-01", (200901, 200810, 200807)),
        ("quarterly", "2008Q4", (200812, 200809, 200806)),
        ("annual", "2008", (200812, 200809, 200806)),
    ],
)
def test_ratios_use_no_value_interpolated_from_a_later_quarter(sheet, close, months):
    path = datasets.locate("goyal-welch-2024")
    filed = pd.read_excel(path, "Monthly", engine="calamine", index_col=0)
    earnings = filed["e12"]
    assert earnings[200901] == pytest.approx((2 * earnings[200812] + earnings[200903]) / 3, 1e-3)
    price, *late = (filed[n][m] for n, m in zip(("price", "d12", "e12"), months, strict=True))
    seen = datasets.goyal_welch(path, sheet).published().loc[close, ["dp", "ep"]]
    assert_allclose(seen, np.log(np.array(late) / price))


@pytest.mark.parametrize(("source", "sheet"), SHEETS)
def test_the_manual_describes_every_column_with_its_timing(source, sheet):
    page = (Path(__file__).parents[3] / "docs/goyal-welch.md").read_text("utf-8")
    listed = dict(re.findall(r"^\| `(\w+)` \| [^|]+ \|([^|]*)\|", page, re.MULTILINE))
    data = datasets.goyal_welch(source, sheet)
    for name, lag in data.lags.items():
        assert int(re.match(r"\d*", listed[name].strip())[0] or 0) == lag, name
        assert ("hindsight" in listed[name]) == (name in data.hindsight), name


def test_fred_md_lags_are_those_of_its_ragged_end():
    lags = datasets.fred_md("fred-md-2019-09").lags
    two = "CMRMTSPLx ACOGNO BUSINVx ISRATIOx NONREVSL CONSPI DTCOLNVHFNM DTCTHFNM HWI HWIURATIO"
    expected = dict.fromkeys(two.split(), 2) | {"S&P div yield": 3, "S&P PE ratio": 5}
    assert {name: lag for name, lag in lags.items() if lag != 1} == expected

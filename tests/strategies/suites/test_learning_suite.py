import numpy as np
import pandas as pd
import pytest

import backtest
from backtest import DataError
from tests.support.scripted import Holds
from tests.support.suites import run_keeping_results, suspects_in

SMALL = {"samples": 5, "years": 500, "draws": 20}


@pytest.fixture(scope="module")
def workbook(tmp_path_factory):
    """A file like Goyal and Welch's. Real dividends grow 0.2% a month until returns begin."""
    index, random = pd.period_range("1915-01", "1975-12", freq="M"), np.random.default_rng(0)
    later = index >= pd.Period("1926-01", "M")
    inflation = random.normal(0.002, 0.003, len(index))
    growth = 0.002 + later * random.normal(0, 0.01, len(index))
    returns = random.normal(0.008, 0.04, len(index))
    columns = {
        "yyyymm": index.strftime("%Y%m"),
        "Index": 20 * np.cumprod(1 + returns - 0.003),
        "D12": np.exp(growth.cumsum()) * np.cumprod(1 + inflation),
        "Rfree": 0.002,
        "infl": inflation,
        "CRSP_SPvw": np.where(later, returns, np.nan),
    }
    frame, folder = pd.DataFrame(columns), tmp_path_factory.mktemp("learning")
    frame.to_csv(folder / "long.csv", index=False)
    frame[later].to_csv(folder / "short.csv", index=False)
    survey = frame[["yyyymm"]].assign(expected=random.normal(0.05, 0.01, len(index)))
    survey.iloc[-100:].to_csv(folder / "survey.csv", index=False)
    return folder


def run(path, **options):
    return backtest.find_suite("learning").run(path, **SMALL, **options)


def test_it_runs_on_a_user_s_file_with_their_survey_and_strategy(workbook):
    report = run(
        workbook / "long.csv", survey=workbook / "survey.csv", entries={"mine": Holds(0.6)}
    )
    strategies = report.table("As strategies").frame
    assert strategies.loc["mine", "switches"] == 0
    by_gain = report.table("By gain").frame
    forecasts = report.table("Forecasts").frame
    assert by_gain.loc[("returns", 0.018), "r2_oos"] == forecasts.loc["returns", "r2_oos"]
    assert by_gain["r2_oos"].is_unique
    assert report.table("Your survey").frame.loc[("returns", "forecast errors"), "periods"] == 88
    forms = report.table("Closed forms beside simulation").frame
    expected = [-2.782, 0.02782, 0.9, -4.194, -1, -37]
    assert forms["closed form"].tolist() == pytest.approx(expected, rel=2e-4)
    assert (forms["difference"].abs() < 4 * forms["standard error"]).all()
    assert "start=0.002)" in report.html()
    assert any("illustrative" in caution for caution in report.cautions)


def test_without_earlier_years_investors_wait_for_experience(workbook):
    starts = run(workbook / "short.csv").table("By start").frame.loc["returns"]
    assert starts.iloc[0].equals(starts.loc["flat prior, after five years"])


def test_a_survey_file_needs_a_known_column(workbook):
    with pytest.raises(DataError, match="needs a column named expected"):
        run(workbook / "long.csv", survey=workbook / "short.csv")


def test_on_the_published_data_both_slopes_have_the_published_sign(published_files):
    report, results = run_keeping_results(backtest.find_suite("learning"), **SMALL)
    slopes = report.tables[0].frame["Coefficient"]
    assert len(slopes) == 2
    assert (slopes < 0).all()
    assert suspects_in(results) == []

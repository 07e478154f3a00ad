"""The expected values are read from the authors' own results workbook."""

import math

import numpy as np
import pandas as pd
import pytest

import backtest
from backtest import Timing, datasets
from signals import Regression
from strategies import ConstantWeights
from strategies.suites.technical_indicators import published, study, suite
from tests.support.goyal_file import write_goyal_file
from tests.support.suites import run_keeping_results, suspects_in

PARTS = "Sum of the parts"


@pytest.fixture(scope="module")
def outcome(published_files):
    return run_keeping_results(suite, entries={"mine": ConstantWeights(0.6)})


@pytest.fixture(scope="module")
def report(outcome):
    return outcome[0]


@pytest.fixture(scope="module")
def workbook(published_files):
    path = datasets.locate("neely-results")
    return pd.read_excel(path, "Out-of-sample results", header=None, index_col=0, engine="calamine")


@pytest.mark.parametrize(
    ("title", "columns"),
    [
        ("All months", list(range(1, 11))),
        ("Over the business cycle", [12, 13, 14, 15, 17, 18, 19, 20]),
    ],
)
def test_every_cell_of_the_table(report, workbook, title, columns):
    ours = report.table(title).frame.drop(index=PARTS).drop(columns="forecast_p", errors="ignore")
    assert len(ours) == 34
    np.testing.assert_allclose(ours, workbook.loc[ours.index, columns].astype(float), 0, 1e-7)
    assert "to four decimals" in report.answer[2]


def test_the_figures_quoted_are_the_workbooks(workbook):
    theirs = workbook.loc[list(published.FORECASTS), [2, 3, 7, 10]].astype(float)
    np.testing.assert_allclose(list(published.FORECASTS.values()), theirs, 0, 0.5e-4)


def test_the_other_figures(report, workbook):
    ours = report.table("Other figures").frame["ours"].to_numpy()
    exact = [
        *workbook.loc["Historical average", [1, 5, 7, 10, 8, 9]],
        workbook.loc["Constant 6% forecast", 1],
        workbook.loc["λ", 1].iloc[0],
        workbook.loc["max MSE-F", 1],
    ]
    np.testing.assert_allclose([*ours[:8], ours[-1]], exact, 0, 1e-7)
    corrected = ours[[8, 10]] * math.sqrt(551 / 552)
    np.testing.assert_allclose(corrected, workbook.loc["MHLN-statistic", 1].astype(float), 0, 1e-7)


def test_the_gap_in_the_sum_of_the_parts_is_as_explained(workbook):
    raw = datasets.goyal_welch(datasets.locate("neely-data"), timing="as_filed")
    data = study.prepared(raw, study.END)
    timing = study.line_up(data, "log")[PARTS]
    ours = backtest.run(timing, data, start=study.START)
    growth = backtest.run(timing, raw.between("1950-11"), start=study.START).details["growth"]
    theirs = growth + ours.details["dividends"] - np.expm1(ours.details["bill"])
    squared_error = 1e4 * ((ours.record.predictions.actual - theirs) ** 2).mean()
    assert squared_error == pytest.approx(workbook.loc[PARTS, 1], abs=1e-7)


def test_a_users_strategy_is_entered_at_the_papers_terms(report):
    table = report.table("As strategies")
    assert table.frame.index[-1] == "mine"
    assert "50 bp" in table.note


def test_other_data_are_used_and_not_claimed_to_match(tmp_path):
    other = suite.run(write_goyal_file(tmp_path), end="1975-12")
    assert "1975-12" in other.title
    assert "of the 8 technical" in other.answer[0]
    assert "no volume" in other.cautions[0]
    assert "four decimals" not in other.text()
    assert "not expected to match" in " ".join(other.text().split())


def test_the_real_time_figures_use_late_dividends(report):
    data = datasets.goyal_welch("neely-data").between(study.FIRST, study.END)
    timing = Timing(Regression("dp", target="log"), study.INVESTOR)
    expected = 100 * backtest.run(timing, data, start=study.START).summary()["r2_oos"]
    both = report.table("As filed and in real time").frame.xs(published.R2, level=1, axis=1)
    assert list(both.loc["DP"]) == pytest.approx([-0.023147, expected], abs=5e-7)
    assert "MA(1,12)" not in both.index


def test_the_line_up_has_no_suspect(outcome):
    assert suspects_in(outcome[1]) == []

import pytest

import backtest
from backtest import datasets
from backtest.suite import Request
from strategies import BuyAndHold
from strategies.suites.demo import demo
from strategies.suites.shared import other_months, suite_report
from tests.support.markets import simulated
from tests.support.scripted import Holds
from tests.support.suites import suspects_in


def test_a_report_opens_with_the_users_entry_and_ends_with_the_options():
    request = Request(entries={"mine": Holds(0.5)}, options={"cost": 0.01})
    comparison = request.compare({"hold": BuyAndHold()}, simulated(60), cost=0.01)
    report = suite_report(request, comparison, "Title", ["The answer."], [])
    lead = comparison["mine"].summary()["cer_vs_benchmark"]
    assert report.answer[1].startswith('Your entry "mine", taken alone: It ')
    assert f"by {abs(lead):.2%} a year" in report.answer[1]
    assert report.table("Settings").frame["value"]["Options of the suite"] == "cost=0.01"


def test_the_demo_has_no_suspect():
    assert suspects_in(demo().items()) == []


def test_other_months_than_the_papers_are_flagged():
    comparison = backtest.compare({"hold": BuyAndHold()}, simulated(60))
    assert other_months(comparison, str(comparison["hold"].record.market.calendar)) == []
    assert "are for 1980-01 to 2017-12" in other_months(comparison, "1980-01 to 2017-12")[0]


@pytest.mark.parametrize(
    ("name", "options", "missing"),
    [
        ("technical-indicators", {}, "Returns_econ_tech_data.xls"),
        ("model-priors", {"tables": 2}, "PredictorData2018.xlsx"),
    ],
)
def test_the_newest_file_stands_in_for_a_missing_vintage(
    published_files, tmp_path, monkeypatch, name, options, missing
):
    (tmp_path / "GoyalWelch.xlsx").write_bytes(datasets.locate("goyal-welch").read_bytes())
    monkeypatch.setenv("BACKTEST_DATA", str(tmp_path))
    monkeypatch.setenv("BACKTEST_CACHE", str(tmp_path / "cache"))
    report = backtest.find_suite(name).run(**options)
    assert report.cautions[0].startswith(f"{missing} was not found")
    assert "GoyalWelch.xlsx" in report.table("Settings").frame["value"]["Data"]

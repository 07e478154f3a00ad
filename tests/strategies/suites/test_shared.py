import numpy as np
import pytest

import backtest
from backtest import datasets
from backtest.extending import best_of, p_text
from backtest.suite import Request
from signals import Regression
from strategies import BuyAndHold
from strategies.suites.demo import demo
from strategies.suites.shared import (
    forecast_verdict,
    other_months,
    passing_forecasts,
    rival_scores,
    suite_report,
    timed,
)
from tests.support.markets import simulated
from tests.support.scripted import Calls, Holds
from tests.support.suites import suspects_in


def test_a_report_opens_with_the_users_entry_and_ends_with_the_options():
    request = Request(entries={"mine": Holds(0.5)}, options={"cost": 0.01})
    comparison = request.compare({"hold": BuyAndHold()}, simulated(60), cost=0.01)
    report = suite_report(request, comparison, "Title", ["The answer."], [])
    lead = comparison["mine"].summary()["cer_vs_benchmark"]
    assert report.answer[1].startswith('Your entry "mine": It ')
    assert f"by {abs(lead):.2%} a year" in report.answer[1]
    assert report.table("Settings").frame["value"]["Options of the suite"] == "cost=0.01"


def test_a_suspect_entry_is_reported_once_and_not_judged():
    data = simulated(240)
    rises = np.append(data.returns > data.risk_free, False)
    request = Request(entries={"oracle": Calls(lambda history: float(rises[len(history)]))})
    comparison = request.compare({"hold": BuyAndHold()}, data)
    report = suite_report(request, comparison, "Title", best_of(comparison), [])
    assert [line for line in report.answer if "oracle" in line] == [report.answer[0]]
    assert "looks leaked" in report.answer[0]


def test_sentences_on_forecasts_allow_for_every_run_but_suspects():
    data = datasets.sample()
    data = data.join(data.returns.shift(-1).to_frame("leak"), 0)
    signals = {name: Regression(name) for name in ("tbl", "dfy", "infl", "leak")}
    comparison = backtest.compare(timed(signals), data, start="1965-01")
    honest = {name: comparison[name] for name in ("tbl", "dfy", "infl")}
    found = backtest.adjusted_p_values(honest, "forecast").loc["tbl"]
    assert found["adjusted_p"] > found["p"]
    expected = f"{p_text(found['adjusted_p'])}, allowing for the 3 tried"
    assert expected in forecast_verdict(comparison, "tbl")
    assert "not judged" in forecast_verdict(comparison, "leak")
    assert "leak" not in passing_forecasts(comparison)
    assert rival_scores(comparison)["forecast_p"].isna().tolist() == [False, False, False, True]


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

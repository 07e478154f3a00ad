import pytest

import backtest
from backtest.suite import Request
from strategies import BuyAndHold
from strategies.suites.sentiment_regimes import suite
from strategies.suites.sentiment_regimes.inputs import SHIFT, SentimentInputs
from strategies.suites.shared import timed
from tests.support.suites import suspects_in


@pytest.fixture(scope="module")
def report(published_files):
    return suite.run(entries={"mine": BuyAndHold(0.5)}, start="2010-01", draws=0)


def test_the_published_regimes_and_the_trend_index_are_close_to_the_paper(report):
    assert report.table("The Markov model").frame.loc["High months"].tolist() == [123, 116, 7]
    high = report.table("The two indices, beside the paper").frame.loc["non-fundamental", "high"]
    assert high["t", "ours"] == pytest.approx(high["t", "published"], abs=0.3)


def test_leaks_are_labelled_and_change_the_result(report):
    leaks = report.table("With leaks").frame["fundamental", "all"]
    assert leaks.index.drop("Real time").str.startswith("LEAK").all()
    steps = ["LEAK: full-sample weights and regimes", "LEAK: also no publication lags"]
    assert leaks[["Real time", *steps, "LEAK: macro data unlagged"]].is_unique
    # The paper's index has both of those leaks.
    assert leaks[steps[1]] == pytest.approx(leaks["LEAK: all of these"])
    assert not report.table("In real time").frame.index.str.contains("LEAK").any()


def test_it_renders_and_enters_a_users_strategy(report):
    assert "mine" in report.table("Economic value").frame.index
    assert "Data substitutions" in report.html()


def test_the_main_forecast_passes_the_audit(published_files):
    inputs = SentimentInputs.of(Request(options=suite.options))
    assert inputs.data.released == ()
    backtest.audit(timed(inputs.design.line_up())[SHIFT], inputs.data, start="2010-07", cuts=2)


def test_the_line_up_has_no_suspect(published_files):
    inputs = SentimentInputs.of(Request(options=suite.options))
    results = backtest.compare(timed(inputs.design.line_up()), inputs.data, **inputs.settings)
    assert suspects_in(results.items()) == []

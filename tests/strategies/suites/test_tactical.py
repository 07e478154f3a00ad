import pytest

from backtest import DataError
from strategies import ConstantWeights
from strategies.suites.tactical import suite
from tests.support.days import daily_prices
from tests.support.suites import run_keeping_results, suspects_in


def test_the_trend_rule_ends_with_the_wealth_of_a_ledger_kept_by_day(published_files):
    report, results = run_keeping_results(suite, bill=0, start="2008-01", end="2024-12")
    growth = report.table("At the close and a day late").frame.loc["ten-month trend", "growth"]
    assert ((1 + growth) ** 17).tolist() == pytest.approx([1.950078, 1.726562], abs=1e-6)
    assert suspects_in(results) == []


def test_it_takes_other_funds_and_an_entry_against_equal_weights(tmp_path):
    prices = daily_prices()
    prices.to_csv(tmp_path / "mine.csv")
    report = suite.run(
        tmp_path / "mine.csv", entries={"only A": ConstantWeights({"A": 1})}, assets="A,B,C",
        bill=0, benchmark=None, top=1, days_late=2, start="2003-01",
    )  # fmt: skip
    growth = report.table("At the close and 2 days late").frame.loc["only A", "growth"]
    by_hand = (prices["A"]["2004-12-31"] / prices["A"]["2002-12-31"]) ** 0.5 - 1
    assert growth.tolist() == pytest.approx([by_hand, by_hand])
    assert "beat equal weights" in " ".join(report.answer)


def test_without_its_file_it_says_how_to_get_it(monkeypatch):
    monkeypatch.delenv("BACKTEST_DATA", raising=False)
    with pytest.raises(DataError, match=r"Adj Close of SPY.*etf_adjusted_close_daily\.csv"):
        suite.run()

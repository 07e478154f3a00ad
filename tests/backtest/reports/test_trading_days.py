import pytest

import backtest
from backtest.document.drawing import svgs
from backtest.engine import day_effects
from backtest.reports import many, trading_days
from signals import HistoricalMean
from strategies import EqualWeight, MertonTiming, TrendFollowing
from tests.support.days import daily_prices, read_days

TERMS = {"start": "2002-03", "end": "2004-06", "cost": 0.002}
LINE_UP = {"trend": TrendFollowing(), "equal": EqualWeight()}
GROWTH = "Growth a year, by day"


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return read_days(tmp_path_factory.mktemp("days"), daily_prices())


def growth(data, days_late):
    return backtest.run(TrendFollowing(), data, days_late=days_late, **TERMS).summary()["growth"]


@pytest.mark.parametrize(("late", "shown", "label"), [(0, 1, "1 day late"), (3, 3, "3 days late")])
def test_a_comparison_shows_the_close_a_delay_and_the_range(data, late, shown, label):
    report = backtest.compare(LINE_UP, data, days_late=late, **TERMS).to_report()
    frame = report.table(GROWTH).frame
    assert list(frame.index) == list(LINE_UP)
    each = [growth(data.closing(days_early=days), late) for days in range(21)]
    assert frame.loc["trend"].to_dict() == pytest.approx(
        {
            "At the close": growth(data, 0),
            label: growth(data, shown),
            "Lowest closing day": min(each),
            "Highest closing day": max(each),
        }
    )
    assert len(report.table("Worst month-end episode of each").frame) == 3


def test_a_late_run_is_set_beside_the_close(data, tmp_path):
    result = backtest.run(TrendFollowing(), data, days_late=1, **TERMS)
    report = backtest.load(result.save(tmp_path / "late.parquet")).to_report()
    rows = report.table("The day of the decision and of the trade").frame["growth"][:2]
    prompt, late = growth(data, 0), growth(data, 1)
    assert rows.to_dict() == pytest.approx(
        {"Traded at the close": prompt, "As run: 1 day late": late}
    )
    text = " ".join(report.text().split())
    assert f"from {prompt:.2%} a year to {late:.2%}" in text
    assert "Worst month-end episodes" in text and "under water, by month end" in text


def test_only_the_full_report_reruns_and_only_the_best_of_many(data, monkeypatch):
    reran = []
    monkeypatch.setattr(trading_days, "_MOST_RERUN", 1)
    monkeypatch.setattr("backtest.engine.line_up.day_effects", lambda *given: reran.append(1))
    comparison = backtest.compare(LINE_UP, data, **TERMS)
    assert str(comparison) and many.brief_report(comparison).text() and not reran
    assert comparison.to_report().tables
    assert len(reran) == 1
    monkeypatch.undo()
    monkeypatch.setattr(trading_days, "_MOST_RERUN", 1)
    table = backtest.compare(LINE_UP, data, **TERMS).to_report().table(GROWTH)
    assert list(table.frame.index) == [comparison.summary()["cer"].idxmax()]
    assert "1 of the 2" in table.note


def test_a_grid_is_rerun_on_other_days_only_for_the_table_that_shows_them(data, monkeypatch):
    asked, closing = [], day_effects.closing_early
    monkeypatch.setattr(day_effects, "closing_early", lambda *a: asked.append(a[1]) or closing(*a))
    grid = backtest.signals_by_rules([HistoricalMean()], [MertonTiming()], data, **TERMS)
    report = grid.to_report()
    assert trading_days.TITLE in " ".join(report.text().split())
    assert not asked
    assert len(report.table(GROWTH).frame) == 1
    assert sorted(asked) == list(range(21))


def test_the_chart_of_closing_days_fits_a_phone(data):
    chart = backtest.closing_days(TrendFollowing(), data, **TERMS).to_report().charts[0]
    assert svgs(chart.draw, chart.grid, chart.height)[1] is not None

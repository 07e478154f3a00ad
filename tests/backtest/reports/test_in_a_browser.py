import pandas as pd
import pytest

import backtest
from backtest import Chart, Report, Section, Table, Timing, datasets
from signals import Regression
from strategies import MeanVariance, MertonTiming
from strategies.suites.demo import demo
from tests.support.browser import CHROMIUM, chromium, faults
from tests.support.markets import simulated

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="needs chromium on the PATH")


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    result = backtest.run(Timing(Regression("dfy"), MeanVariance()), datasets.sample(), cost=0.002)
    many = backtest.run(Timing(Regression("x1"), MertonTiming()), simulated(assets=26))
    outcomes = {"result": result, "demo": demo(), "many": many}
    return [outcome.report(folder / f"{name}.html") for name, outcome in outcomes.items()]


@pytest.mark.parametrize("width", [1280, 375], ids=["desktop", "phone"])
def test_reports_fit_draw_and_ask_for_nothing(browser, pages, width):
    for page in pages:
        assert faults(browser, page, width) == []


def test_a_chart_too_wide_for_a_phone_scrolls_and_stays_readable(browser, tmp_path):
    chart = Chart("Three", lambda axes: [one.set_xticks([]) for one in axes], grid=(1, 3))
    page = Report("Title", [], [Section("", [chart])]).write(tmp_path / "wide.html")
    assert faults(browser, page, 375) == []


def test_in_print_folded_tables_are_open_and_wide_ones_fit(browser, tmp_path):
    table = Table("Wide", pd.DataFrame([[-0.12345] * 18]), default="+.2%", folded=True)
    path = Report("Title", [], [Section("", [table])]).write(tmp_path / "print.html")
    page = browser.new_page(viewport={"width": 688, "height": 900})  # A4, less the margins
    page.goto(path.as_uri())
    is_shown = "document.querySelector('td').checkVisibility()"
    assert not page.evaluate(is_shown)
    page.emulate_media(media="print")
    assert page.evaluate(is_shown)
    assert page.evaluate("document.querySelector('table').offsetWidth") <= 688


def test_the_check_sees_labels_that_collide(browser, tmp_path):
    chart = Chart("Crowded", lambda axes: [axes.text(0.5, 0.5, word) for word in ("one", "two")])
    page = Report("Title", [], [Section("", [chart])]).write(tmp_path / "crowded.html")
    assert faults(browser, page, 1280) == ["Crowded: one overlaps two"]

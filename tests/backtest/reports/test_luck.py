import numpy as np
import pytest

import backtest
from backtest import Report, Timing, fluctuation_test
from backtest.inference.intervals import intervals
from backtest.plugins.baselines import ConstantWeights
from backtest.reports import luck
from signals import HistoricalMean, Regression
from strategies import BuyAndHold, MertonTiming
from tests.support.markets import simulated, typed

LINE_UP = {
    "regression": Timing(Regression("x1"), MertonTiming()),
    "copy": Timing(Regression("x1"), MertonTiming()),
    "a year ahead": Timing(Regression("x2", horizon=12), MertonTiming()),
    "mean": Timing(HistoricalMean(), MertonTiming()),
    "hold": BuyAndHold(),
}


def page(*sections):
    return Report("", [], sections)


def test_a_results_section():
    result = backtest.run(LINE_UP["regression"], simulated(300))
    report = page(luck.section(result))
    tests, differences = (table.frame for table in report.tables)
    scores, later = result.summary(), backtest.any_start_test(result)
    p_values = [scores["timing_p"], scores["forecast_p"], later.p, fluctuation_test(result).p]
    assert tests["p"].tolist() == p_values
    np.testing.assert_array_equal(differences, intervals(result).iloc[:2, :3])
    assert "against the start date" in report.html() and "Fluctuation test" in report.html()


@pytest.mark.parametrize("assets", [1, 2])
@pytest.mark.parametrize("periods", [1, 2, 3, 13, 24, 100])
def test_odd_results_have_sections_too(periods, assets):
    data = simulated(80 + periods, assets)
    extremes = {"cash": ConstantWeights([0.0] * assets), "ruined": ConstantWeights([60.0] * assets)}
    comparison = backtest.compare(LINE_UP | extremes, data, start=data.calendar.period(80))
    text = comparison.to_report().text() + page(*map(luck.section, comparison.values())).text()
    text += " ".join(map(str, comparison.values()))
    assert "nan" not in text.replace("%", " ").replace(")", " ").split()
    assert ("95% intervals" in text) == (periods >= 24)


def test_constant_returns_and_total_ruin():
    for returns in ([0.01] * 40, [0.01] * 20 + [-0.9] + [0.01] * 19):
        comparison = backtest.compare(
            {"a": ConstantWeights(2.0), "b": ConstantWeights(3.0)}, typed(returns)
        )
        assert "luck" not in str(comparison)
        assert isinstance(luck.section(comparison["a"]).parts[0], str)

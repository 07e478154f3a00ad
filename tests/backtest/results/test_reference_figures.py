"""Figures from an independent implementation, and from Neely, Rapach, Tu and Zhou's workbook."""

import numpy as np
import pytest

import backtest
from backtest import Timing, datasets
from signals import Regression
from strategies import BuyAndHold, MeanVariance, MertonTiming

SCORES = ["sharpe", "cer", "cer_gain", "max_drawdown", "turnover", "switches", "break_even_cost"]
DP = Regression("dp")


@pytest.fixture(scope="module")
def data(published_files):
    path = datasets.locate("goyal-welch-2018")
    return datasets.goyal_welch(path, bill="as_filed", timing="as_filed").between(
        "1926-01", "2018-12"
    )


def test_forecasts(data):
    result = backtest.run(Timing(DP, MeanVariance()), data, start="1947-01")
    figures = [*result.forecasts.iloc[[0, -1]], result.summary()["r2_oos"]]
    assert figures == pytest.approx([0.00472254, 0.00263538, -0.00196430], abs=5e-9)
    assert result.summary()["clark_west"] == pytest.approx(2.134868, abs=5e-7)


@pytest.mark.parametrize(
    ("strategy", "cost", "wealth", "expected"),
    [
        (
            Timing(DP, MeanVariance()),
            0,
            472.4872,
            [0.427014, 0.070700, -0.011304, -0.482359, 0.690476, 14, -0.028925],
        ),
        (
            Timing(DP, MeanVariance()),
            0.005,
            368.4638,
            [0.399328, 0.067288, -0.013089, -0.485426, 0.690476, 14, -0.028925],
        ),
        (
            Timing(DP, MertonTiming()),
            0.005,
            761.8138,
            [0.478159, 0.077171, -0.008483, -0.502159, 0.194444, 14, -0.065400],
        ),
        (BuyAndHold(), 0, 1983.8249, [0.527166, 0.085654, np.nan, -0.502159, 0, 0, np.nan]),
    ],
)
def test_scores(data, strategy, cost, wealth, expected):
    summary = backtest.run(strategy, data, start="1947-01", cost=cost).summary()
    assert summary[SCORES].tolist() == pytest.approx(expected, abs=5e-7, nan_ok=True)
    assert summary["wealth"] == pytest.approx(wealth, abs=5e-5)


@pytest.mark.parametrize(
    ("column", "expected"),
    [("dp", [-0.023147, -0.259242, -0.381694]), ("ma", [0.632539, 2.914060, 2.508320])],
)
def test_neely_workbook(published_files, column, expected):
    data = datasets.goyal_welch(datasets.locate("neely-data"), timing="as_filed")
    data = data.derive(ma=lambda frame: frame.price >= frame.price.rolling(12).mean())
    data = data.between("1950-12", "2011-12")

    def score(name, target, cost):
        strategy = Timing(Regression(column, target=target), MeanVariance(risk_aversion=5))
        return 100 * backtest.run(strategy, data, start="1966-01", cost=cost).summary()[name]

    ours = [
        score("r2_oos", "log", 0),
        score("cer_gain", "simple", 0),
        score("cer_gain", "simple", 0.005),
    ]
    assert ours == pytest.approx(expected, abs=5e-7)

"""A newcomer's usual slips are named, and no sentence says more than its test."""

import pytest

import backtest
from backtest import Signal, Strategy, Timing, datasets
from backtest.extending import cautions
from signals import Regression
from strategies import MeanVariance, MertonTiming

DATA = datasets.sample().between("1990-01", None)


class Holds(Strategy):
    def __init__(self, weight):
        self.weight = weight

    def weights(self, history):
        return self.weight


class Drift(Signal):
    def __init__(self, scale):
        self.scale = scale

    def forecast(self, history):
        return self.scale * history.excess[-12:].mean()


@pytest.mark.parametrize(
    ("slip", "meant", "said"),
    [
        ((Holds(60), 0), (Holds(3), 0), "Weights are decimals"),
        ((Holds(1), 0.1), (Holds(1), 0.01), "Trading costs 10% of the amount"),
        (
            (Timing(Drift(100), MertonTiming()), 0),
            (Timing(Drift(1), MertonTiming()), 0),
            "A forecast is an excess return in decimals",
        ),
    ],
    ids=["weight", "cost", "forecast"],
)
def test_percent_for_decimals_is_named(slip, meant, said):
    wrong, right = (cautions(backtest.run(one, DATA, cost=cost)) for one, cost in (slip, meant))
    assert said in wrong[0]
    assert not right


def test_a_winner_that_fails_the_timing_test_is_not_said_to_pass():
    line_up = {name: Timing(Regression(name), MeanVariance()) for name in ("tbl", "dfy")}
    last = backtest.compare(line_up, DATA).to_report().answer[-1]
    assert last == "Allowing for the number tried, none of them passes the timing test."


def test_only_a_run_with_forecasts_lists_a_rival():
    def settings(strategy):
        return backtest.run(strategy, DATA).to_report().table("Settings").frame["value"]

    assert "Rival forecast" not in settings(Holds(1))
    assert settings(Timing(Drift(1), MertonTiming()))["Rival forecast"] == "the historical mean"

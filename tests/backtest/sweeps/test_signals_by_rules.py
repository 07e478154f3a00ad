import pytest

from backtest import SettingsError, Timing, compare, run
from backtest.sweeps.by_rules import signals_by_rules
from signals import Regression
from strategies import MeanVariance, MertonTiming
from strategies.rules.trading import ChangeLimit
from tests.support.markets import simulated
from tests.support.sweeps import Drift

DATA = simulated()
SIGNALS = {"x1": Regression("x1"), "drift": Drift()}


def rules(aversion=3.0):
    return {
        "in or out": MertonTiming(),
        "slow": ChangeLimit(MeanVariance(risk_aversion=aversion)),
        "plain": MeanVariance(risk_aversion=aversion),
    }


@pytest.fixture(scope="module")
def crossed():
    return signals_by_rules(
        SIGNALS, rules(), DATA, costs=[0.01, 0], risk_aversions=[2, 8], cost=0.002
    )


def test_the_table_has_a_row_per_signal_and_a_column_per_rule(crossed):
    table = crossed.table("sharpe")
    assert (list(table.index), list(table.columns)) == (list(SIGNALS), list(rules()))
    pairs = {f"{s} {r}": Timing(SIGNALS[s], rule) for s in SIGNALS for r, rule in rules().items()}
    expected = compare(pairs, DATA, cost=0.002).summary()["sharpe"]
    assert table.to_numpy().ravel().tolist() == expected.tolist()
    assert crossed["drift", "slow"].summary()["sharpe"] == expected["drift slow"]


def test_the_traced_gains_are_those_of_single_runs(crossed):
    def gain(signal, rule, **settings):
        strategy = Timing(SIGNALS[signal], rules(settings["risk_aversion"])[rule])
        start = crossed[signal, rule].index[0]
        return run(strategy, DATA, start=start, **settings).summary()["cer_gain"]

    assert list(crossed.gain_by_cost) == [0, 0.01]
    for pair in crossed.summary().index:
        assert crossed.gain_by_cost[0.01][pair] == gain(*pair, cost=0.01, risk_aversion=3)
        assert crossed.gain_by_risk_aversion[8][pair] == gain(*pair, cost=0.002, risk_aversion=8)


def test_each_forecast_is_made_once():
    made = []
    signals_by_rules(
        [Drift(log=lambda months: made.append(months))], rules(), DATA, start="2001-01"
    )
    assert made == [12]


def test_the_report_has_heat_maps_and_both_traces(crossed):
    report = crossed.to_report()
    assert report.table("CER gain a year").frame.equals(crossed.table())
    assert list(report.table("CER gain against cost").frame) == [0, 100]
    page = report.html()
    assert "CER gain against risk aversion" in page
    assert "Turnover a year" in page
    assert "Signals by rules, 2 by 3" in repr(crossed)


@pytest.mark.parametrize(
    ("signals", "settings", "message"),
    [
        ([], {}, "signals is empty"),
        (Drift(), {}, "a dict by name, or a list"),
        ([Drift(), Drift()], {}, "same name"),
        ([MertonTiming()], {}, "is not a Signal"),
        (SIGNALS, {"costs": [50]}, "basis points"),
        (SIGNALS, {"risk_aversions": [-1]}, "risk_aversion must be"),
    ],
)
def test_bad_input_is_refused(signals, settings, message):
    with pytest.raises(SettingsError, match=message):
        signals_by_rules(signals, rules(), DATA, **settings)

"""Around a rule with no risk aversion, a band is sized for the investor who scores the run."""

import pytest

from backtest import BacktestError, Timing, compare, run, signals_by_rules, sweep
from signals import HistoricalMean
from strategies import MeanVariance, MertonTiming, NoTradeBand
from tests.support.markets import simulated

DATA, SIGNAL = simulated(), HistoricalMean(window=6)
BANDED = Timing(SIGNAL, NoTradeBand(MertonTiming()))
TERMS = {"cost": 0.01, "start": DATA.calendar.period(30)}


def stated(aversion):
    """The same band, around a rule that does have this risk aversion."""
    rule = type("Averse", (MertonTiming,), {"risk_aversion": aversion})()
    return run(Timing(SIGNAL, NoTradeBand(rule)), DATA, **TERMS)


def test_a_run_and_a_comparison():
    cautious = stated(20).weights
    assert not cautious.equals(stated(3).weights)
    assert run(BANDED, DATA, **TERMS).weights.equals(stated(3).weights)
    assert run(BANDED, DATA, risk_aversion=20, **TERMS).weights.equals(cautious)
    both = {"band": BANDED, "other": Timing(SIGNAL, MeanVariance(risk_aversion=20))}
    assert compare(both, DATA, **TERMS)["band"].weights.equals(cautious)


def test_each_investor_of_a_sweep_or_a_grid_has_their_own():
    aversions = [1, 3, 8, 20]
    expected = pytest.approx([stated(one).summary()["cer_gain"] for one in aversions])
    assert (
        sweep(BANDED, DATA, {"risk_aversion": aversions}, **TERMS)["cer_gain"].tolist() == expected
    )
    grid = signals_by_rules([SIGNAL], [BANDED.allocation], DATA, risk_aversions=aversions, **TERMS)
    assert grid.gain_by_risk_aversion.iloc[0].tolist() == expected


def test_an_investor_who_ignores_risk_has_to_state_a_width():
    with pytest.raises(BacktestError, match="Give it a width"):
        run(BANDED, DATA, risk_aversion=0)

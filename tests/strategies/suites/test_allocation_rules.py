import pytest

import backtest
from backtest import Timing, datasets
from signals.sum_of_parts import SumOfParts
from strategies import ConstantWeights, MeanVariance
from strategies.rules.trading import NoTradeBand
from strategies.suites.allocation_rules import suite
from tests.support.goyal_file import write_goyal_file
from tests.support.suites import run_keeping_results, suspects_in

TERMS = {"start": "1966-01", "end": "1972-12", "cost": 0.002, "borrowing_spread": 0.01}


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return write_goyal_file(tmp_path_factory.mktemp("data"))


@pytest.fixture(scope="module")
def report(path):
    return suite.run(path, entries={"mine": ConstantWeights(0.6)}, risk_aversion=5, **TERMS)


def test_a_cell_is_the_single_run_on_the_same_terms(report, path):
    rule = NoTradeBand(MeanVariance(risk_aversion=5), cost=0.002)
    single = backtest.run(Timing(SumOfParts(), rule), datasets.goyal_welch(path), **TERMS).summary()
    cell = "no-trade band", "sum of the parts"
    leads = report.table("CER over buy-and-hold, after costs").frame
    assert leads.loc[cell] == single["cer_vs_benchmark"]
    assert report.table("Turnover a year").frame.loc[cell] == single["turnover"]
    risks = report.table("CER over buy-and-hold, by the estimate of variance").frame
    assert risks.loc["five years", "mean-variance"] == leads.loc["mean-variance", "combination"]
    mine = report.table("As strategies").frame["cer_vs_benchmark"]["mine"]
    ahead = (leads > 1e-12).sum().sum() + (mine > 0)
    assert report.answer[1].startswith(f"As strategies: {ahead or 'None'} of the 54 ")


def test_a_users_strategy_is_entered(report):
    scores = report.table("As strategies").frame["cer_vs_benchmark"]
    assert scores["mine"] == scores["combination + 60% mix"]


def test_the_page_draws(report):
    assert "CER over buy-and-hold, a year" in report.html()


def test_the_line_up_has_no_suspect(published_files):
    assert suspects_in(run_keeping_results(suite)[1]) == []

import inspect

import numpy as np
import pytest

import backtest
import signals
from backtest import SettingsError, Signal, Timing, datasets
from backtest.extending import p_text
from backtest.plugins.base import Plugin
from backtest.suite import Request
from signals import MPP, Feature, Regime, Regression
from strategies import MeanVariance
from strategies.suites.leaderboard import entries, suite
from strategies.suites.leaderboard.board import Board
from tests.support.goyal_file import write_goyal_file
from tests.support.scripted import Calls, Holds
from tests.support.suites import suspects_in

BOARD = "CER over buy-and-hold, a year"
PERIODS = "Before and after the paper's sample ended"
START = "2002-06"
TERMS = {"start": START, "cost": 0.005}


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return write_goyal_file(tmp_path_factory.mktemp("board"), "1992-01", "2009-12")


@pytest.fixture(scope="module")
def report(file):
    return suite.run(file, entries={"mine": Holds(0.6)}, start=START, draws=200)


def kinds_in(part):
    if isinstance(part, tuple):
        return set().union(*map(kinds_in, part))
    if isinstance(part, Plugin):
        return {type(part).__name__} | kinds_in(tuple(vars(part).values()))
    return set()


def test_every_built_in_is_entered_or_left_out_for_a_stated_reason(file, report):
    data = datasets.goyal_welch(file)
    data = data.join(data.predictors[["dp", "ep"]].set_axis(entries.ANCHORS, axis=1), 0)
    groups = [*entries.on_the_market(data).values(), *entries.on_stocks_and_bonds().values()]
    entered = kinds_in(tuple(signal for group in groups for signal in group.values()))
    built_ins = {
        name
        for name, kind in inspect.getmembers(signals, inspect.isclass)
        if issubclass(kind, Signal | Feature | Regime) and not inspect.isabstract(kind)
    }
    assert {"Regression", "PLS", "MarkovRegime"} <= built_ins
    assert built_ins - entered == built_ins & entries.LEFT_OUT.keys()
    names = [name for group in groups for name in group]
    assert sorted(report.table(BOARD).frame.index) == sorted([*names, "buy and hold", "mine"])
    assert all(name in report.text(1000) for name in entries.LEFT_OUT)


@pytest.mark.parametrize(("column", "cost"), [(0, 0.005), (1, 0.0)])
def test_rows_equal_single_runs(file, report, column, cost):
    data, terms = datasets.goyal_welch(file), TERMS | {"cost": cost}
    titles = BOARD, "CER gain, a year"
    leads, gains = (report.table(title).frame.iloc[:, column] for title in titles)
    held = backtest.run(Holds(1.0), data, **terms).summary()["cer"]
    mpp = Timing(MPP(entries.groups.MONTHLY), MeanVariance())
    for name, strategy, assets in (
        ("ltr", Timing(Regression("ltr"), MeanVariance()), data),
        ("MPP", mpp, entries.with_bonds(data)),
    ):
        alone = backtest.run(strategy, assets, **terms).summary()
        assert leads[name] == pytest.approx(alone["cer"] - held, abs=1e-12)
        assert gains[name] == pytest.approx(alone["cer_gain"], abs=1e-12)


def test_p_values_allow_for_the_whole_board(file, report):
    found = report.table(BOARD).frame.dropna(subset="timing_p")
    assert found["timing_p"].is_monotonic_increasing
    assert (found["p adjusted"] >= found["timing_p"] - 1e-12).all()
    tbl = backtest.run(
        Timing(Regression("tbl"), MeanVariance()), datasets.goyal_welch(file), **TERMS
    )
    assert found.loc["tbl", "timing_p"] == pytest.approx(tbl.summary()["timing_p"])
    assert found["p adjusted"].iloc[0] > 2 * found["timing_p"].iloc[0]
    assert "none passed the timing test" in report.answer[0]
    assert report.answer[1].startswith(f'"{found.index[0]}" heads the board')
    assert f"{p_text(found['p adjusted'].iloc[0])}, allowing for the 41 tried" in report.answer[2]


def test_the_split_falls_after_the_papers_last_month(file, report):
    data, found = datasets.goyal_welch(file), report.table(PERIODS).frame
    result = backtest.run(Timing(Regression("tbl"), MeanVariance()), data, **TERMS)
    before, after = result.summary(end="2005-12"), result.summary(start="2006-01")
    assert found.loc["tbl", ("periods", "after")] == 48
    for column, score in (("r2_oos", "r2_oos"), ("with costs", "cer_gain")):
        assert list(found.loc["tbl", column]) == pytest.approx([before[score], after[score]])
    # Their samples end with the run, before it, and at an unknown date.
    assert not {"momentum", "MPP", "fixed coefficient"} & set(found.index)


def test_a_strategy_that_knows_the_future_is_reported_and_not_ranked(file):
    data = datasets.goyal_welch(file)
    rises = np.append(data.returns > data.risk_free, False)
    oracle = Calls(lambda history: float(rises[len(history)]))
    report = suite.run(file, entries={"oracle": oracle}, start=START, draws=200)
    assert report.answer[0].startswith('"oracle": No verdict on skill')
    assert "oracle" not in " ".join(report.answer[1:])
    assert report.table(BOARD).frame.loc["oracle", ["timing_p", "p adjusted"]].isna().all()


def test_a_short_run_says_that_it_cannot_be_tested(file):
    report = suite.run(file, start="2009-11", draws=200)
    assert "too short" in report.answer[0]
    assert "No paper's sample ends inside these months." in report.text()


@pytest.mark.parametrize("name", ["dp", "MPP"])
def test_an_entry_cannot_take_a_built_ins_name(file, name):
    with pytest.raises(SettingsError, match=f"already has a strategy named '{name}'"):
        suite.run(file, entries={name: Holds(1.0)})


def test_the_charts_draw(report):
    assert report.html().count("<figure") >= 4


def test_the_published_data_give_the_reference_figures(published_files):
    options = suite.options | {"end": "2018-12"}
    board = Board.of(Request(datasets.locate("goyal-welch-2018"), options=options))
    assert {str(result.record.market.calendar) for result in board.net.values()} == {
        "1947-01 to 2018-12"
    }
    # Computed independently from the same file; total returns do not depend on the bill's timing.
    assert board.net["buy and hold"].summary()["wealth"] == pytest.approx(1983.8249, abs=1e-4)
    assert suspects_in(board.net.items()) == []

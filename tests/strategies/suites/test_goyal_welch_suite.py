import pytest

import backtest
from backtest import SettingsError, Timing, datasets
from signals import Regression
from strategies import MeanVariance
from tests.support.goyal_file import write_goyal_file
from tests.support.scripted import Holds
from tests.support.suites import run_keeping_results, suspects_in


def test_with_the_authors_file_it_gives_their_figures(published_files):
    report = backtest.find_suite("goyal-welch").run(
        datasets.locate("neely-data"), entries={"mine": Holds(0.6)}, start="1966-01"
    )
    beside = report.table("Out-of-sample R² in percent, 1966 to 2011").frame
    assert beside["difference"].drop(["svar", "combination"]).abs().max() < 5e-5
    strategies = report.table("As strategies").frame
    assert len(strategies) == 2 * 15 + 2
    assert strategies.loc["mine", "switches"] == 0


def test_the_real_time_figures_stand_beside_those_as_filed(tmp_path):
    path = write_goyal_file(tmp_path)
    mine = Timing(Regression("ep", window=60), MeanVariance())
    report = backtest.find_suite("goyal-welch").run(path, entries={"mine": mine}, start="1966-01")
    both = report.table("As filed and in real time").frame
    for column, timing in (("as filed", "as_filed"), ("real time", "published")):
        alone = backtest.run(mine, datasets.goyal_welch(path, timing=timing), start="1966-01")
        assert both.loc["mine", (column, "r2_oos")] == alone.summary()["r2_oos"]
    assert {"dp", "combination"} < set(both.index)
    assert "tbl" not in both.index
    assert 'timing="as_filed"' in report.table("Settings").frame["value"]["Data"]


def test_unknown_suites_and_options_list_close_matches():
    with pytest.raises(SettingsError, match="Did you mean 'goyal-welch'"):
        backtest.find_suite("goyal")
    with pytest.raises(SettingsError, match="Did you mean 'cost'"):
        backtest.find_suite("goyal-welch").run(costs=0.01)


def test_the_line_up_has_no_suspect(published_files):
    assert suspects_in(run_keeping_results(backtest.find_suite("goyal-welch"))[1]) == []

"""Flags that take several values, and the help in finding a name."""

import pandas as pd
import pytest

from backtest.cli.data_flags import listed
from tests.support.command import command
from tests.support.markets import months


def test_commas_part_values_but_not_settings_or_names():
    texts = ["a, b", "Detrended(ip, log=True),c", "Sales, total"]
    assert listed(texts, ["Sales, total"]) == ["a", "b", "Detrended(ip, log=True)", "c", texts[2]]


def test_a_paper_takes_commas_as_it_takes_repeats():
    common = ["paper", "--start", "2000", "--draws", 50, "--json"]
    commas = command(*common, "--column", "tbl,dfy", "--horizon", "1,3", "--cost", "0,0.01")
    repeats = "--column tbl --column dfy --horizon 1 --horizon 3 --cost 0 --cost 0.01"
    assert commas.tables == command(*common, *repeats.split()).tables
    assert "--horizon takes whole numbers" in command("paper", "--horizon", "1.5").error


def test_forecasts_are_picked_between_commas(tmp_path):
    made = pd.DataFrame({"a": 0.001, "b": 0.002, "c": 0.003}, months(60))
    made.to_csv(tmp_path / "made.csv")
    flags = ["--forecasts", tmp_path / "made.csv", "--dated", "origin", "--forecast-column", "a,c"]
    scores = command("compare", *flags, "--json").tables["Scores"]
    assert [name[0] for name in scores] == ["a", "c"]


@pytest.mark.parametrize(
    ("typed", "meant"), [(["Trend"], "'TrendFollowing'"), (["BuyAndHodl"], "'BuyAndHold'")]
)
def test_part_of_a_name_suggests_the_whole(typed, meant):
    assert f"Did you mean {meant}" in command("run", *typed).error


def test_the_list_of_commands_is_not_cut_short():
    assert "..." not in command("--help").out.partition("Commands:")[2]

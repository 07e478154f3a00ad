import itertools
import math
from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from backtest import SettingsError, Timing, run, sweep
from backtest.scores import blocks
from backtest.scores.table import SCORES
from backtest.sweeps.scorer import Scorer
from signals import Regression
from strategies import MeanVariance
from tests.support.markets import simulated
from tests.support.sweeps import Drift, assert_row_is

DATA = simulated()
TIMED = Timing(Regression("x1"), MeanVariance())


@pytest.fixture
def singles(monkeypatch):
    """The variants that left the batched route."""
    seen, result = [], Scorer.result
    monkeypatch.setattr(Scorer, "result", lambda self, i: seen.append(i) or result(self, i))
    return seen


@pytest.mark.parametrize(
    ("signal", "variance", "settings"),
    [
        (Regression("x1"), Timing.variance, {}),
        (Regression("x2", target="log", horizon=3), "forecast", {"benchmark": 0.6}),
        (Drift(), Timing.variance, {"against": Regression("x3"), "end": "2011-03"}),
    ],
)
def test_batched_rows_are_the_single_runs(signal, variance, settings, singles, monkeypatch):
    monkeypatch.setattr(blocks, "_BLOCK_CELLS", 700)
    grid = {
        "cost": [0.0, 0.01],
        "allocation.bounds": [(-1, 2), (0, 0), (1, 1)],
        "borrowing_spread": [0.03],
        "allocation.max_leverage": [None, 1.2],
        "risk_aversion": [4],
        "allocation.risk_aversion": [1.5, 6],
    }
    strategy = Timing(signal, MeanVariance(), variance)
    table = sweep(strategy, DATA, grid, metrics=list(SCORES), **settings)
    assert singles == []
    for row, (cost, bounds, spread, cap, scoring, aversion) in enumerate(
        itertools.product(*grid.values())
    ):
        rule = MeanVariance(risk_aversion=aversion, bounds=bounds, max_leverage=cap)
        single = run(
            Timing(signal, rule, variance), DATA, cost=cost, borrowing_spread=spread,
            risk_aversion=scoring, **settings,
        )  # fmt: skip
        assert_row_is(table.iloc[row], single, SCORES)


@pytest.mark.parametrize("metrics", [list(SCORES), ("sharpe", "cer_gain", "ruined", "r2_oos")])
def test_ruin_is_scored_as_in_a_single_run(metrics):
    aversions = [0.01, 0.05, 0.3, 3]
    strategies = [
        Timing(Regression("x1"), MeanVariance(risk_aversion=aversion, bounds=(-90, 90)))
        for aversion in aversions
    ]
    grid = {"allocation.risk_aversion": aversions}
    table = sweep(strategies[0], DATA, grid, metrics=metrics, cost=0.002)
    assert set(table["ruined"]) == {0, 1}
    for row, strategy in enumerate(strategies):
        assert_row_is(table.iloc[row], run(strategy, DATA, cost=0.002), metrics)


@pytest.mark.parametrize("bounds", [(0, 1.5), (-90, 90)])
def test_each_score_alone_is_the_same_when_trading_is_free(bounds):
    strategy = Timing(Regression("x1"), MeanVariance(bounds=bounds))
    grid = {"allocation.risk_aversion": [0.01, 0.3, 3, 9]}
    together = sweep(strategy, DATA, grid)
    for name in SCORES:
        assert sweep(strategy, DATA, grid, metrics=name)[name].equals(together[name])


def test_no_rule_is_made_for_each_variant(monkeypatch):
    made, check = [], MeanVariance.__post_init__
    monkeypatch.setattr(MeanVariance, "__post_init__", lambda self: made.append(1) or check(self))
    for grid in (
        {"allocation.risk_aversion": np.linspace(1, 9, 3000)},
        {"allocation.bounds": [(0, high) for high in np.linspace(0.1, 1, 3000)]},
    ):
        assert sweep(TIMED, DATA, grid, metrics="sharpe")["sharpe"].notna().all()
    assert len(made) < 10


def test_bad_settings_fail_alone_with_the_message_of_a_single_run(singles):
    grid = {"allocation.risk_aversion": [2, 0, 4], "cost": [0.0, -0.01, 0.5, 0.01]}
    with pytest.warns(UserWarning, match="8 of 12"):
        table = sweep(TIMED, DATA, grid, metrics="sharpe")
    assert table.index[table["error"].isna()].tolist() == [0, 3, 8, 11]
    assert table["sharpe"].isna().equals(table["error"].notna())
    assert "risk_aversion must be" in table["error"][4]
    assert "cost is a decimal" in table["error"][1]
    assert len(singles) == 8


NUMBERS = st.sampled_from([-math.inf, -2.0, -0.5, 0.0, 0.5, 2.0, math.inf, None])


@given(st.lists(st.tuples(NUMBERS, NUMBERS, NUMBERS, NUMBERS), min_size=40, max_size=40))
def test_the_batch_accepts_what_the_constructor_does(settings):
    values = np.array(settings, dtype=float)
    swept = {"risk_aversion": values[:, 0], "bounds": values[:, 1:3], "max_leverage": values[:, 3]}
    found = MeanVariance().batch(swept, len(values))
    for i, (aversion, low, high, cap) in enumerate(settings):
        try:
            rule = MeanVariance(risk_aversion=aversion, bounds=(low, high), max_leverage=cap)
        except SettingsError:
            assert not found.valid[i]
        else:
            assert found.valid[i]
            assert (found.limits.lowest[i], found.limits.highest[i]) == rule.one_asset_limits()


def test_a_subclass_that_overrides_the_rule_is_not_batched():
    @dataclass(frozen=True)
    class Timid(MeanVariance):
        def weights(self, forecast, history):
            return super().weights(forecast, history) / 2

    grid = {"allocation.risk_aversion": [2, 3, 4, 5]}
    table = sweep(Timing(Regression("x1"), Timid()), DATA, grid, metrics="cer")
    assert_row_is(table.iloc[1], run(Timing(Regression("x1"), Timid()), DATA), ["cer"])

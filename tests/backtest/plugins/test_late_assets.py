import numpy as np
import pytest

import backtest
from strategies import BuyAndHold, ConstantWeights, EqualWeight
from tests.support.universes import staggered

DATA = staggered(60, starts=(0, 10, 30))
MONTHS = DATA.returns.index


@pytest.mark.parametrize(
    ("strategy", "row", "opening"),
    [
        (BuyAndHold(), 31, [1 / 3] * 3),
        (BuyAndHold({"a": 0.6, "b": 0.4}), 11, [0.6, 0.4, 0]),
        (ConstantWeights([0.5, 0.3, 0.2]), 31, [0.5, 0.3, 0.2]),
        (ConstantWeights({"a": 1}), 1, [1, 0, 0]),
        (ConstantWeights(), 31, [1 / 3] * 3),
        (EqualWeight(), 1, [1, 0, 0]),
    ],
    ids=repr,
)
def test_a_holding_starts_when_all_its_assets_exist(strategy, row, opening):
    weights = backtest.run(strategy, DATA).weights
    assert weights.index[0] == MONTHS[row]
    np.testing.assert_allclose(weights.iloc[0], opening)
    backtest.check_plugin(strategy, DATA)


def test_the_default_benchmark_holds_the_assets_that_exist():
    weights = backtest.run(ConstantWeights({"a": 1}), DATA).record.benchmark.weights
    np.testing.assert_allclose(weights[[0, 10, 30]], [[1, 0, 0], [0.5, 0.5, 0], [1 / 3] * 3])


def test_a_benchmark_puts_off_the_start_too():
    result = backtest.run(EqualWeight(), DATA, benchmark={"a": 0.6, "c": 0.4})
    assert result.weights.index[0] == MONTHS[31]


def test_an_earlier_start_is_refused():
    with pytest.raises(backtest.DataError, match=f"first possible month is {MONTHS[31]}"):
        backtest.run(BuyAndHold(), DATA, start=MONTHS[5])

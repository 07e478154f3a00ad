"""The slips of a first plugin get an error that says what to write."""

import pytest

import backtest
from backtest import BacktestError
from tests.support.markets import simulated
from tests.support.scripted import Calls


@pytest.mark.parametrize(
    ("slip", "hint"),
    [
        (lambda history: history["x1"].iloc[-1], r"numpy arrays: use \[-1\], or history.frame"),
        (lambda history: history.excess.rolling(3), "numpy arrays"),
        (lambda history: history[-1], "takes a column's name first"),
        (lambda history: history.returns[-12], "Return None until the history is long enough"),
        (lambda history: history.excess.meen(), "has no attribute 'meen'$"),
    ],
)
def test_the_error_has_a_hint_only_where_one_fits(slip, hint):
    with pytest.raises(BacktestError, match=hint):
        backtest.run(Calls(slip), simulated(20))

"""Every built-in, present and future, is held to the plugin contract."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import backtest
import signals
import strategies
from tests.support.built_ins import built_ins, example, with_usual_columns
from tests.support.markets import simulated

EACH_BUILT_IN = pytest.mark.parametrize("cls", built_ins(), ids=lambda cls: cls.__name__)


@EACH_BUILT_IN
@settings(max_examples=2)
@given(seed=st.integers(0, 2**16))
def test_keeps_the_contract(cls, seed):
    data = simulated(300, 3, seed) if cls is signals.MPP else simulated(160, 1, seed)
    backtest.check_plugin(example(cls), with_usual_columns(data), seed=seed)


@EACH_BUILT_IN
def test_is_frozen_and_exported(cls):
    assert cls.__dataclass_params__.frozen
    exported = any(cls.__name__ in package.__all__ for package in (backtest, signals, strategies))
    assert exported != cls.__module__.startswith("strategies.suites.")

"""The benchmarks. They are defined in ``backtest``, which compares every strategy with one."""

from backtest.extending import BuyAndHold, ConstantWeights, EqualWeight

__all__ = ["BuyAndHold", "ConstantWeights", "EqualWeight"]

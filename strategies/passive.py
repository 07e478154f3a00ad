"""Passive holdings. They are defined in ``backtest``, which scores every strategy against one."""

from backtest.extending import BuyAndHold, ConstantWeights

__all__ = ["BuyAndHold", "ConstantWeights"]

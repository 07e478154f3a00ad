"""The historical mean. It is defined in ``backtest``, where it is the default rival."""

from backtest.extending import HistoricalMean

__all__ = ["HistoricalMean"]

"""The historical mean. It is defined in ``backtest``, which scores every signal against it."""

from backtest.extending import HistoricalMean

__all__ = ["HistoricalMean"]

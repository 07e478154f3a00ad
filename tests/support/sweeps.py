"""Users' plugins for sweeps, in a module that workers can import, and a check of a table's row."""

import numpy as np

import backtest
from backtest.scores.table import SCORES


class Trend(backtest.Strategy):
    """Invests after a good stretch, and fails part of the way through if ``months`` is 13."""

    def __init__(self, months=12, size=lambda mean: float(mean > 0)):
        self.months = months
        self.size = size

    def weights(self, history):
        if len(history) < self.months:
            return None
        if self.months == 13 and len(history) == 70:
            raise ZeroDivisionError("unlucky")
        return self.size(history.excess[-self.months :].mean())


class Drift(backtest.Signal):
    def __init__(self, months=12, log=None):
        self.months = months
        self.log = log

    def forecast(self, history):
        if self.log is not None and len(history) == 100:
            self.log(self.months)
        return float(history.excess[-self.months :].mean())


def assert_row_is(row, result, metrics=SCORES):
    assert row["error"] is None
    expected = result.summary()[list(metrics)]
    np.testing.assert_allclose(row[list(metrics)].to_numpy(float), expected, 1e-10, 1e-14)

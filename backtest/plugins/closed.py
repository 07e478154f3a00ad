"""An asset that closes is sold at its last close, which is when a plugin learns of it."""

from __future__ import annotations

import numpy as np

from backtest.arrays import Flags, Floats
from backtest.plugins.history import History


def closed_by(history: History, first: int) -> Flags:
    """For each row from ``first`` to ``len(history)``, the assets that will never trade again."""
    closed = np.zeros((len(history) + 1 - first, len(history.assets)), bool)
    for asset, stop in history._closed.items():
        closed[max(stop - first, 0) :, asset] = True
    return closed


def without_closed(weights: Floats, history: History, first: int) -> Floats:
    """Rows of weights from ``first`` on, with what they put in a closed asset left in bills."""
    if not history._closed:
        return weights
    answered = ~np.isnan(weights).all(axis=1, keepdims=True)
    return np.where(closed_by(history, first)[: len(weights)] & answered, 0.0, weights)


def risks_without_closed(covariances: Floats, history: History, first: int) -> Floats:
    """Matrices from row ``first`` on, in which a closed asset has no risk on record, so that no
    rule chooses it.
    """
    if not history._closed:
        return covariances
    closed = closed_by(history, first)
    return np.where(closed[:, :, None] | closed[:, None, :], np.nan, covariances)

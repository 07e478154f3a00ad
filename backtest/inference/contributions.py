"""A score as the mean of one value a period, which tests and bootstraps can work with."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Literal, get_args

import numpy as np

from backtest.arrays import Floats
from backtest.errors import DataError, require, require_choice
from backtest.ledger import Ledger
from backtest.scores.record import Predictions, Record
from backtest.scores.run import Run
from backtest.statistics.accuracy import Losses
from backtest.statistics.performance import NO_VARIANCE, mean_and_variance
from backtest.statistics.significance import utility_lead

Criterion = Literal["cer", "sharpe", "cer_gain", "sharpe_gain", "r2_oos", "clark_west"]


def contributions(record: Record, by: Criterion) -> tuple[Floats, Floats]:
    """Each period's part in a score, and in the lead over what that score is compared with.

    "cer" and "sharpe" are compared with the benchmark. The others are leads already: the
    gains over the same rule fed the rival forecast, and the out-of-sample R², which "clark_west"
    gives with Clark and West's adjustment. What does not apply, as after ruin, is NaN.
    """
    require_choice("by", by, get_args(Criterion))
    part = _utility if by.startswith("cer") else _sharpe
    if by in ("cer", "sharpe"):
        own = part(record, record.ledger)
        return own, own - part(record, record.benchmark)
    lead = np.full(record.market.calendar.length, np.nan)
    if by.endswith("_gain"):
        if record.rival is not None:
            lead = part(record, record.ledger) - part(record, record.rival)
    elif record.predictions is not None:
        losses = losses_of(record.predictions)
        if losses.rival.any():
            saved = losses.rival - losses.own + (losses.gap if by == "clark_west" else 0)
            lead[losses.scored] = saved / losses.rival.mean()
    return lead, lead


def records_of(results: Iterable[Run]) -> list[Record]:
    """The records of results that can be compared period by period."""
    records = []
    for result in results:
        require(isinstance(result, Run), f"Expected a Result, not {type(result).__name__}.")
        records.append(result.record)
    spans = dict.fromkeys(record.market.calendar for record in records)
    if len(spans) > 1:
        raise DataError(
            f"The results cover different months ({'; '.join(map(str, spans))}). Run them in one "
            "compare."
        )
    return records


def losses_of(predictions: Predictions) -> Losses:
    return Losses.of(predictions.actual, predictions.mean, predictions.rival)


def horizon_of(record: Record, by: Criterion) -> int:
    """How many periods each contribution spans."""
    if by in ("r2_oos", "clark_west") and record.predictions is not None:
        return record.predictions.horizon
    return 1


def _utility(record: Record, ledger: Ledger) -> Floats:
    net = ledger.net
    if len(net) < 2 or not net[-1] > -1:
        return np.full(len(net), np.nan)
    aversion = record.setup.risk_aversion * len(net) / (len(net) - 1)
    over_nothing = utility_lead(net, net.mean(), np.zeros(len(net)), 0.0, aversion)
    return record.market.calendar.periods_per_year * over_nothing


def _sharpe(record: Record, ledger: Ledger) -> Floats:
    """The Sharpe ratio plus each period's first-order influence on it."""
    excess = ledger.net - record.market.risk_free
    mean, variance = mean_and_variance(excess)
    if not (ledger.net[-1] > -1 and variance > NO_VARIANCE):
        return np.full(len(excess), np.nan)
    squares = (excess - mean) ** 2
    influence = excess - mean / 2 * (squares - squares.mean()) / variance
    return np.asarray(influence * math.sqrt(record.market.calendar.periods_per_year / variance))

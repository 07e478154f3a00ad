"""The scores of one asset among several."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from backtest.errors import DataError, unknown_name
from backtest.scores.record import Predictions, Record
from backtest.scores.table import SCORES
from backtest.scores.tracks import Rows, Tracks
from backtest.statistics.rows import Values

# Returns, risk and costs belong to the portfolio. These need only one asset's weights.
_OF_WEIGHTS = ("periods", "switches", "mean_weight", "timing_t", "timing_p")


def scores_of_asset(record: Record, asset: str, rows: Rows, lags: int | None) -> list[Values]:
    """Those of its forecasts and weights, over the ``rows`` in which it has a return."""
    market = record.market
    if asset not in market.assets:
        raise DataError(unknown_name("asset", asset, market.assets))
    column = market.assets.index(asset)
    chosen = np.zeros(market.calendar.length, bool)
    chosen[rows] = ~np.isnan(market.returns[rows, column])
    if not chosen.any():
        raise DataError(f"{asset!r} has no return in the periods chosen.")
    days = market.days and replace(market.days, returns=market.days.returns[:, [column]])
    alone = replace(
        record,
        market=replace(market, assets=(asset,), returns=market.returns[:, [column]], days=days),
        ledger=replace(record.ledger, weights=record.ledger.weights[:, [column]]),
        predictions=_predictions_of(record.predictions, asset, column),
    )
    tracks = Tracks(alone, chosen, lags)
    return [
        score.of(tracks) if score.needs == "forecast" or name in _OF_WEIGHTS else math.nan
        for name, score in SCORES.items()
    ]


def _predictions_of(made: Predictions | None, asset: str, column: int) -> Predictions | None:
    if made is None or made.portfolio is not None:
        return None
    mean, rival, actual = (one[:, column].copy() for one in (made.mean, made.rival, made.actual))
    prefix = f"{asset}: "
    details = {
        name.removeprefix(prefix): values
        for name, values in made.details.items()
        if name.startswith(prefix)
    }
    return replace(made, mean=mean, rival=rival, actual=actual, details=details)

"""One asset of a dataset, to study by itself."""

from dataclasses import replace

import numpy as np

from backtest.data.dataset import Dataset
from backtest.errors import DataError, unknown_name


def asset_alone(data: Dataset, asset: str) -> Dataset:
    """The periods in which ``asset`` has returns, with every predictor and its timing."""
    if asset not in data.assets:
        raise DataError(unknown_name("asset", asset, data.assets))
    if len(data.assets) == 1:
        return data
    own = [data.assets.index(asset)]
    returns = data.panel.returns[:, own]
    days = data.days and replace(data.days, returns=data.days.returns[:, own])
    first, last = np.flatnonzero(np.isfinite(returns[:, 0]))[[0, -1]].tolist()
    alone = data._with(assets=(asset,), _returns=returns, days=days)
    return alone.between(data.calendar.period(first), data.calendar.period(last))

"""One asset of a dataset, to study by itself."""

import numpy as np

from backtest.data.dataset import Dataset
from backtest.errors import DataError, unknown_name


def asset_alone(data: Dataset, asset: str) -> Dataset:
    """The periods in which ``asset`` has returns, with every predictor and its timing."""
    if asset not in data.assets:
        raise DataError(unknown_name("asset", asset, data.assets))
    if len(data.assets) == 1:
        return data
    alone = data._with(_earned=data._earned.alone(asset))
    first, last = np.flatnonzero(np.isfinite(alone._earned.returns[:, 0]))[[0, -1]].tolist()
    return alone.between(data.calendar.period(first), data.calendar.period(last))

"""What every strategy is scored against: the historical mean and a benchmark."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import KW_ONLY
from typing import Any

import numpy as np
import pandas as pd

from backtest.arrays import Flags, Floats
from backtest.plugins.answers import checked_weights
from backtest.plugins.base import Strategy, Target, Weights
from backtest.plugins.closed import without_closed
from backtest.plugins.forecast import ForecastPath, ready_part
from backtest.plugins.history import History
from backtest.plugins.listing import listing
from backtest.plugins.pairs import check_sample_settings, target_moments
from backtest.plugins.paths import PathSignal, PathStrategy, frozen


@frozen
class HistoricalMean(PathSignal):
    """The mean of every completed target so far, or of the last ``window``, for each asset.

    ``target``, "simple" or "log", and ``horizon`` say which excess return is averaged. It starts
    once ``min_periods`` of them are complete. Few forecasts beat it (Welch and Goyal 2008).

    >>> from backtest import Timing, datasets, run
    >>> from signals import HistoricalMean
    >>> from strategies import MeanVariance
    >>> signal = HistoricalMean(window=240)
    >>> result = run(Timing(signal, MeanVariance()), datasets.sample(), start="2010-01")
    >>> print(f"{result.next.forecast:.2%}")
    0.51%
    """

    _: KW_ONLY
    window: int | None = None
    target: Target = "simple"
    horizon: int = 1
    min_periods: int = 1

    def __post_init__(self) -> None:
        check_sample_settings(self.target, self.horizon, self.window, self.min_periods, least=1)

    def forecast_path(self, history: History, first: int) -> ForecastPath:
        means, variances = zip(
            *(self.moments(history, first, asset) for asset in range(len(history.assets))),
            strict=True,
        )
        if len(means) == 1:
            return ready_part(ForecastPath(first, means[0], variances[0]))
        return ready_part(ForecastPath(first, np.column_stack(means)))

    def moments(self, history: History, first: int, asset: int) -> tuple[Floats, Floats]:
        """One asset's means and sample variances from row ``first`` on; NaN until it is ready."""
        sizes, means, scatters = target_moments(
            history, first, [asset], window=self.window, target=self.target, horizon=self.horizon
        )
        mean = np.where(sizes >= self.min_periods, means[:, 0], np.nan)
        return mean, scatters[:, 0, 0] / np.where(sizes > 1, sizes - 1, np.nan)


@frozen
class EqualWeight(PathStrategy):
    """The same share of wealth in every asset that has begun to trade, restored each period.

    >>> import numpy as np
    >>> import pandas as pd
    >>> from backtest import Dataset, run
    >>> from strategies import EqualWeight
    >>> noise = np.random.default_rng(0).normal(0.005, [0.04, 0.02], (120, 2))
    >>> months = pd.period_range("2000-01", periods=120, freq="M")
    >>> data = Dataset(pd.DataFrame(noise, months, ["stocks", "bonds"]), risk_free=0.002)
    >>> print(run(EqualWeight(), data).next.weights.round(2).to_dict())
    {'stocks': 0.5, 'bonds': 0.5}
    """

    def weight_path(self, history: History, first: int) -> Floats:
        path = np.ones((len(history) + 1 - first, len(history.assets)))
        if path.shape[1] > 1:
            path[0] = [asset not in history.layout.unlisted for asset in history.assets]
            latest = history.returns[max(first - 1, 0) :]
            path[len(path) - len(latest) :] = ~np.isnan(latest)
            path = without_closed(path, history, first)
            path /= np.maximum(path.sum(axis=1, keepdims=True), 1)
        return path


@frozen
class ConstantWeights(PathStrategy):
    """Rebalances to the same ``mix`` every period: a number, one per asset, or a dict by asset.

    It waits until every asset in the mix has begun to trade. The default mix is equal weights in
    all the assets, less those that close. ``EqualWeight`` does not wait.

    >>> import numpy as np
    >>> import pandas as pd
    >>> from backtest import Dataset, run
    >>> from strategies import ConstantWeights
    >>> noise = np.random.default_rng(0).normal(0.005, [0.04, 0.02], (120, 2))
    >>> months = pd.period_range("2000-01", periods=120, freq="M")
    >>> data = Dataset(pd.DataFrame(noise, months, ["stocks", "bonds"]), risk_free=0.002)
    >>> print(run(ConstantWeights([0.6, 0.4]), data).next.weights.round(2).to_dict())
    {'stocks': 0.6, 'bonds': 0.4}
    """

    mix: Any = None

    def __post_init__(self) -> None:
        self.store(mix=frozen_weights(self.mix))

    def weight_path(self, history: History, first: int) -> Floats:
        if self.mix is None:
            path = EqualWeight().weight_path(history, first)
            wanted = np.ones(len(history.assets), np.bool_)
        else:
            path = np.empty((len(history) + 1 - first, len(history.assets)))
            path[:] = checked_weights(thawed_weights(self.mix), history.assets)
            wanted = path[0] != 0
            path = without_closed(path, history, first)
        path[: max(_first_row_with(wanted, history) - first, 0)] = np.nan
        return path


@frozen
class BuyAndHold(Strategy):
    """Buys ``mix`` (by default the one asset, or equal weights) and never trades again.

    It waits until every asset that it buys has begun to trade.

    >>> import numpy as np
    >>> import pandas as pd
    >>> from backtest import Dataset, run
    >>> from strategies import BuyAndHold
    >>> noise = np.random.default_rng(0).normal(0.005, [0.04, 0.02], (120, 2))
    >>> months = pd.period_range("2000-01", periods=120, freq="M")
    >>> data = Dataset(pd.DataFrame(noise, months, ["stocks", "bonds"]), risk_free=0.002)
    >>> print(run(BuyAndHold([0.6, 0.4]), data).next.weights.round(2).to_dict())
    {'stocks': 0.36, 'bonds': 0.64}
    """

    mix: Any = None

    def __post_init__(self) -> None:
        vars(self)["mix"] = frozen_weights(self.mix)

    def weights(self, history: History) -> Weights:
        if self.mix is None and len(history.assets) == 1:
            return 1.0
        held = history.held
        if np.any(held):
            return held
        equal = [1 / len(history.assets)] * len(history.assets)
        return ConstantWeights(equal if self.mix is None else self.mix).weights(history)


def _first_row_with(wanted: Flags, history: History) -> int:
    """The first row before which all these assets are known to trade. It may lie past the data."""
    if not history.layout.unlisted:
        return 0
    late = wanted & [asset in history.layout.unlisted for asset in history.assets]
    return int(listing(history)[0][late].max(initial=-1)) + 1


def frozen_weights(weights: Any) -> Any:
    """A per-asset setting in hashable form: a number, a tuple, or (asset, value) pairs."""
    if weights is None:
        return None
    if isinstance(weights, pd.Series) and not isinstance(weights.index, pd.RangeIndex):
        weights = weights.to_dict()
    if isinstance(weights, Mapping):
        return tuple((str(name), frozen_weights(value)) for name, value in weights.items())
    if isinstance(weights, list | tuple | np.ndarray | pd.Series):
        return tuple(map(frozen_weights, weights))
    return weights.item() if isinstance(weights, np.generic) else weights


def thawed_weights(weights: Any) -> Any:
    """The inverse of ``frozen_weights``, as far as pairs go: they become a dict again."""
    named = isinstance(weights, tuple) and all(
        isinstance(pair, tuple) and isinstance(pair[0], str) for pair in weights
    )
    return dict(weights) if named else weights

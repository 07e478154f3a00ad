"""Several strategies in one account."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from backtest import History, Strategy
from backtest.extending import (
    Delay,
    Flags,
    Floats,
    Identity,
    PathStrategy,
    Sleeve,
    delay_of,
    drift,
    drift_as_traded,
    frozen,
    frozen_weights,
    is_number,
    lean_kernel,
    require,
    require_plugin,
)

_ROUNDING = 1e-14


@frozen
class Blend(PathStrategy):
    """Gives each of ``strategies`` its share of wealth, by default an equal one.

    Each is a sleeve that runs as if alone: ``history.held`` is its own holdings. Their trades are
    netted before costs. The ``shares`` are restored every period, except that when the sleeves let
    their weights drift and none trades, the blend does not trade either.

    >>> from backtest import datasets, run
    >>> from strategies import Blend, ConstantWeights, TrendFollowing
    >>> blend = Blend([TrendFollowing(), ConstantWeights(1.0)], shares=[0.3, 0.7])
    >>> run(blend, datasets.sample()).weights["2009-04":"2009-07"].round(2).tolist()
    [0.7, 0.7, 1.0, 1.0]
    """

    strategies: Sequence[Strategy]
    shares: Sequence[float] | None = None

    def __post_init__(self) -> None:
        require(
            isinstance(self.strategies, list | tuple) and self.strategies,
            "Blend takes a list of strategies, such as [TrendFollowing(), RiskParity()].",
        )
        self.store(strategies=tuple(self.strategies), shares=frozen_weights(self.shares))
        for strategy in self.strategies:
            require_plugin(strategy, Strategy)
        if (shares := self.shares) is not None:
            require(
                isinstance(shares, tuple)
                and len(shares) == len(self.strategies)
                and all(is_number(share) and share >= 0 for share in shares)
                and math.isclose(sum(shares), 1),
                f"shares must list a decimal for each of the {len(self.strategies)} strategies, "
                f"none negative and adding up to 1, not {shares!r}.",
            )

    @property
    def risk_aversion(self) -> float | None:
        stated = {getattr(one, "risk_aversion", None) for one in self.strategies} - {None}
        return stated.pop() if len(stated) == 1 else None

    def weight_path(self, history: History, first: int) -> Floats:
        count, assets = len(self.strategies), len(history.assets)
        sleeves = history.state(
            (Blend, Identity(self)), lambda: [Sleeve(history) for _ in range(count)]
        )
        paths = [
            sleeve.weights(strategy, history, first)
            for sleeve, strategy in zip(sleeves, self.strategies, strict=True)
        ]
        shares = self.shares or [1 / count] * count
        weights = np.zeros(paths[0].shape)
        for share, path in zip(shares, paths, strict=True):
            weights += share * path
        # A whole path knows what it held. At one close, that is for the history to say.
        whole = len(weights) > 1
        if not whole:
            if any(np.isnan(sleeve.before[0]) for sleeve in sleeves):
                return weights
            paths = [
                np.vstack([one.before, path]) for one, path in zip(sleeves, paths, strict=True)
            ]
        since = first if whole else first - 1
        returns = np.array(history.returns[since:], order="C").reshape(-1, assets)
        bills, held = history.risk_free[since:].copy(), np.empty(assets)
        idle = np.empty(len(bills), bool)
        _find_idle(np.array(paths), returns, bills, held, idle)
        if whole:
            _stand_still_when_idle(weights, returns, bills, delay_of(history, first), held, idle)
        else:
            held[:] = history.held
            _stand_still(weights[0], held, idle[0])
        return weights


@lean_kernel
def _find_idle(paths: Floats, returns: Floats, bills: Floats, held: Floats, idle: Flags) -> None:
    """Flag the closes at which no sleeve trades, though the weights of one have drifted.

    A sleeve that is all in one asset, or in bills, cannot drift, so it says nothing either way.
    """
    for row in range(len(idle)):
        traded = drifted = False
        for path in paths:
            drift(path, returns, bills, row, held)
            for asset in range(len(held)):
                traded |= path[row + 1, asset] != held[asset]
                drifted |= abs(path[row, asset] - held[asset]) > _ROUNDING
        idle[row] = drifted and not traded


@lean_kernel
def _stand_still(weights: Floats, held: Floats, idle: bool) -> None:
    """Answer exactly what is held, if the sleeves are idle or the trade would be rounding."""
    gap = 0.0
    for asset in range(len(held)):
        gap += abs(weights[asset] - held[asset])
    if idle or gap < _ROUNDING:
        for asset in range(len(held)):
            weights[asset] = held[asset]


@lean_kernel
def _stand_still_when_idle(
    weights: Floats, returns: Floats, bills: Floats, delay: Delay | None, held: Floats, idle: Flags
) -> None:
    for row in range(len(idle)):
        if drift_as_traded(weights, returns, bills, row, held, delay) > -1.0:
            _stand_still(weights[row + 1], held, idle[row])

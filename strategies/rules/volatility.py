"""Rules that scale another rule's weights by their risk."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import KW_ONLY

import numpy as np

from backtest import Allocation, History, SettingsError
from backtest.extending import (
    Floats,
    ForecastPath,
    Ints,
    Mandate,
    frozen,
    keep_rows_within,
    require_count,
    require_positive,
)
from strategies.bounds import DEFAULT_BOUNDS, assets_seen
from strategies.rules.batches import Batch, Fill, Swept, is_positive, is_whole, reach_of, settings
from strategies.rules.constant import ConstantMix
from strategies.rules.inner import stated_limits, wanted_by
from strategies.rules.scaling import manage, scale_managed, scale_to_target
from strategies.rules.trading import TradingLimit
from strategies.rules.wrapper import (
    Wrapper,
    covariances,
    just_earned,
    memory_of,
)

# This floor on the variance sends a riskless holding to the leverage limit.
_LEAST_VARIANCE = 1e-100


@frozen
class RiskScaling(Wrapper):
    """Multiplies the weights of ``rule``, up to a sum of absolute weights of ``max_leverage``.

    Limits that were stated on ``rule`` hold too. Its default bounds give way to ``max_leverage``.
    """

    rule: Allocation = ConstantMix()
    _: KW_ONLY
    max_leverage: float = 1.5
    uses_variance = True

    def __post_init__(self) -> None:
        super().__post_init__()
        require_positive("max_leverage", self.max_leverage)
        if isinstance(self.rule, TradingLimit):
            own, inner = type(self).__name__, type(self.rule).__name__
            raise SettingsError(f"{own} would undo {inner}. Write {inner}({own}(rule)) instead.")

    @abstractmethod
    def scales(
        self, wanted: Floats, variance: Floats, forecasts: ForecastPath, history: History
    ) -> Floats:
        """Each row's multiple of the ``wanted`` weights, whose return has this ``variance``."""

    def mandate(self, assets: tuple[str, ...], history: History) -> Mandate:
        unstated = getattr(self.rule, "bounds", None) is DEFAULT_BOUNDS
        inner = stated_limits(self.rule, assets) if unstated else super().mandate(assets, history)
        return inner._replace(gross=min(inner.gross, float(self.max_leverage)))

    def weight_path(self, forecasts: ForecastPath, history: History) -> Floats:
        wanted = wanted_by(self.rule, forecasts, history)
        matrices = covariances(forecasts)
        # An asset that has no variance yet is left out, as it is by MeanVariance.
        wanted = wanted * ~np.isnan(matrices.diagonal(axis1=1, axis2=2))
        variance = np.einsum("ti,tij,tj->t", wanted, np.nan_to_num(matrices), wanted)
        scales = self.scales(wanted, np.maximum(variance, _LEAST_VARIANCE), forecasts, history)
        mandate = self.mandate(assets_seen(forecasts, history), history)
        most = mandate.gross / np.maximum(np.abs(wanted).sum(axis=1), _LEAST_VARIANCE)
        unknown = np.isnan(matrices).all(axis=(1, 2))
        scales = np.where(unknown, np.nan, np.minimum(scales, most))
        # Rounding could carry a lone weight just past the limit.
        weights = np.ascontiguousarray(wanted * scales[:, None]).clip(-mandate.gross, mandate.gross)
        keep_rows_within(
            weights, np.ascontiguousarray(wanted), mandate, np.ascontiguousarray(matrices)
        )
        return weights.reshape(forecasts.mean.shape)

    def _capped(self, inner: Batch, cap: Floats) -> Batch:
        """``mandate``, for a batch."""
        limits = inner.stated._replace(gross=np.minimum(inner.stated.gross, cap))
        return inner._replace(valid=inner.valid & is_positive(cap), limits=limits, stated=limits)


@frozen
class VolatilityTarget(RiskScaling):
    """Scales the holding of ``rule`` so that its predicted yearly volatility is ``volatility``.

    The rule decides the direction and the mix; where it holds nothing, nothing is held.
    ``max_leverage`` caps the sum of absolute weights.

    >>> from backtest import datasets, run
    >>> from strategies import ConstantWeights, VolatilityTarget
    >>> result = run(VolatilityTarget(ConstantWeights(1.0), volatility=0.1), datasets.sample())
    >>> print(f"{result.summary(start='1950')['volatility']:.0%}")
    11%
    """

    _: KW_ONLY
    volatility: float = 0.10

    def __post_init__(self) -> None:
        super().__post_init__()
        require_positive("volatility, a yearly decimal,", self.volatility, most=1.0)

    def scales(
        self, wanted: Floats, variance: Floats, forecasts: ForecastPath, history: History
    ) -> Floats:
        return np.asarray(self.volatility / np.sqrt(history.periods_per_year * variance))

    def batch_around(self, inner: Batch, swept: Swept) -> Batch | None:
        found = settings(self, swept, len(inner.valid), volatility=(), max_leverage=())
        if found is None:
            return None
        volatility, batch = found[0], self._capped(inner, found[1])

        def prepare(forecasts: ForecastPath, history: History) -> Fill:
            wanted, reach = inner.prepare(forecasts, history), reach_of(forecasts, history)

            def fill(variants: Ints, weights: Floats) -> None:
                wanted(variants, weights)
                scale_to_target(weights, reach, volatility[variants], batch.limits.of(variants))

            return fill

        valid = batch.valid & (volatility > 0) & (volatility <= 1)
        return batch._replace(valid=valid, prepare=prepare)


class _Record:
    """The last row of a run so far, and its running ``sums``."""

    def __init__(self) -> None:
        self._last: dict[int, Floats] = {}
        self.sums = np.zeros(5)

    def shifted(self, values: Floats, first: int) -> Floats:
        """For each row from ``first``, the values of the row before; NaN if there are none."""
        earlier = np.empty(values.shape)
        earlier[0], earlier[1:] = self._last.get(first - 1, np.nan), values[:-1]
        self._last = {first + len(values) - 1: values[-1]}
        return earlier


@frozen
class VolatilityManaged(RiskScaling):
    """Multiplies the weights of ``rule`` by a constant over the variance (Moreira and Muir 2017).

    The constant is set in real time: it would have given the managed and the unmanaged returns the
    same volatility over the run so far. The rule is left alone for the first ``min_periods``.
    ``max_leverage`` caps the sum of absolute weights.

    >>> from backtest import datasets, run
    >>> from strategies import ConstantWeights, VolatilityManaged
    >>> result = run(VolatilityManaged(ConstantWeights(1.0)), datasets.sample(), start="1950-01")
    >>> print(f"{result.weights['2009-01']:.2f}")
    0.98
    """

    _: KW_ONLY
    min_periods: int = 24

    def __post_init__(self) -> None:
        super().__post_init__()
        require_count("min_periods", self.min_periods, least=2)

    def scales(
        self, wanted: Floats, variance: Floats, forecasts: ForecastPath, history: History
    ) -> Floats:
        # The variance of one unit of the holding, so that the rule's own sizing is kept.
        precision = np.abs(wanted).sum(axis=1) ** 2 / variance
        usable = np.where(variance > _LEAST_VARIANCE, precision, 0.0)
        holding = wanted if forecasts.portfolio is None else wanted * forecasts.portfolio
        memory = memory_of(self, forecasts, history, _Record)
        before = memory.shifted(np.column_stack([usable, holding]), forecasts.first)
        earned = just_earned(history.excess, forecasts)
        plain = np.where(before[:, 1:] == 0, 0.0, before[:, 1:] * earned).sum(axis=1)
        ratios = np.empty(len(plain))
        manage(plain, before[:, 0].copy(), memory.sums, float(self.min_periods), ratios)
        return np.where(np.isnan(ratios), 1.0, np.sqrt(ratios) * precision)

    def batch_around(self, inner: Batch, swept: Swept) -> Batch | None:
        found = settings(self, swept, len(inner.valid), min_periods=(), max_leverage=())
        if found is None or not is_whole(swept, "min_periods"):
            return None
        least, batch = found[0], self._capped(inner, found[1])

        def prepare(forecasts: ForecastPath, history: History) -> Fill:
            wanted, reach = inner.prepare(forecasts, history), reach_of(forecasts, history)
            variance = np.maximum(covariances(forecasts).ravel(), _LEAST_VARIANCE)
            usable = np.where(variance > _LEAST_VARIANCE, 1 / variance, 0.0)
            earned = just_earned(history.excess, forecasts).ravel()
            rows = np.array([reach, 1 / variance, np.append(np.nan, usable[:-1]), earned])

            def fill(variants: Ints, weights: Floats) -> None:
                wanted(variants, weights)
                room = np.zeros((3, max(len(earned), 5)))
                scale_managed(weights, rows, least[variants], batch.limits.of(variants), room)

            return fill

        return batch._replace(valid=batch.valid & (least >= 2), prepare=prepare, remembers=True)

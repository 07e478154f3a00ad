"""A different signal in each state."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from backtest import History, SettingsError, Signal
from backtest.extending import NO_STATE, Floats, ForecastPath, frozen, require, require_count
from signals.composite import Composite, once_all_ready
from signals.regimes.base import Regime, as_regime, regime_states, states_at_origins

_UNKNOWN = "today's state is unknown, so the signals' forecasts are averaged"


@frozen
class Switch(Composite):
    """Forecasts with the signal that ``by_state`` gives for today's state of ``regime``.

    Every signal is asked every period, and it starts when all are ready. They must share a target
    and a horizon. Each learns from all periods, unless it is given the regime too.

    >>> from backtest import Timing, datasets, run
    >>> from signals import MedianCut, Momentum, Regression, Switch
    >>> from strategies import MeanVariance
    >>> signal = Switch(MedianCut("dfy"), {0: Regression("tbl"), 1: Regression(Momentum())})
    >>> result = run(Timing(signal, MeanVariance()), datasets.sample(), start="2017-01")
    >>> print(f"{result.next.forecast:.2%}")
    0.62%
    """

    regime: str | Regime
    by_state: Mapping[int, Signal]

    def __post_init__(self) -> None:
        as_regime(self.regime)
        require(
            isinstance(self.by_state, Mapping | tuple) and self.by_state,
            "Switch takes a signal for each state, as in {0: low, 1: high}.",
        )
        chosen = dict(self.by_state)
        for state in chosen:
            require_count("A state", state, least=0)
        self.adopt(chosen.values())
        self.store(by_state=tuple(sorted(chosen.items())))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.regime!r}, {dict(self.by_state)!r})"

    def forecast_path(self, history: History, first: int) -> ForecastPath:
        chosen = dict(self.by_state)
        paths = once_all_ready(chosen.values(), history, first)
        first = paths[0].first
        if len(paths[0]) == 0:
            return ForecastPath(first, np.empty(0))
        states = states_at_origins(regime_states(self.regime, history), first)
        unknown = states == NO_STATE
        picks = states == np.array(list(chosen))[:, None]
        for row in np.flatnonzero(~picks.any(axis=0) & ~unknown)[:1].tolist():
            month = history.layout.calendar.period(first + row - 1)
            raise SettingsError(f"no signal is given for state {states[row]}, that of {month}.")
        require(
            len({path.portfolio is None for path in paths}) == 1,
            "Either every signal in a Switch forecasts a portfolio, or none does.",
        )
        require(
            paths[0].portfolio is None or not unknown.any(),
            "Forecasts of different portfolios cannot be averaged while the state is unknown.",
        )

        def picked(values: list[Any]) -> Any:
            if any(value is None for value in values):
                return None
            stacked = np.array(values)
            result = stacked[picks.argmax(axis=0), np.arange(len(states))]
            result[unknown] = stacked[:, unknown].mean(axis=0)
            return result

        details: dict[str, Floats] = {"state": np.where(unknown, np.nan, states)}
        if (naive := picked([path.details.get("sample_mean") for path in paths])) is not None:
            details["sample_mean"] = naive
        fallbacks = dict.fromkeys((first + np.flatnonzero(unknown)).tolist(), _UNKNOWN)
        for state, path, used in zip(chosen, paths, picks, strict=True):
            details |= {f"state {state}: {name}": values for name, values in path.details.items()}
            fallbacks |= {row: why for row, why in path.fallbacks.items() if used[row - first]}
        return ForecastPath(
            first,
            picked([path.mean for path in paths]),
            picked([path.variance for path in paths]),
            picked([path.portfolio for path in paths]),
            details,
            fallbacks,
        )

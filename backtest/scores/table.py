"""Every score of a run, for any choice of its periods."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from backtest.arrays import Floats
from backtest.ledger import Ledger
from backtest.scores.record import Predictions, Record
from backtest.statistics import performance
from backtest.statistics.accuracy import Losses
from backtest.statistics.break_even import break_even_utility, break_even_wealth
from backtest.statistics.performance import annual_ratio, mean_and_variance
from backtest.statistics.significance import (
    henriksson_merton,
    overlap_lags,
    t_ratio,
    upper_tail,
    utilities,
)

SCORES = (
    "periods", "mean_return", "growth", "volatility", "sharpe", "cer", "max_drawdown", "wealth",
    "turnover", "switches", "ruined",
    "cer_gain", "cer_gain_p", "break_even_cost_cer",
    "cer_vs_benchmark", "cer_vs_benchmark_p", "active_return", "tracking_error",
    "information_ratio", "break_even_cost",
    "r2_oos", "r2_oos_own_sample", "clark_west", "clark_west_p",
    "hm_up", "hm_down", "hm_p",
)  # fmt: skip
Rows = Any
"""A slice or a boolean mask of a run's periods."""


@dataclass(frozen=True, eq=False)
class Track:
    """A ledger over the chosen periods, up to ruin if that comes."""

    net: Floats
    gross: Floats
    turnover: Floats
    ruined: bool
    mean: float
    variance: float

    @classmethod
    def of(cls, ledger: Ledger, rows: Rows) -> Track:
        net, gross, turnover = ledger.net[rows], ledger.gross[rows], ledger.turnover[rows]
        ruined = not net[-1] > -1
        if ruined:
            alive = ~np.isnan(net)
            net, gross, turnover = net[alive], gross[alive], turnover[alive]
        return cls(net, gross, turnover, ruined, *mean_and_variance(net))


def scores(record: Record, rows: Rows, lags: int | None = None) -> dict[str, float]:
    """The scores that apply. ``lags`` are Newey-West lags for the tests."""
    own = Track.of(record.ledger, rows)
    found = ledger_scores(record, record.ledger, rows, own)
    found |= _against_passive(record, own, Track.of(record.passive, rows), lags or 0)
    if record.rival is not None:
        found |= _against_rival(record, own, Track.of(record.rival, rows), lags or 0)
    if record.predictions is not None:
        found |= _accuracy(record.predictions, rows, lags)
    return found


def ledger_scores(record: Record, ledger: Ledger, rows: Rows, track: Track) -> dict[str, float]:
    """The scores that need no comparison."""
    per_year = record.market.calendar.periods_per_year
    risk_free = record.market.risk_free[rows]
    found = {"periods": float(len(risk_free)), "ruined": float(track.ruined), "wealth": 0.0}
    if len(track.net) == 0:
        return found
    wealth, growth, drawdown = performance.compounded(track.net, len(risk_free) / per_year)
    alive = ledger.weights if not track.ruined else ledger.weights[~np.isnan(ledger.net)]
    changes = np.zeros(len(ledger.net))
    changes[: len(alive)] = performance.switches(alive)
    found |= {
        "mean_return": per_year * track.mean,
        "growth": growth,
        "volatility": math.sqrt(per_year * track.variance),
        "max_drawdown": drawdown,
        "wealth": wealth,
        "turnover": per_year * float(np.add.reduce(track.turnover)) / len(track.turnover),
        "switches": float(np.count_nonzero(changes[rows])),
    }
    if not track.ruined:
        found["sharpe"] = annual_ratio(*mean_and_variance(track.net - risk_free), per_year)
        found["cer"] = _cer(record, track)
    return found


def _cer(record: Record, track: Track) -> float:
    return performance.certainty_equivalent(
        track.mean, track.variance, record.setup.risk_aversion,
        record.market.calendar.periods_per_year,
    )  # fmt: skip


def _cer_lead(record: Record, own: Track, other: Track, lags: int) -> tuple[float, float]:
    """The difference in certainty-equivalent return, and its one-sided delta-method p-value."""
    aversion = record.setup.risk_aversion
    lead = utilities(own.net, own.mean, aversion) - utilities(other.net, other.mean, aversion)
    return _cer(record, own) - _cer(record, other), upper_tail(t_ratio(lead, lags))


def _against_passive(record: Record, own: Track, passive: Track, lags: int) -> dict[str, float]:
    if own.ruined or passive.ruined:
        if own.ruined and passive.ruined:
            return {}
        return {"break_even_cost": -math.inf if own.ruined else math.inf}
    per_year = record.market.calendar.periods_per_year
    active, active_variance = mean_and_variance(own.net - passive.net)
    lead, p_value = _cer_lead(record, own, passive, lags)
    return {
        "cer_vs_benchmark": lead,
        "cer_vs_benchmark_p": p_value,
        "active_return": per_year * active,
        "tracking_error": math.sqrt(per_year * active_variance),
        "information_ratio": annual_ratio(active, active_variance, per_year),
        "break_even_cost": break_even_wealth(
            own.gross, own.turnover, passive.gross, passive.turnover
        ),
    }


def _against_rival(record: Record, own: Track, rival: Track, lags: int) -> dict[str, float]:
    if own.ruined or rival.ruined:
        return {}
    gain, p_value = _cer_lead(record, own, rival, lags)
    return {
        "cer_gain": gain,
        "cer_gain_p": p_value,
        "break_even_cost_cer": break_even_utility(
            own.gross, own.turnover, rival.gross, rival.turnover, record.setup.risk_aversion
        ),
    }


def _accuracy(predictions: Predictions, rows: Rows, lags: int | None) -> dict[str, float]:
    actual, mean = predictions.actual[rows], predictions.mean[rows]
    losses = Losses.of(actual, mean, predictions.rival[rows])
    statistic = losses.clark_west(overlap_lags(predictions.horizon) if lags is None else lags)
    found = {"r2_oos": losses.r2(), "clark_west": statistic, "clark_west_p": upper_tail(statistic)}
    if mean.ndim > 1:
        return found
    sample_mean = predictions.details.get("sample_mean")
    if sample_mean is not None and sample_mean.dtype == float:
        found["r2_oos_own_sample"] = Losses.of(actual, mean, sample_mean[rows]).r2()
    complete = slice(None) if predictions.horizon == 1 else ~np.isnan(actual)
    up, down, p_value = henriksson_merton(mean[complete] > 0, actual[complete] > 0)
    # The exact test counts independent calls, which overlapping targets are not.
    found |= {
        "hm_up": up,
        "hm_down": down,
        "hm_p": p_value if predictions.horizon == 1 else math.nan,
    }
    return found

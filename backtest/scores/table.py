"""The one table of scores, which single runs, sweeps, bootstraps and reports all read."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from backtest.errors import SettingsError, require, require_choice, unknown_name
from backtest.scores.tracks import Track, Tracks
from backtest.statistics.break_even import break_even_utility, break_even_wealth
from backtest.statistics.downside import expected_shortfall
from backtest.statistics.performance import annual_ratio, mean_and_variance
from backtest.statistics.rows import Values, only_where
from backtest.statistics.significance import t_ratio, upper_tail, utility_lead

Needs = Literal["ledger", "benchmark", "rival", "forecast"]


@dataclass(frozen=True)
class Score:
    """``formula`` reduces the last axis, so that it scores one run or a block of variants alike.

    ``name`` is its key in a summary, and ``label`` its heading in a report. ``format`` is one of
    Python's, or "bp" or "p". A score is NaN for a run that lacks what it ``needs``; one that needs
    only a ledger is given for the benchmark too. ``add_score`` puts it in every summary.
    """

    name: str
    label: str
    format: str
    formula: Callable[[Tracks], Values]
    needs: Needs = "ledger"

    def of(self, run: Tracks) -> Values:
        lacking = (self.needs == "rival" and run.record.rival is None) or (
            self.needs == "forecast" and run.record.predictions is None
        )
        return math.nan if lacking else self.formula(run)


def _lead_p(run: Tracks, other: Track) -> Values:
    """The one-sided delta-method p-value of a lead in certainty-equivalent return."""
    own = run.own
    lead = utility_lead(own.net, own.moments[0], other.net, other.moments[0], run.risk_aversion)
    return only_where(own.survived & other.survived, upper_tail(t_ratio(lead, run.lags or 0)))


def _cost_that_erases_cer(run: Tracks, other: Track) -> Values:
    own, aversion = run.own, run.risk_aversion
    found = break_even_utility(own.gross, own.turnover, other.gross, other.turnover, aversion)
    return only_where(own.survived & other.survived, found)


def _cost_that_equals_wealth(run: Tracks) -> Values:
    own, other = run.own, run.benchmark
    found = break_even_wealth(own.gross, own.turnover, other.gross, other.turnover)
    both = own.survived & other.survived
    if both is np.True_:
        return found
    alone = np.where(own.survived, math.inf, np.where(other.survived, -math.inf, math.nan))
    return np.where(both, found, alone)[()]


def _gain_from_lower_variance(run: Tracks) -> Values:
    """The part of ``cer_from_timing`` that does not come from the mean return."""
    return run.cer_of((0.0, run.costless[1] - run.constant[1]))


def _r2_against_own_sample(run: Tracks) -> Values:
    mean = run.predictions.details.get("sample_mean")
    if mean is None or mean.dtype != float or run.predictions.mean.ndim > 1:
        return math.nan
    return run.losses_beside(mean).r2()


# fmt: off
_IN_SUMMARY = (
    Score("periods", "Periods", ",.0f", lambda run: run.periods),
    Score("mean_return", "Mean return a year", ".2%",
          lambda run: run.per_year * run.own.moments[0]),
    Score("growth", "Growth a year", ".2%", lambda run: run.course.growth**run.per_year - 1),
    Score("volatility", "Volatility a year", ".2%",
          lambda run: (run.per_year * run.own.moments[1]) ** 0.5),
    Score("sharpe", "Sharpe ratio", ".3f", lambda run: run.sharpe(run.own)),
    Score("cer", "CER a year", ".2%", lambda run: run.cer(run.own)),
    Score("max_drawdown", "Worst month-end drawdown", ".1%", lambda run: run.course.drawdown),
    Score("wealth", "Wealth from 1", ",.2f", lambda run: run.course.wealth),
    Score("turnover", "Turnover a year", ".2f",
          lambda run: run.per_year * mean_and_variance(run.own.turnover, until_ruin=True)[0]),
    Score("switches", "Switches", ",.0f", lambda run: run.switches),
    Score("ruined", "Ruined", ".0f", lambda run: ~run.own.survived),
    Score("cer_gain", "CER gain a year", "+.2%",
          lambda run: run.cer(run.own) - run.cer(run.rival), "rival"),
    Score("cer_gain_p", "CER gain p (nominal)", "p",
          lambda run: _lead_p(run, run.rival), "rival"),
    Score("break_even_cost_cer", "Cost that erases CER gain", "bp",
          lambda run: _cost_that_erases_cer(run, run.rival), "rival"),
    Score("cer_vs_benchmark", "CER over benchmark", "+.2%",
          lambda run: run.cer(run.own) - run.cer(run.benchmark), "benchmark"),
    Score("cer_vs_benchmark_p", "CER over benchmark p (nominal)", "p",
          lambda run: _lead_p(run, run.benchmark), "benchmark"),
    Score("active_return", "Active return a year", "+.2%",
          lambda run: run.per_year * run.active[0], "benchmark"),
    Score("tracking_error", "Tracking error a year", ".2%",
          lambda run: (run.per_year * run.active[1]) ** 0.5, "benchmark"),
    Score("information_ratio", "Information ratio", ".3f",
          lambda run: annual_ratio(*run.active, run.per_year), "benchmark"),
    Score("break_even_cost", "Cost that evens wealth", "bp", _cost_that_equals_wealth, "benchmark"),
    Score("r2_oos", "Out-of-sample R²", "+.2%", lambda run: run.losses.r2(), "forecast"),
    Score("r2_oos_own_sample", "R² against its own sample's mean", "+.2%",
          _r2_against_own_sample, "forecast"),
    Score("clark_west", "Clark-West t", ".2f", lambda run: run.clark_west, "forecast"),
    Score("clark_west_p", "Clark-West p (nominal)", "p",
          lambda run: upper_tail(run.clark_west), "forecast"),
    Score("hm_up", "Up periods called", ".1%", lambda run: run.calls[0], "forecast"),
    Score("hm_down", "Down periods called", ".1%", lambda run: run.calls[1], "forecast"),
    Score("hm_p", "Henriksson-Merton p (nominal)", "p", lambda run: run.calls[2], "forecast"),
    Score("mean_weight", "Mean weight", ".0%",
          lambda run: only_where(run.own.survived, run.positions.invested)),
    Score("cer_from_exposure", "From exposure", "+.2%",
          lambda run: run.cer_of(run.constant) - run.cer(run.benchmark), "benchmark"),
    Score("cer_from_timing", "From timing", "+.2%",
          lambda run: run.cer_of(run.costless) - run.cer_of(run.constant), "benchmark"),
    Score("cer_from_costs", "From costs", "+.2%",
          lambda run: run.cer(run.own) - run.cer_of(run.costless), "benchmark"),
    Score("break_even_cost_benchmark", "Cost that erases the lead", "bp",
          lambda run: _cost_that_erases_cer(run, run.benchmark), "benchmark"),
    Score("timing_t", "Timing t", ".2f", lambda run: run.timing.t, "benchmark"),
    Score("timing_p", "Timing p", "p", lambda run: upper_tail(run.timing.guarded_t), "benchmark"),
    Score("forecast_p", "Forecast p", "p", lambda run: run.forecast_timing.p, "forecast"),
    Score("sortino", "Sortino ratio", ".3f", lambda run: run.course.sortino * run.per_year**0.5),
    Score("expected_shortfall", "Expected shortfall, 5%", ".2%",
          lambda run: expected_shortfall(run.own.net)),
    Score("time_under_water", "Most months under water, by month end", ",.0f",
          lambda run: run.course.periods_under_water * run.record.market.calendar.months),
    Score("max_drawdown_daily", "Worst drawdown by day", ".1%", lambda run: run.daily_drawdown),
)
_ON_REQUEST = (
    Score("cer_from_volatility_timing", "From timing volatility", "+.2%",
          _gain_from_lower_variance, "benchmark"),
    Score("sharpe_gain", "Sharpe ratio gain", "+.3f",
          lambda run: run.sharpe(run.own) - run.sharpe(run.rival), "rival"),
    Score("sharpe_vs_benchmark", "Sharpe ratio over benchmark", "+.3f",
          lambda run: run.sharpe(run.own) - run.sharpe(run.benchmark), "benchmark"),
    Score("diebold_mariano", "Diebold-Mariano t", ".2f",
          lambda run: run.losses.diebold_mariano(run.predictions.horizon), "forecast"),
    Score("mse_f", "MSE-F", ".2f",
          lambda run: run.losses.mse_f(run.predictions.horizon), "forecast"),
    Score("enc_new", "ENC-NEW", ".2f",
          lambda run: run.losses.enc_new(run.predictions.horizon), "forecast"),
)
# fmt: on
SCORES = {score.name: score for score in _IN_SUMMARY}
"""The scores of ``summary``, in its order."""
EVERY_SCORE = SCORES | {score.name: score for score in _ON_REQUEST}
SCORED_AT = Score("risk_aversion", "Risk aversion", "g", lambda run: run.risk_aversion)
"""Sweeps note it beside each variant's scores."""
_BUILT_IN = frozenset([*EVERY_SCORE, SCORED_AT.name])


def add_score(score: Score) -> None:
    """Give every summary and sweep one more score. Adding it again replaces it."""
    require(isinstance(score, Score), f"add_score takes a Score, not {score!r}.")
    require_choice("needs", score.needs, ("ledger", "benchmark", "rival", "forecast"))
    taken = score.name == "error" or is_built_in_score(score)
    require(not taken, f"There is already a score {score.name!r}.")
    SCORES[score.name] = EVERY_SCORE[score.name] = score


def is_built_in_score(score: Score) -> bool:
    return score.name in _BUILT_IN


def may_read_turnover(score: Score) -> bool:
    of_trades = score.name.startswith(("turnover", "break_even", "max_drawdown_daily"))
    return of_trades or not is_built_in_score(score)


def score_named(name: str) -> Score:
    if not isinstance(name, str) or name not in EVERY_SCORE:
        raise SettingsError(unknown_name("score", name, EVERY_SCORE))
    return EVERY_SCORE[name]


def measure(run: Tracks, scores: Iterable[Score]) -> list[Values]:
    if run.record.rival is None or run.record.predictions is None:
        return [score.of(run) for score in scores]
    return [score.formula(run) for score in scores]

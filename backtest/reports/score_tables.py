"""Which scores stand in which table. One table has one baseline, and names it."""

from __future__ import annotations

from collections.abc import Iterable

from backtest.reports.labels import NO_BREAK_EVEN, NOMINAL
from backtest.scores.run import Run
from backtest.scores.table import SCORES

MAIN_SCORES = (
    "cer_vs_benchmark", "sharpe", "mean_weight", "turnover", "switches",
    "break_even_cost_benchmark",
)  # fmt: skip
LEAD_SCORES = ("cer_from_exposure", "cer_from_timing", "cer_from_costs", "timing_t", "timing_p")
RIVAL_SCORES = ("r2_oos", "r2_oos_own_sample", "forecast_p", "cer_gain", "break_even_cost_cer")
RISK_SCORES = (
    "growth", "wealth", "volatility", "sortino", "expected_shortfall", "max_drawdown",
    "max_drawdown_daily", "time_under_water",
)  # fmt: skip
RISK_TITLE = "Growth and risk"
RISK_NOTE = "Expected shortfall is the mean return of the worst 5% of periods."
LEAD_TITLE, RIVAL_TITLE, FURTHER_TITLE = "Where the lead comes from", "Forecasts", "Further scores"
MAIN_NOTE = (
    "The lead is in certainty-equivalent return (CER) a year. The cost that erases it is one-way, "
    "and each side pays it on its own turnover. " + NO_BREAK_EVEN
)
LEAD_NOTE = (
    "The three parts add up to the lead. Exposure is what the mean weights, held constant, would "
    "have gained on the benchmark. The timing test is one-sided."
)
FURTHER_NOTE = f"The cost that evens final wealth rewards mere leverage. {NOMINAL}"


def further_scores() -> list[str]:
    placed = (*MAIN_SCORES, *RISK_SCORES, *LEAD_SCORES, *RIVAL_SCORES)
    return [name for name in SCORES if name not in placed]


def rival_note(runs: Iterable[Run]) -> str:
    rivals = dict.fromkeys(filter(None, (run.record.setup.rival for run in runs)))
    return f"Rival: {' or '.join(rivals)}. The CER gain is over the same rule fed the rival."


def terms(*runs: Run) -> str:
    """The benchmark, cost and risk aversion of these runs."""
    benchmarks = dict.fromkeys(run.record.setup.benchmark for run in runs)
    return (
        f"Benchmark: {' or '.join(benchmarks)}. One-way cost: {cost_text(runs[0])}. "
        + "".join(f"{name}: {value}. " for name, value in further_terms(runs[0]).items())
        + f"Risk aversion: {runs[0].record.setup.risk_aversion:g}."
    )


def further_terms(run: Run) -> dict[str, str]:
    """Those that most runs leave at zero."""
    market = run.record.market
    found = {
        "Benchmark's costs": not run.record.benchmark.has_weights and "none, as it is not traded",
        "Trades": market.days_late and days_text(market.days_late),
        "Fee": market.fee and f"{market.fee:.2%} a year, which the benchmark does not pay",
        "Cost of shorting": market.short_cost and f"{market.short_cost:.2%} a year",
    }
    return {name: str(text) for name, text in found.items() if text}


def days_text(days_late: int) -> str:
    return f"{days_late} day{'s' * (days_late > 1)} late" if days_late else "at the close"


def cost_text(run: Run) -> str:
    costs = dict.fromkeys(f"{cost * 1e4:g}" for cost in sorted(run.record.market.cost))
    cheapest, *others = costs
    return f"{cheapest} to {others[-1]} bp" if others else f"{cheapest} bp"

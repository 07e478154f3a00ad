"""The answer in words: did it win, by how much, and could that be luck."""

from __future__ import annotations

import math
from typing import Any

import pandas as pd

from backtest.document.table import shown
from backtest.errors import PluginError
from backtest.reports import leaks
from backtest.scores.run import Run

LEVEL = 0.05


def verdict(result: Run, scores: pd.Series[float]) -> list[str]:
    if result.suspects:
        return leaks.withheld(result)
    setup = result.record.setup
    if scores["ruined"]:
        month = result.returns.idxmin()
        answer = [f"It lost everything in {month}."]
    elif math.isnan(scores["cer_vs_benchmark"]):
        answer = [f"It cannot be scored against {setup.benchmark}, which was ruined or too brief."]
    else:
        lead, p_value = scores["cer_vs_benchmark"], scores["cer_vs_benchmark_p"]
        answer = [
            f"It {_margin(lead, setup.benchmark)} in certainty-equivalent return (CER), "
            f"{costs(result)}. {_luck(lead, p_value)}".strip()
        ]
    if not math.isnan(scores["r2_oos"]):
        answer.append(_accuracy(setup.rival, scores))
    if not math.isnan(scores["cer_gain"]):
        gain = scores["cer_gain"]
        answer.append(
            f"In CER it {_margin(gain, f'the same rule fed {setup.rival}')}. "
            f"{_luck(gain, scores['cer_gain_p'])}".strip()
        )
    return answer


def briefly(result: Run) -> str:
    """The lead over the benchmark and the accuracy, for a report that has said what CER is."""
    said = " ".join(verdict(result, result.summary())[:2])
    return said.replace(f"certainty-equivalent return (CER), {costs(result)}", "CER")


def costs(result: Run) -> str:
    return "after costs" if result.record.market.cost.any() else "before any trading costs"


def _margin(lead: float, other: str) -> str:
    if abs(lead) < 1e-12:
        return f"tied with {other}"
    return f"{'beat' if lead > 0 else 'lost to'} {other} by {abs(lead):.2%} a year"


def _luck(lead: float, p_value: float) -> str:
    if math.isnan(p_value) or lead <= 0:
        return ""
    odds = "is unlikely to be" if p_value < LEVEL else "could well be"
    return f"That {odds} luck (one-sided {p_text(p_value)})."


def _accuracy(rival: str, scores: pd.Series[float]) -> str:
    r2, p_value = scores["r2_oos"], scores["clark_west_p"]
    how = "more accurate than" if r2 > 0 else "less accurate than" if r2 < 0 else "the same as"
    text = f"Its forecasts were {how} {rival} (out-of-sample R² {r2:+.2%})."
    if math.isnan(p_value):
        return text
    if p_value >= LEVEL:
        return (
            f"{text} The Clark-West test finds no significant predictability ({p_text(p_value)})."
        )
    lost = "" if r2 > 0 else ", but estimating it cost more accuracy than it gave"
    return (
        f"{text} The Clark-West test points to predictability ({p_text(p_value)}){lost}. That test "
        "is too eager with persistent predictors such as valuation ratios: see backtest.bootstrap."
    )


def p_text(p_value: float) -> str:
    text = shown(p_value, "p")
    return f"p {text[0]} {text[1:]}" if text.startswith("<") else f"p = {text}"


def position(result: Run) -> str:
    """What to hold now."""
    try:
        upcoming = result.next
    except PluginError as error:
        return f"There is no position for the period after the run: {error}"
    weights: Any = upcoming.weights
    if not isinstance(weights, pd.Series):
        weights = pd.Series([weights], list(result.record.market.assets))
    held = [f"{weight:.1%} in {asset}" for asset, weight in weights.items() if abs(weight) > 5e-4]
    held.append(f"{1 - weights.sum():z.1%} in bills")
    holds = "would hold, with new money," if result.returns.min() <= -1 else "holds"
    text = f"For {upcoming.date} it {holds} {', '.join(held)}"
    if isinstance(upcoming.forecast, float) and not math.isnan(upcoming.forecast):
        text += f", on a forecast excess return of {upcoming.forecast:+.2%}"
    return text + (f" ({upcoming.fallback})." if upcoming.fallback else ".")


def cautions(result: Run, scores: pd.Series[float]) -> list[str]:
    """What a reader must know before trusting the answer."""
    setup, found = result.record.setup, [*leaks.cautions(result), *result.record.setup.cautions]
    if setup.released:
        found.append(
            f"Columns made with hindsight were released to plugins: {', '.join(setup.released)}. "
            "A strategy that reads them could not have been run in real time."
        )
    if count := len(result.fallbacks):
        found.append(
            f"In {count} of {len(result.index)} periods the signal fell back on a simpler model."
        )
    if scores["r2_oos"] * scores["r2_oos_own_sample"] < 0:
        found.append(
            "The sign of R² depends on the mean's sample: against the mean of the periods that "
            f"the signal learned from, it is {scores['r2_oos_own_sample']:+.2%}."
        )
    return found

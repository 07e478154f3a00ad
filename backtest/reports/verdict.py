"""The answer in words: how a run did, where its lead came from, and whether its timing is luck.

Every printout, report, sweep and suite takes its sentences on skill from here.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import pandas as pd

from backtest.document.table import shown
from backtest.errors import PluginError
from backtest.inference.selection import adjusted_p_values
from backtest.reports import leaks
from backtest.scores.run import Run
from backtest.scores.table import EVERY_SCORE
from backtest.scores.tracks import Tracks

LEVEL = 0.05
_TIE = 1e-12
# Less than this rounds to 0.00%.
_VISIBLE = 5e-5


class Picked(NamedTuple):
    """The p-values of a run that was picked from those ``tried``, adjusted for that.

    Without a ``forecast_p``, the verdict says nothing of the forecast's skill.
    """

    tried: int
    timing_p: float
    forecast_p: float | None = None


def verdict(run: Run, picked: Picked | None = None) -> list[str]:
    """A paragraph each on the lead over the benchmark, the timing and the forecasts."""
    if run.suspects:
        return leaks.withheld(run)
    tracks = Tracks(run.record)
    if not tracks.own.survived:
        answer = [f"It lost everything in {run.returns.idxmin()}."]
    else:
        answer = [_lead(run, tracks), _timing(tracks, picked)]
    if run.record.predictions is not None and not math.isnan(tracks.losses.r2()):
        answer.append(_accuracy(tracks, picked))
    return answer


def best_of(runs: Mapping[str, Run]) -> list[str]:
    """The verdict on a comparison: on its highest CER, and on any other that shows skill."""
    answer = [f'"{name}": {" ".join(verdict(run))}' for name, run in runs.items() if run.suspects]
    judged = leaks.unsuspected(runs)
    if not judged:
        return answer
    tracks = {name: Tracks(run.record) for name, run in judged.items()}
    cers, leads = (
        pd.Series({name: _score(one, score) for name, one in tracks.items()})
        for score in ("cer", "cer_vs_benchmark")
    )
    benchmarks = {run.record.setup.benchmark for run in judged.values()}
    answer.append(
        f"{(leads > _TIE).sum() or 'None'} of the {len(judged)}{' others' * bool(answer)} beat "
        f"{benchmarks.pop() if len(benchmarks) == 1 else 'their benchmark'} in "
        f"certainty-equivalent return (CER), {costs(next(iter(judged.values())))}."
    )
    if cers.isna().all():
        return answer
    best, picks = str(cers.idxmax()), picked_from(judged)
    lead, *tests = verdict(judged[best], picks[best])
    lead = lead.replace(f"certainty-equivalent return (CER), {costs(judged[best])}", "CER")
    others = {name: one.timing_p for name, one in picks.items() if name != best}
    rest = _others(others, best_passed=picks[best].timing_p < LEVEL)
    return [*answer, f'The highest CER is that of "{best}". {lead}', *tests, *rest]


def picked_from(runs: Mapping[str, Run]) -> dict[str, Picked]:
    """Each run's p-values, allowing for all of them."""
    timing = adjusted_p_values(runs, "timing")["adjusted_p"]
    forecast = adjusted_p_values(runs, "forecast")["adjusted_p"]
    tried = int((timing.notna() | forecast.notna()).sum())
    return {name: Picked(tried, timing[name], forecast[name]) for name in runs}


def costs(run: Run) -> str:
    """The words that say what a run paid, such as "after costs"."""
    market = run.record.market
    if market.cost.any():
        return "after costs and fees" if market.fee else "after costs"
    return "after fees but before any trading costs" if market.fee else "before any trading costs"


def p_text(p_value: float) -> str:
    """A p-value as it stands in a sentence, such as "p = 0.113"."""
    text = shown(p_value, "p")
    return f"p {text[0]} {text[1:]}" if text.startswith("<") else f"p = {text}"


def _score(tracks: Tracks, name: str) -> float:
    return float(EVERY_SCORE[name].of(tracks))


def _lead(run: Run, tracks: Tracks) -> str:
    benchmark, lead = run.record.setup.benchmark, _score(tracks, "cer_vs_benchmark")
    if math.isnan(lead):
        return f"It cannot be scored against {benchmark}, which was ruined or too brief."
    margin = f"{'beat' if lead > 0 else 'lost to'} {benchmark} by {abs(lead):.2%} a year"
    opening = f"tied with {benchmark}" if abs(lead) < _TIE else margin
    text = f"It {opening} in certainty-equivalent return (CER), {costs(run)}."
    exposure, timing, paid, volatility = (
        _score(tracks, f"cer_from_{part}")
        for part in ("exposure", "timing", "costs", "volatility_timing")
    )
    own, other = (
        f"{one.weights.sum(axis=1).mean():z.0%}" for one in (tracks.own, tracks.benchmark)
    )
    held = f"it held {own} on average, and the benchmark {other}"
    if len(run.record.market.assets) > 1:
        held = f"its mix of assets; {held}"
    if not run.record.benchmark.has_weights:
        held = f"its mean weights, held constant, against {benchmark}"
    if max(abs(timing), abs(paid)) < _TIE:
        return text if abs(lead) < _TIE else f"{text} All of that came from exposure: {held}."
    parts = [f"{_yearly(exposure)} came from exposure ({held})", f"{_yearly(timing)} from timing"]
    *others, last = parts if abs(paid) < _TIE else [*parts, f"{_yearly(paid)} from costs"]
    text += f" Of that, {', '.join(others)} and {last}."
    if volatility > _VISIBLE:
        text += (
            f" Within timing, {_yearly(volatility)} came from timing volatility, which lowered the "
            f"variance, and {_yearly(timing - volatility)} from the mean return."
        )
    return text


def _timing(tracks: Tracks, picked: Picked | None) -> str:
    test = tracks.timing
    if math.isnan(test.t):
        return "Its weights never changed, so there is no timing to test."
    if math.isnan(test.p):
        return "The run is too short to test its timing."
    p_value = test.p if picked is None else picked.timing_p
    tested = f"timing test, {_tested(p_value, picked)}"
    if p_value < LEVEL:
        unpaid = _score(tracks, "cer_from_timing") <= 0
        return f"Its positions anticipated returns, and that is unlikely to be luck ({tested})." + (
            " The risk that they took cost more than they earned." if unpaid else ""
        )
    return (
        f"There is no evidence that its positions anticipated returns ({tested}). A "
        f"timing edge of less than {test.edge_found * tracks.per_year:.1%} a year could well have "
        "been missed in this sample."
    )


def _accuracy(tracks: Tracks, picked: Picked | None) -> str:
    record, r2 = tracks.record, tracks.losses.r2()
    months = tracks.predictions.horizon * record.market.calendar.months
    how = "more accurate than" if r2 > 0 else "less accurate than" if r2 < 0 else "the same as"
    text = (
        f"Its {months}-month forecasts were {how} {record.setup.rival} (out-of-sample R² {r2:+.2%})"
    )
    p_value = tracks.forecast_timing.p if picked is None else picked.forecast_p
    if p_value is None or math.isnan(p_value):
        return f"{text}."
    tested = _tested(p_value, picked)
    if p_value >= LEVEL:
        link = "but" if r2 > 0 else "and"
        return f"{text}, {link} there is no evidence that they anticipated returns ({tested})."
    link = "and" if r2 > 0 else "but"
    return f"{text}, {link} their departures from it anticipated returns ({tested})."


def _others(timing_p: Mapping[str, float], *, best_passed: bool) -> list[str]:
    passed = [f'"{name}" ({p_text(p)})' for name, p in timing_p.items() if p < LEVEL]
    if passed:
        return [f"Allowing for the number tried, these pass the timing test: {', '.join(passed)}."]
    tested = not all(map(math.isnan, timing_p.values()))
    which = "no other" if best_passed else "none of them"
    return [f"Allowing for the number tried, {which} passes the timing test."] * tested


def _tested(p_value: float, picked: Picked | None) -> str:
    several = picked is not None and picked.tried > 1
    return p_text(p_value) + (
        f", allowing for the {picked.tried:,} tried" if picked and several else ""
    )


def _yearly(value: float) -> str:
    return shown(value, "+.2%")


def position(run: Run) -> str:
    """What to hold now."""
    try:
        upcoming = run.next
    except PluginError as error:
        return f"There is no position for the period after the run: {error}"
    weights: Any = upcoming.weights
    if not isinstance(weights, pd.Series):
        weights = pd.Series([weights], list(run.record.market.assets))
    held = [f"{weight:.1%} in {asset}" for asset, weight in weights.items() if abs(weight) > 5e-4]
    held.append(f"{1 - weights.sum():z.1%} in bills")
    holds = "would hold, with new money," if run.returns.min() <= -1 else "holds"
    text = f"For {upcoming.date} it {holds} {', '.join(held)}"
    if isinstance(upcoming.forecast, float) and not math.isnan(upcoming.forecast):
        text += f", on a forecast excess return of {upcoming.forecast:+.2%}"
    if upcoming.fallback:
        text += f". That rests on a fallback: {upcoming.fallback.rstrip('.')}"
    return f"{text}."

"""Puts a paper's tables and figures in order."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import pandas as pd

import backtest
from backtest import Dataset, RollingVariance, Section, Signal, Table, Variance
from backtest.extending import Date, Manuscript, Target, describe, require, unknown_name
from signals import Feature
from strategies.paper import accuracy, answer, description, figures, slopes, stability, value
from strategies.paper.entries import Entries, named
from strategies.paper.layout import Rows, labels
from strategies.paper.plan import Plan, several
from strategies.paper.study import values_of

Predictors: TypeAlias = str | Feature | Sequence[str | Feature] | Mapping[str, str | Feature]
_HORIZON_MONTHS = (1, 3, 6, 12)


def paper(
    data: Dataset,
    predictors: Predictors = (),
    forecasts: Signal | Sequence[Signal] | Mapping[str, Signal] = (),
    *,
    controls: Predictors = (),
    signs: int | Mapping[str, int] = 0,
    focus: str | None = None,
    horizons: int | Sequence[int] | None = None,
    target: Target = "log",
    start: Date | None = None,
    end: Date | None = None,
    sub_periods: Sequence[tuple[Date, Date]] = (),
    recessions: str | pd.Series[Any] | None = None,
    risk_aversions: float | Sequence[float] = (3.0, 5.0),
    costs: float | Sequence[float] = (0.0, 0.005),
    bounds: tuple[float, float] = (0.0, 1.5),
    variance: Variance | None = None,
    newey_west: int | Mapping[int, int] | None = None,
    rival: Callable[[Target, int], Signal] | None = None,
    revised: bool = False,
    draws: int = 1000,
    seed: int = 0,
) -> Manuscript:
    """The tables and figures of a paper on return prediction. ``write(folder)`` saves them.

    ``predictors`` are columns or features, and each gets a regression. ``forecasts`` are signals,
    such as ``signals.Forecasts``, and are scored as they are. Give either as a dict to name them.
    With neither, every usable column is a predictor. Each asset is studied separately.

    ``controls`` add a table of slopes beside them. ``signs`` make in-sample tests one-sided.
    ``focus`` is combined with each other forecast in the encompassing tests; by default it is the
    first. ``horizons`` count periods, by default 1, 3, 6 and 12 months' worth, and the findings
    rest on the shortest. ``start`` is the first period forecast, by default after twenty years or
    half of a predictor's span, and ``end`` the last of any test. ``sub_periods`` are (first, last)
    pairs, by default halves. ``recessions`` is a 0/1 column or Series.

    The investor has ``bounds``, a ``variance``, and each of the ``risk_aversions`` and one-way
    ``costs``. ``newey_west`` gives the lags of the t-ratios, for all horizons or by horizon.
    ``rival(target, horizon)`` makes the forecast to beat, by default the historical mean. With
    ``revised``, the in-sample tables see the predictors from the end of the sample, as many papers
    do with a trend. ``draws`` and ``seed`` are those of each bootstrap.
    """
    require(isinstance(data, Dataset), f"The data must be a Dataset, not {type(data).__name__}.")
    data = data.between(None, end)
    if horizons is None:
        horizons = list({data.calendar.periods_in(months) for months in _HORIZON_MONTHS})
    plan = Plan(
        sorted(several(horizons)), target, start, several(risk_aversions), several(costs), bounds,
        variance or RollingVariance(), newey_west, rival, revised, draws, seed,
    )  # fmt: skip
    given = named(predictors, str | Feature, "predictors"), named(forecasts, Signal, "forecasts")
    others, spans = named(controls, str | Feature, "controls"), _spans(sub_periods, data)
    require(given[0] or not (given[1] and others), "controls need predictors to stand beside.")
    for control in others.values():
        if isinstance(control, str):
            values_of(control, data)
    shaded = stability.recessions_in(data, recessions)
    entries = Entries.of(data, *given, signs, plan)
    rows, title = Rows(entries.studies, len(data.assets) > 1), _title(entries, data)
    leaked = [f"{name}: {why}" for (_, name), why in entries.suspects.items()]
    closing = [*_left_out(entries, rows.by_asset), _settings(data, plan)]
    if not rows.studies:
        return Manuscript(title, leaked, closing)
    names = list(dict.fromkeys(study.name for study in rows.studies))
    require(focus is None or focus in names, f"focus: {unknown_name('predictor', focus, names)}")
    chosen = rows.where(lambda study: study.name == (focus or names[0]))
    fitted, inside = rows.where(lambda study: study.is_predictor), []
    if fitted.studies:
        inside = [slopes.alone(fitted), *([slopes.with_controls(fitted, others)] if others else [])]
    outside, worth = accuracy.out_of_sample(rows), value.economic_value(rows)
    described = [description.summary_statistics(rows), *description.correlations(rows)]
    stable = [
        *([slopes.by_sub_period(fitted, spans)] if inside else []),
        stability.by_kind_of_period(rows, shaded, spans),
        stability.by_start_date(rows),
    ]
    sections = [
        Section("The data", [*described, *figures.predictors(rows, shaded)], appendix=True),
        Section("In sample", inside),
        Section("Out of sample", [outside, *figures.squared_errors(rows, shaded)]),
        Section("Encompassing", accuracy.encompassing(rows, chosen.studies), appendix=True),
        Section("Economic value", [worth]),
        Section("Stability", [*stable, *figures.start_dates(rows)], appendix=True),
    ]
    # Revised predictors make the in-sample p-values nominal, so no finding rests on them.
    tested = inside[0].frame if inside and not revised else None
    found = answer.findings(tested, outside.frame, worth.frame)
    if entries.left_out:
        missing = dict.fromkeys(name for _, name in entries.left_out)
        found.append(f"Left out, for the reasons listed below: {', '.join(missing)}.")
    shown = [section for section in sections if section.parts]
    return Manuscript(title, [*leaked, *found], [*shown, *closing], answer.warnings(rows))


def _title(entries: Entries, data: Dataset) -> str:
    """With the periods that any study covers."""
    spans = [
        one.data.calendar.index if one.is_predictor else one.result.index for one in entries.studies
    ] or [data.calendar.index]
    return f"Return prediction, {min(one[0] for one in spans)} to {max(one[-1] for one in spans)}"


def _spans(sub_periods: Sequence[tuple[Date, Date]], data: Dataset) -> slopes.Spans | None:
    for span in sub_periods:
        require(
            isinstance(span, tuple | list) and len(span) == 2,
            "sub_periods is a list of (first, last) months, as in [('1990-01', '2006-12')].",
        )
        data.between(*span)
    return {f"{first} to {last}": (first, last) for first, last in sub_periods} or None


def _left_out(entries: Entries, by_asset: bool) -> list[Section]:
    reasons = dict.fromkeys(entries.suspects, "It fails the leak screen.") | entries.left_out
    if not reasons:
        return []
    frame = pd.DataFrame({"Reason": list(reasons.values())}, labels(list(reasons), by_asset))
    return [Section("Left out", [Table("Left out", frame)])]


def _settings(data: Dataset, plan: Plan) -> Section:
    lagged = ", ".join(f"{name} {lag}" for name, lag in data.lags.items() if lag)
    settings = {
        "Data": f"{data.source or 'supplied by the user'}; {data.calendar}",
        "Data hash": data.fingerprint,
        "Publication lags, months": lagged or "none",
        "Released by the user": ", ".join(data.released) or "nothing",
        "Target of the regressions": f"the {plan.target} excess return",
        "Newey-West lags": "each test's default"
        if plan.newey_west is None
        else str(plan.newey_west),
        "Variance": describe(plan.variance),
        "Bootstraps": f"{plan.draws:,} draws, seed {plan.seed}",
        "Version": f"equity-timing {backtest.__version__}",
    }
    table = Table("Settings", pd.Series(settings).to_frame("value"))
    return Section("Settings", [table], appendix=True)

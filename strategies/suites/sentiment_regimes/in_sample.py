"""The predictive regressions of the sentiment-regimes suite, fitted on the whole sample."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import pandas as pd

from backtest import Chart, Section, Table, insample
from backtest.extending import HINDSIGHT, beside, track
from backtest.insample import Fit
from signals.features.highs import nearness_to_highs
from signals.series import full_sample
from strategies.suites.sentiment_regimes import published
from strategies.suites.sentiment_regimes.inputs import (
    STATES,
    TREND_MEMBERS,
    SentimentInputs,
    full_sample_indices,
    group_components,
)
from strategies.suites.states import recessions, shaded_panels, standardised

_SAMPLES: dict[Any, str] = {"all": "all", **STATES}
_NOTE = (
    f"{HINDSIGHT} Slopes are in percent a month per standard deviation, with Newey-West t-ratios "
    "and two-sided wild-bootstrap p-values. Those take the indices as given, though their weights "
    "saw these returns, so they are no evidence of skill. R² is in percent."
)


def section(inputs: SentimentInputs) -> Section:
    combined = _index_fits(inputs, inputs.indices)
    figures = _rows(combined)
    ours = figures.xs("alone").stack(0, future_stack=True)[["slope", "t", "R²"]]
    theirs = pd.DataFrame(published.IN_SAMPLE).T
    fits = ours["R²"].unstack()
    stronger = fits.drop(columns="all").idxmax(axis=1)
    pattern = (
        "In the paper the fundamental index fits better when sentiment is low, and the "
        "non-fundamental one when it is high. Here the first fits better when it is "
        f"{stronger['fundamental']}, and the second when it is {stronger['non-fundamental']}. The "
        "macro series are stand-ins, and the last rows of the other samples show how much the "
        "first depends on their timing."
    )
    parts: list[str | Table | Chart] = [
        beside("The two indices, beside the paper", ours, theirs, note=_NOTE),
        pattern,
        _table("The two indices (Table 3C)", figures),
    ]
    tables = [_members, _robustness, _anchors, _channels]
    parts += [table(inputs) for table in track(tables, "In sample")]
    return Section(
        "Predictive regressions, in sample", [*parts, *_charts(inputs, combined)], appendix=True
    )


def _regression(inputs: SentimentInputs, predictors: Any, **settings: Any) -> Fit:
    return insample.regression(inputs.data, predictors, **(_settings(inputs) | settings))


def _settings(inputs: SentimentInputs) -> dict[str, Any]:
    return {"regime": inputs.smoothed, "standardize": True, "draws": inputs.options["draws"]}


def _index_fits(
    inputs: SentimentInputs, indices: pd.DataFrame, **settings: Any
) -> list[tuple[str, Fit]]:
    alone = [("alone", _regression(inputs, indices[[name]], **settings)) for name in indices]
    return [*alone, ("together", _regression(inputs, indices, **settings))]


def _rows(fits: list[tuple[str, Fit]], skipped: tuple[str, ...] = ()) -> pd.DataFrame:
    """A row for each slope of each fit, and a block of columns for each sample."""
    rows: dict[Any, dict[Any, float]] = {}
    for label, fit in fits:
        for sample, name in _SAMPLES.items():
            if sample not in fit.samples.index:
                continue
            terms: Any = fit.terms.xs(sample)
            for term, found in terms.drop(["intercept", *skipped]).iterrows():
                rows.setdefault((label, term), {}).update(
                    {
                        (name, "slope"): 100 * found["coefficient"],
                        (name, "t"): found["newey_west_t"],
                        (name, "p"): found["bootstrap_p"],
                        (name, "R²"): 100 * fit.samples["r2"][sample],
                    }
                )
    return pd.DataFrame(rows).T


def _table(title: str, frame: pd.DataFrame, note: str = "") -> Table:
    return Table(title, frame, formats={"p": "p"}, default=".2f", note=f"{_NOTE} {note}".strip())


def _members(inputs: SentimentInputs) -> Table:
    members: Mapping[str, Any] = {
        "fundamental": group_components(inputs.unlagged_groups),
        "non-fundamental": TREND_MEMBERS,
    }
    fits = [
        (index, _regression(inputs, full_sample(member, inputs.unlagged)))
        for index, listed in members.items()
        for member in listed
    ]
    note = "The paper's best member, consumption, has an R² of 2.54 when sentiment is low."
    return _table("Members of the indices (Table 3A and 3B)", _rows(fits), note)


def _robustness(inputs: SentimentInputs) -> Table:
    recession, index = recessions(inputs.data), inputs.published_index
    samples: dict[str, dict[str, Any]] = {
        "1976 to 2005": {"start": "1976-01", "end": "2005-12"},
        "without 1973 to 1975": {"exclude": [("1973-01", "1975-12")]},
        "median cut": {"regime": index > index.median()},
        "expansions": {"exclude": [(month, month) for month in recession.index[recession == 1]]},
    }
    frames = {
        name: _rows(_index_fits(inputs, inputs.indices, **settings))
        for name, settings in samples.items()
    }
    lagged = full_sample_indices(inputs.design, inputs.data)
    frames["macro data lagged"] = _rows(_index_fits(inputs, lagged))
    return _table("Other samples (Tables 5, 6 and 7)", pd.concat(frames))


def _anchors(inputs: SentimentInputs) -> Table:
    fits = []
    for name, prices in inputs.daily.items():
        controls = nearness_to_highs(prices).frame.assign(past_return=inputs.data.returns)
        near = controls.pop("near_52_week_high")
        fits.append((name, _regression(inputs, near, controls=controls)))
    whole, low = published.ANCHOR_T.values()
    return _table(
        "Nearness to the 52-week high (Table 4)",
        _rows(fits, tuple(controls.columns)).droplevel(1),
        "Controls: last month's return, nearness to the record high, being at it, and having set "
        f"it within the year. For NYSE/AMEX the paper has t = {whole:.2f} overall and {low:.2f} "
        "when sentiment is low, and nearly three times that when it is high.",
    )


def _channels(inputs: SentimentInputs) -> Table:
    fits = insample.channels(inputs.data, inputs.indices, **_settings(inputs))
    return _table(
        "Cash flows or discount rates (Table 10)",
        _rows(list(fits.items()), ("dp",)),
        "The outcomes are next month's log dividend-price ratio and dividend growth, given today's "
        "ratio. The paper finds that both indices work through the discount rate.",
    )


def _charts(inputs: SentimentInputs, fits: list[tuple[str, Fit]]) -> list[Chart]:
    indices = standardised(inputs.indices)
    fitted = dict(zip([*indices, "both"], (100 * fit.fitted for _, fit in fits), strict=True))

    def stacked(title: str, series: Any) -> Chart:
        panels = [({name: one}, inputs.smoothed, "High sentiment") for name, one in series.items()]
        return shaded_panels(title, panels)

    return [
        stacked("The full-sample indices, standardised", indices),
        stacked("The fitted premium, in percent a month", fitted),
    ]

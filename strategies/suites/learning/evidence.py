"""Experienced growth on the Goyal-Welch data: in sample, out of sample, and by gain."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

import backtest
from backtest import Chart, DataError, Dataset, Report, Section, Signal, Table, Timing, datasets
from backtest.extending import Request, described, is_goyal_welch, path_of, tables_in, track
from signals import BayesianRegression, ExperiencedGrowth, Regression
from signals.economies import ConstantPremium, FadingMemory
from signals.features.experience import real_growth
from signals.learning.premium import ObjectivePremium
from signals.learning.regressions import belief_regressions, regressions_table
from strategies import MeanVariance
from strategies.suites.shared import (
    RIVAL_SCORES,
    draw_lines,
    forecast_verdict,
    judged_report,
    timed,
    with_benchmark,
)

_COLUMNS = {"payout growth": "payout_growth", "returns": "real_return"}
_GAINS = (0.005, 0.01, 0.018, 0.03, 0.05, 0.1)
_SETTLED = 60
_HOW_MANY = ("neither measure", "one of two measures", "both measures")
_STARTS: dict[str, dict[str, Any]] = {
    "as above": {},
    "flat prior, after five years": {"start": "flat", "min_periods": _SETTLED},
    "flat prior": {"start": "flat", "min_periods": 0},
    "first value": {"start": "first", "min_periods": 0},
}
_SURVEYS = ("expected", "long_term")
# The signs that Nagel and Xu report.
_PUBLISHED = {
    "realised returns": "negative",
    "subjective expectations": "about zero",
    "forecast errors": "negative",
    "long-term growth forecasts": "positive",
}
Features = Mapping[str, ExperiencedGrowth]


def findings(request: Request) -> Report:
    options = request.options
    path = datasets.locate("goyal-welch") if request.data is None else path_of(request.data)
    data = real_growth(datasets.goyal_welch(path).between(None, options["end"]))
    earlier = _earlier(path, data)
    settings = {"start": options["start"], "cost": options["cost"]}
    features = {
        name: _experienced(column, options["gain"], earlier) for name, column in _COLUMNS.items()
    }
    fits = _regressions(data, features, horizon=3, draws=options["draws"], seed=options["seed"])
    beliefs = {name: 12 * feature.series(data) for name, feature in features.items()}
    in_sample: list[Table | Chart] = [
        _beside_published(
            "The next quarter's excess return on experienced growth",
            fits,
            f"Overlapping quarters, {data.calendar}; slopes on the belief per month. Nagel and Xu "
            "begin their beliefs in 1871 and use aggregate payouts. Ours begin in "
            f"{(earlier or data).calendar.period(0)} and use dividends per share. Only the signs "
            "of their slopes were at hand.",
        ),
        Chart("Experienced real growth, a year", partial(draw_lines, beliefs)),
    ]
    if options["survey"] is not None:
        in_sample.append(_survey_table(data, features, options["survey"]))

    line_up = timed(_signals(features, options["gain"]))
    comparison = request.compare(with_benchmark(line_up), data, **settings)
    sensitivity = _sensitivity(data, earlier, features, settings)
    sections = [Section("In sample", in_sample), Section("Sensitivity", sensitivity, appendix=True)]
    negative = (fits["coefficient"] < 0).sum()
    accurate = (comparison.summary().loc[list(features), "r2_oos"] > 0).sum()
    answer = [
        f"In sample, {_HOW_MANY[negative]} of experienced growth had the negative slope that "
        f"theory predicts. Out of sample, {_HOW_MANY[accurate]} beat the historical mean.",
        f"One measure is {forecast_verdict(comparison, 'payout growth')}",
        f"The other is {forecast_verdict(comparison, 'returns')}",
    ]
    return judged_report(request, comparison, "Learning from experience", answer, sections)


def _earlier(path: Path, data: Dataset) -> Dataset | None:
    """The years in which the file has prices, dividends and inflation but no returns yet."""
    table = next(filter(is_goyal_welch, tables_in(path, first="monthly")))
    known = described(table, "as_filed")
    frame = known.frame.loc[: data.calendar.period(-1), ["price", "d12", "infl"]].dropna()
    if len(frame) < _SETTLED:
        return None
    # These prices are monthly averages: no use for trading, but good enough for a long mean.
    returns = (frame["price"] + frame["d12"] / 12) / frame["price"].shift() - 1
    return real_growth(
        Dataset(returns, 0.0, frame, {name: data.lags[name] for name in frame.columns})
    )


def _experienced(column: str, gain: float, earlier: Dataset | None) -> ExperiencedGrowth:
    """Beliefs that start from the earlier years' experience, or else after five years of data."""
    fresh = ExperiencedGrowth(column, gain=gain, per_months=3, start="flat")
    if earlier is None:
        return replace(fresh, min_periods=_SETTLED)
    return replace(fresh, start=round(fresh.series(earlier).iloc[-1], 6))


def _signals(features: Features, gain: float) -> dict[str, Signal]:
    signals: dict[str, Signal] = {name: Regression(one) for name, one in features.items()}
    for name, feature in features.items():
        signals[f"{name}, restricted"] = Regression(feature, signs=-1, positive=True)
    # The economy keeps its own gain, since most others would make its prices infinite.
    signals["payout growth, fading-memory prior"] = BayesianRegression(
        features["payout growth"], prior=FadingMemory(), target="simple"
    )
    signals["objective premium"] = ObjectivePremium(
        "payout_growth", economy=ConstantPremium(gain=gain)
    )
    return signals


def _regressions(data: Dataset, features: Features, **settings: Any) -> pd.DataFrame:
    fits = {name: belief_regressions(data, one, **settings) for name, one in features.items()}
    return pd.concat(fits, names=["experienced"])


def _beside_published(title: str, fits: pd.DataFrame, note: str) -> Table:
    signs = fits.index.get_level_values("outcome").map(_PUBLISHED)
    return regressions_table(title, fits.assign(published=signs), note)


def _survey_table(data: Dataset, features: Features, path: str) -> Table:
    answers = datasets.read_table(path)
    surveys = {name: answers[name] for name in _SURVEYS if name in answers}
    if not surveys:
        raise DataError(
            f"{path} needs a column named expected (the next twelve months' excess return) or "
            f"long_term (real growth a year); it has {', '.join(map(str, answers))}."
        )
    fits = _regressions(data, features, horizon=12, **surveys)
    return _beside_published("Your survey", fits, "Returns are over the next twelve months.")


def _sensitivity(
    data: Dataset, earlier: Dataset | None, features: Features, settings: dict[str, Any]
) -> list[str | Table | Chart]:
    def row(feature: ExperiencedGrowth) -> dict[Any, float]:
        fit = belief_regressions(data, feature, horizon=3, draws=0).iloc[0]
        result = backtest.run(Timing(Regression(feature), MeanVariance()), data, **settings)
        return {**fit[["coefficient", "newey_west_t"]], **result.summary()[RIVAL_SCORES].to_dict()}

    def table(setting: str, variants: dict[tuple[str, Any], ExperiencedGrowth], note: str) -> Table:
        rows = {key: row(variants[key]) for key in track(variants, f"By {setting}")}
        frame = pd.DataFrame(rows).T.rename_axis(["experienced", setting])
        note = f"That goes for the slope and its t; the other scores are out of sample. {note}"
        return regressions_table(f"By {setting}", frame, note)

    gains = {
        (name, gain): _experienced(feature.column, gain, earlier)
        for name, feature in features.items()
        for gain in _GAINS
    }
    starts = {
        (name, label): replace(feature, **changes)
        for name, feature in features.items()
        for label, changes in _STARTS.items()
    }
    return [
        table("gain", gains, "Gains are per quarter. To pick the best row is to use hindsight."),
        table(
            "start",
            starts,
            "Without earlier experience the first beliefs are mostly noise, which shrinks the "
            "estimated slope for decades.",
        ),
    ]

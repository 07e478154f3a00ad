"""Does the United States lead other markets? (Rapach, Strauss and Zhou 2013)"""

from __future__ import annotations

from os import PathLike
from pathlib import Path

import pandas as pd

from backtest import (
    DataError,
    Dataset,
    Report,
    RollingVariance,
    Section,
    Signal,
    Suite,
    Table,
    Timing,
    datasets,
)
from backtest.extending import Request, beside, path_of, source_named, unknown_name
from signals import HistoricalMean, PerAsset, PooledRegression, Regression
from strategies import EqualWeight, MeanVariance
from strategies.suites.shared import forecast_verdict, judged_report, other_months

COUNTRIES = {
    "AUS": "Australia", "CAN": "Canada", "FRA": "France", "DEU": "Germany", "ITA": "Italy",
    "JPN": "Japan", "NLD": "Netherlands", "SWE": "Sweden", "CHE": "Switzerland",
    "GBR": "United Kingdom",
}  # fmt: skip
ALONE, POOLED = "by country", "pooled"
_US, _US_EARLY = "US", "US without its last day"
_PUBLISHED_MONTHS = "1985-01 to 2010-12"
# The authors' results workbook: R² in percent, in the order of COUNTRIES.
_PUBLISHED = {
    ALONE: (-0.6887, 1.3048, 1.5203, 1.5705, 0.9173, 0.8216, 3.8068, 2.9001, 2.6396, 0.2840),
    POOLED: (0.5023, 1.8575, 1.9140, 1.9809, 1.5444, 1.3007, 3.8778, 2.7602, 2.9511, 0.4337),
}  # fmt: skip
# The authors' first forecast, of 1985-01, rests on this many pairs.
_FIRST_PAIRS = 58


def countries(path: str | PathLike[str] | None = None) -> Dataset:
    """Ten countries' excess returns in their own currencies, rounded as the authors' were."""
    file = path_of(path or "international")
    sibling = Path(file).with_name(source_named("international-early").file)
    early = sibling if sibling.is_file() else path_of("international-early")
    premia, shortened = _table(file, [*COUNTRIES, "USA"]), _table(early, ["USA"])
    leaders = pd.DataFrame({_US: premia["USA"], _US_EARLY: shortened["USA"]})
    returns = premia[list(COUNTRIES)].rename(columns=COUNTRIES)
    return Dataset(returns, 0.0, leaders, source=f"Rapach, Strauss and Zhou, {file.name}")


def _table(file: Path, columns: list[str]) -> pd.DataFrame:
    table = datasets.read_table(file)
    for name in columns:
        if name not in table:
            raise DataError(f"{file.name}: {unknown_name('column', name, table.columns)}")
    return table.round(4)


def signals() -> dict[str, Signal]:
    # Other markets close before the US does, so its last day reaches them only in the next month.
    abroad, canada = (Regression(name, min_periods=_FIRST_PAIRS) for name in (_US_EARLY, _US))
    return {
        ALONE: PerAsset({"Canada": canada}, default=abroad),
        POOLED: PooledRegression(_US_EARLY, min_periods=_FIRST_PAIRS),
    }


def build(request: Request) -> Report:
    models = signals()
    line_up = {
        name: Timing(signal, MeanVariance(), RollingVariance(months=48))
        for name, signal in (models | {"historical mean": HistoricalMean()}).items()
    }
    comparison = request.compare(
        {**line_up, "equal weights": EqualWeight()}, countries(request.data), **request.options
    )
    scores = {
        name: pd.DataFrame([comparison[name].summary(asset=one) for one in COUNTRIES.values()])
        for name in models
    }
    r2 = pd.DataFrame({name: 100 * one["r2_oos"] for name, one in scores.items()})
    r2.loc["mean"] = r2.mean()
    published = pd.DataFrame(_PUBLISHED, list(COUNTRIES.values()))
    published.loc["mean"] = published.mean()
    note = (
        "Against each country's historical mean. Published: the authors' results, for "
        f"{_PUBLISHED_MONTHS}. The pooled model has an intercept for each country and one slope."
    )
    shown = ["forecast_p", "clark_west", "clark_west_p"]
    tests = Table(
        "Each country's tests",
        pd.concat({name: one[shown] for name, one in scores.items()}, axis=1),
        note="Each p-value takes its country alone, and the ten are far from independent. "
        "Clark-West is the paper's test.",
    )
    accuracy = beside(
        "Out-of-sample R² in percent", r2.rename_axis("country"), published, note=note
    )
    better = (r2.drop("mean") > 0).sum()
    answer = [
        f"Last month's US return forecasts {better[ALONE]} of the {len(COUNTRIES)} other markets "
        f"more accurately than their historical means, with a mean R² of {r2[ALONE]['mean']:.2f}%. "
        f"With one slope for all, {better[POOLED]} are more accurate, and the mean R² is "
        f"{r2[POOLED]['mean']:.2f}%.",
        forecast_verdict({name: comparison[name] for name in models}, POOLED),
    ]
    cautions = [
        *other_months(comparison, _PUBLISHED_MONTHS),
        "The strategies earn each market's excess return in its own currency, as if hedged at no "
        "cost, and cash earns nothing. They are ours: the paper scores only forecasts.",
    ]
    sections = [Section("Accuracy", [accuracy, tests])]
    return judged_report(request, comparison, "The United States leads", answer, sections, cautions)


suite = Suite(
    "international",
    "Last month's US return as a predictor of ten other markets, by country and pooled.",
    build,
    {"start": "1985-01", "end": None, "cost": 0.0},
)

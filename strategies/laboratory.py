"""Backtests where the truth is known: many simulated histories, and an investor who knows it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from backtest import (
    BacktestError,
    Chart,
    Dataset,
    History,
    Report,
    Section,
    Strategy,
    Table,
    Timing,
    compare,
    run,
)
from backtest.extending import (
    SCORES,
    ForecastPath,
    HistoricalMean,
    PathSignal,
    Reported,
    describe,
    from_closes,
    frozen,
    require,
    require_count,
    scoring_risk_aversion,
    style,
    track,
)
from signals.economies.economy import Economy
from signals.economies.sample import TRUTH
from strategies.rules.mean_variance import MeanVariance

ALL_KNOWING = "all-knowing"
_HEADINGS = {
    "detected": ("Detected", ".1%"),
    "clark_west_detected": ("By Clark-West (nominal)", ".1%"),
    "r2_positive": ("R² above 0", ".1%"),
    "cer_share": ("CER share", ".1%"),
    "gain": ("Gain a year", "+.2%"),
    "gain_error": ("Its s.e.", ".2%"),
    "gain_share": ("Gain share", ".1%"),
    "gain_detected": ("Timing detected", ".1%"),
    "ruined_share": ("Ruined", ".1%"),
}


def laboratory(
    strategies: Strategy | Mapping[str, Strategy],
    economy: Economy,
    *,
    samples: int = 1000,
    years: int = 90,
    training_years: int = 20,
    months: int = 1,
    predictable: bool = True,
    cost: float = 0.0,
    risk_aversion: float | None = None,
    bounds: tuple[float, float] | None = None,
    level: float = 0.05,
    seed: int = 0,
) -> Experiment:
    """Backtest on ``samples`` histories of ``economy``, trading after ``training_years``.

    Two mean-variance investors frame the result: one uses the historical mean, and the other
    knows each period's true mean and variance and trades free. Their ``risk_aversion`` and
    ``bounds`` are by default those of the strategies' rules. Tests are one-sided at ``level``. With
    ``predictable=False`` the premium is constant, so timing that they detect is a false alarm.
    """
    named = strategies if isinstance(strategies, Mapping) else {describe(strategies): strategies}
    require(
        named and ALL_KNOWING not in named,
        f"The laboratory takes a strategy, or a dict of them with no name {ALL_KNOWING!r}.",
    )
    require(
        isinstance(economy, Economy),
        f"economy must be one of signals.economies, such as FadingMemory(), not {economy!r}.",
    )
    require_count("samples", samples)
    require_count("training_years", training_years)
    require_count("years", years, least=training_years + 1)
    require(isinstance(level, Real) and 0 < level < 1, f"level must lie in (0, 1), not {level!r}.")
    players = list(named.values())
    rule = _shared_rule(players, risk_aversion, bounds)
    histories = economy.samples(samples, years, months=months, seed=seed, predictable=predictable)

    first = -(-12 * training_years // months)
    found = np.empty((len(players) + 1, samples, len(SCORES)))
    bill = np.empty(samples)
    for sample, data in enumerate(track(histories, "Simulated histories", samples)):
        try:
            found[:, sample] = _scores(players, data, first, rule, cost)
        except BacktestError as error:
            error.add_note(f"The data were {data.source}.")
            raise
        bill[sample] = data.panel.risk_free[first:].mean() * 12 / months
    index = pd.MultiIndex.from_product(
        [[*map(str, named), ALL_KNOWING], range(samples)], names=["strategy", "sample"]
    )
    table = pd.DataFrame(found.reshape(len(index), -1), index, list(SCORES))
    design = (
        f"{samples:,} histories of {years} years from {economy!r}"
        f"{'' if predictable else ' with its predictability removed'}, traded after the first "
        f"{training_years}; risk aversion {rule.risk_aversion:g}, weights in {rule.bounds}, cost "
        f"{1e4 * cost:g} bp, seed {seed}."
    )
    return Experiment(table, float(bill.mean()), level, design)


def _shared_rule(
    strategies: list[Strategy], risk_aversion: float | None, bounds: tuple[float, float] | None
) -> MeanVariance:
    if bounds is None:
        rules = (getattr(strategy, "allocation", None) for strategy in strategies)
        own = {rule.one_asset_limits() for rule in rules if isinstance(rule, MeanVariance)}
        bounds = own.pop() if len(own) == 1 else MeanVariance().one_asset_limits()
    aversion = scoring_risk_aversion(strategies, risk_aversion)
    return MeanVariance(risk_aversion=aversion, bounds=bounds)


def _scores(
    strategies: list[Strategy], data: Dataset, first: int, rule: MeanVariance, cost: float
) -> list[list[float]]:
    """A row for each strategy, and a last for the all-knowing investor."""
    terms: dict[str, Any] = {
        "start": data.calendar.period(first),
        "benchmark": Timing(HistoricalMean(), rule),
        "risk_aversion": rule.risk_aversion,
    }
    named = {str(place): strategy for place, strategy in enumerate(strategies)}
    results = list(compare(named, data, cost=cost, **terms).values())
    # Only the all-knowing investor's data have the truth released.
    results.append(run(Timing(_Truth(), rule, "forecast"), data.release(*TRUTH), **terms))
    return [result.summary().tolist() for result in results]


@frozen
class _Truth(PathSignal):
    """The economy's own mean and variance of the next excess return."""

    def forecast_path(self, history: History, first: int) -> ForecastPath:
        mean, variance = (from_closes(history[name], first) for name in TRUTH)
        return ForecastPath(first, mean, variance)


@dataclass(frozen=True, eq=False, repr=False)
class Experiment(Reported):
    """``scores`` has a backtest's summary for each (strategy, sample), "all-knowing" included.

    Their benchmark is the historical-mean investor. ``bill`` is the mean bill return a year.
    """

    scores: pd.DataFrame
    bill: float
    level: float
    design: str

    def summary(self) -> pd.DataFrame:
        """A row per strategy. Means are over samples; a single ruin leaves those of the CER NaN."""
        table = self.scores

        def mean(values: pd.Series[Any]) -> pd.Series[float]:
            return values.groupby("strategy", sort=False).agg(lambda one: one.mean(skipna=False))

        forecasts = table["r2_oos"].notna()
        cer, gain = mean(table["cer"]), mean(table["cer_vs_benchmark"])
        spread = table["cer_vs_benchmark"].groupby("strategy", sort=False).sem()
        columns = {
            "detected": mean((table["forecast_p"] < self.level).astype(float).where(forecasts)),
            "clark_west_detected": mean(
                (table["clark_west_p"] < self.level).astype(float).where(forecasts)
            ),
            "r2_oos": mean(table["r2_oos"]),
            "r2_positive": mean((table["r2_oos"] > 0).astype(float).where(forecasts)),
            "cer": cer,
            "cer_share": _share_of_best(cer - self.bill),
            "gain": gain,
            "gain_error": spread.where(gain.notna()),
            "gain_share": _share_of_best(gain),
            "gain_detected": mean(table["timing_p"] < self.level),
            "ruined_share": mean(table["ruined"]),
        }
        return pd.DataFrame(columns)

    def table(self, title: str = "Over all histories") -> Table:
        frame = self.summary().dropna(axis=1, how="all")
        if not frame["ruined_share"].any():
            frame = frame.drop(columns="ruined_share")
        note = (
            f"{self.design} Gains are in CER over the historical-mean investor. Shares are of "
            "the all-knowing investor's gain, and of its CER over bills. Detected: by the timing "
            f"test of the forecasts, and of the weights, one-sided at {100 * self.level:g}%."
        )
        named = frame.rename(columns={name: text for name, (text, _) in _HEADINGS.items()})
        return Table(title, named, formats=dict(_HEADINGS.values()), note=note)

    def chart(self) -> Chart:
        gains = self.scores["cer_vs_benchmark"]
        note = "The share of histories with a gain of at most this much."
        return Chart("CER gain over the historical mean", partial(_draw_gains, gains), note=note)

    def to_report(self) -> Report:
        rows = self.summary().drop(index=ALL_KNOWING).iterrows()
        answer = [_verdict(str(name), row) for name, row in rows]
        return Report("Laboratory", answer, [Section("", [self.table(), self.chart()])])


def _share_of_best(values: pd.Series[float]) -> pd.Series[float]:
    best = values[ALL_KNOWING]
    return values / (best if best > 0 else np.nan)


def _verdict(name: str, row: pd.Series[float]) -> str:
    said = []
    if not np.isnan(row["detected"]):
        said.append(f"is found to anticipate returns in {row['detected']:.0%} of histories")
    if row["ruined_share"] > 0:
        said.append(f"is ruined in {row['ruined_share']:.1%} of them all")
    if not np.isnan(row["cer_share"]):
        said.append(f"earns {row['cer_share']:.0%} of the all-knowing investor's CER over bills")
    if not np.isnan(row["gain"]):
        said.append(f"gains {row['gain']:+.2%} a year on the historical mean")
    return f"{name} {'; '.join(said) or 'cannot be scored against these investors'}."


def _draw_gains(gains: pd.Series[float], axes: Any) -> None:
    for name, values in gains.dropna().groupby("strategy", sort=False):
        axes.ecdf(values, label=name)
    axes.axvline(0, color=style.GREY, linewidth=0.8)
    axes.set_xlabel("Gain a year")
    style.percent_axis(axes, "x")
    style.percent_axis(axes)
    style.legend(axes)

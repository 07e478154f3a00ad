"""The data and the forecasts of the sentiment-regimes suite."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from backtest import Dataset, Predictors, Signal, datasets
from backtest.extending import Request
from signals import (
    PCA,
    PLS,
    Feature,
    MarkovRegime,
    Momentum,
    MovingAverageRule,
    Regime,
    Regression,
    Switch,
    fit_markov,
)
from signals.features.highs import nearness_to_highs
from signals.features.orthogonal import Orthogonal
from signals.indices.sentiment import baker_wurgler, sentiment_proxies
from signals.regimes.splice import Splice
from signals.series import full_sample
from strategies.suites.shared import at_hand, vintage
from strategies.suites.states import Inputs, with_columns, with_leak

VINTAGE = "goyal-welch-2018"
SHIFT = "shift, per regime"
STATES: dict[Any, str] = {1: "high", 0: "low"}
GROUPS = ("output", "labor", "housing", "consumption", "money", "exchange_rates", "prices")
TRENDS: dict[str, Feature] = {
    **{f"momentum_{months}": Momentum(months=months) for months in (6, 9, 12)},
    **{f"ma_1_{long}": MovingAverageRule("price", long=long) for long in (9, 12)},
}
TREND_MEMBERS: tuple[str | Feature, ...] = (
    *TRENDS,
    Orthogonal("near_52_week_high", "near_record_high"),
)


@dataclass(frozen=True)
class Design:
    """The two indices and the regime, from which every forecast is made."""

    fundamental: str | Feature
    non_fundamental: str | Feature
    regime: str | Regime

    @classmethod
    def of(cls, groups: Mapping[str, Sequence[str]], **settings: Any) -> Design:
        settings = {"constant": False} | settings
        return cls(
            PLS(group_components(groups), name="fundamental", **settings),
            PLS(TREND_MEMBERS, name="non-fundamental", **settings),
            MarkovRegime(baker_wurgler()),
        )

    def line_up(self) -> dict[str, Signal]:
        both = (self.fundamental, self.non_fundamental)
        signals: dict[str, Signal] = {}
        for fit, regime in (("pooled", None), ("per regime", self.regime)):
            low, high, two = (Regression(x, regime=regime, target="log") for x in (*both, both))
            signals[f"fundamental, {fit}"], signals[f"non-fundamental, {fit}"] = low, high
            signals[f"both, {fit}"] = two
            signals[f"shift, {fit}"] = Switch(self.regime, {0: low, 1: high})
        signals["shift, one slope"] = Regression(Splice(self.regime, both), target="log")
        return signals


def group_components(groups: Mapping[str, Sequence[str]]) -> list[PCA]:
    return [PCA(groups[group], name=group) for group in GROUPS]


@dataclass(frozen=True)
class SentimentInputs(Inputs):
    """The suite's options and data.

    ``market`` is the whole Goyal-Welch file as filed, and ``real_time_market`` the same file as
    published. ``data`` is the sample, with every predictor.
    """

    market: Dataset
    real_time_market: Dataset
    macro: Predictors
    data: Dataset
    daily: dict[str, pd.Series[float]]
    published_index: pd.Series[float]

    @classmethod
    def of(cls, request: Request) -> SentimentInputs:
        options = dict(request.options)
        file = request.data or vintage(VINTAGE)
        market, macro = datasets.goyal_welch(file, timing="as_filed"), _macro_series()
        sentiment, daily = datasets.sentiment(), _daily_indices()
        data = with_columns(market, TRENDS).join(macro).join(sentiment_proxies(sentiment))
        data = data.join(nearness_to_highs(daily.get("Dow", daily["Whole market"])))
        data = data.between(options["first"], options["end"])
        index = sentiment.frame["sentiment_orth"].reindex(data.calendar.index)
        if at_hand("neely-results"):
            older = datasets.sentiment("neely-results").frame["sentiment_orth"].reindex(index.index)
            index = older.rename("six-proxy") if older.notna().all() else index
        return cls(options, market, datasets.goyal_welch(file), macro, data, daily, index)

    @property
    def design(self) -> Design:
        return Design.of(self.macro.groups)

    @cached_property
    def probability(self) -> pd.Series[float]:
        """The probability of high sentiment, smoothed over the whole published index."""
        return pd.Series(fit_markov(self.published_index).smoothed[:, 1], self.data.calendar.index)

    @property
    def smoothed(self) -> pd.Series[float]:
        return (self.probability >= 0.5).astype(float)

    @cached_property
    def indices(self) -> pd.DataFrame:
        """Both indices as the paper has them: full-sample weights and unlagged macro data."""
        return full_sample_indices(Design.of(self.unlagged_groups), self.unlagged)

    @cached_property
    def unlagged(self) -> Dataset:
        """The data, with a copy of each macro series that has no publication lag."""
        return with_leak(self.data, self.macro.frame.add_prefix("unlagged "))

    @property
    def unlagged_groups(self) -> dict[str, list[str]]:
        return {g: [f"unlagged {name}" for name in self.macro.groups[g]] for g in GROUPS}

    @property
    def substitutions(self) -> list[str]:
        proxies = "six" if self.published_index.name == "six-proxy" else "five"
        anchor = "the Dow" if "Dow" in self.daily else "the whole market, for want of the Dow"
        return [
            f"Macro data: {self.macro.frame.shape[1]} series of {self.macro.source}, each with "
            "its publication lag, stand for 111 of Jurado, Ludvigson and Ng's 132. The paper "
            "mentions no lag, so the in-sample tables have none. Gaps and late starts count as the "
            "series' mean.",
            "Real-time sentiment: five proxies, because Baker and Wurgler no longer publish NYSE "
            f"turnover. In-sample regimes come from their published {proxies}-proxy orthogonalised "
            "index. The share of high months depends heavily on that choice.",
            f"Anchors: nearness to the highs of {anchor}. Fama and French's daily total return "
            "stands for the NYSE/AMEX index, and every regression "
            "forecasts the S&P 500.",
            "PLS has no constant in its second step. Equation 17 has one, but it makes the weights "
            "sum to zero, and those of equation 19 are all positive. The threshold of the "
            "stability filter could not be read in the paper, so it is off. Both are variants.",
            "The published figures are those quoted in the paper's text, not its full tables.",
        ]


def full_sample_indices(design: Design, data: Dataset) -> pd.DataFrame:
    parts: Any = {"fundamental": design.fundamental, "non-fundamental": design.non_fundamental}
    return pd.DataFrame({k: full_sample(part, data, target="log") for k, part in parts.items()})


def _macro_series() -> Predictors:
    """The series of FRED-MD that belong to the paper's seven groups."""
    panel = datasets.fred_md(vintage("fred-md-2019-09", "fred-md"))
    names = [name for group in GROUPS for name in panel.groups[group]]
    assert isinstance(panel.lags, Mapping)
    return replace(
        panel,
        frame=panel.frame[names],
        lags={name: panel.lags[name] for name in names},
        hindsight=(),
    )


def _daily_indices() -> dict[str, pd.Series[float]]:
    factors = datasets.french("F-F_Research_Data_Factors_daily", daily=True)
    by_hand = {"Dow": "dow", "S&P 500": "sp500"}
    found = {name: datasets.daily_prices(file) for name, file in by_hand.items() if at_hand(file)}
    return found | {"Whole market": (1 + factors["Mkt-RF"] + factors["RF"]).cumprod()}

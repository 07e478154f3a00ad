"""Who is on the board, from which paper, and who is not."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from backtest import Dataset, Signal
from signals import (
    MPP,
    PCA,
    PLS,
    BayesianRegression,
    Combination,
    ExperiencedGrowth,
    FixedCoefficient,
    HistoricalMean,
    InvertedCurve,
    MarkovRegime,
    MarkovRegression,
    MedianCut,
    Momentum,
    MovingAverageRule,
    ObjectivePremium,
    Orthogonal,
    PerAsset,
    Regression,
    Ridge,
    Splice,
    SumOfParts,
    Switch,
)
from signals.classic import CLASSIC
from signals.features.experience import real_growth
from strategies.suites.aligned_index.inputs import READINGS
from strategies.suites.goyal_welch import classic_signals
from strategies.suites.model_priors.backtests import PRINTED
from strategies.suites.predictable_portfolio import groups
from strategies.suites.sentiment_regimes.inputs import TRENDS
from strategies.suites.shared import log_premium


@dataclass(frozen=True)
class Paper:
    """``last`` is the last month of its sample, where that is known."""

    name: str
    last: str | None = None


NO_PAPER = Paper("no paper")
WELCH_GOYAL = Paper("Welch and Goyal (2008)", "2005-12")
CAMPBELL_THOMPSON = Paper("Campbell and Thompson (2008)")
RAPACH = Paper("Rapach, Strauss and Zhou (2010)", "2005-12")
FERREIRA = Paper("Ferreira and Santa-Clara (2011)", "2007-12")
MOSKOWITZ = Paper("Moskowitz, Ooi and Pedersen (2012)", "2009-12")
NEELY = Paper("Neely, Rapach, Tu and Zhou (2014)", "2011-12")
CHU = Paper("Chu, He, Li and Tu (2018)", "2010-12")
AARAB = Paper("Aarab", "2017-12")
KRUTTLI = Paper("Kruttli (2022)", "2018-12")
NAGEL_XU = Paper("Nagel and Xu (2022)")
LO_MACKINLAY = Paper("Lo and MacKinlay (1997)", groups.LAST)

LEFT_OUT = {
    "ScikitLearn": "It is an adapter with no default model. Enter your own with any estimator.",
    "Forecasts": "It trades forecasts that you made elsewhere. Enter your own.",
    **dict.fromkeys(
        ("Growth", "Detrended"),
        "It transforms a macro series, and Goyal and Welch's file has none.",
    ),
    "Best": "It picks among signals of your choice. Enter your own.",
    "PooledRegression": "It needs several assets. The international suite has it.",
    "RandomFeatures": "The complexity suite has it, with its paper's scaling and controls.",
    "VolumeRule": "Goyal and Welch give no volume, and Neely, Rapach, Tu and Zhou's series ends "
    "in 2011. The technical-indicators suite has it.",
    "Sentiment regimes and the macro index": "The sentiment index starts in 1965 and FRED-MD in "
    "1959, too late for a board from 1947, and their files need not reach its last month. The "
    "sentiment-regimes suite has them.",
}
# The Dow's nearness to its 52-week and record highs, which only the newer files have.
ANCHORS = ("dtoy", "dtoat")
_BONDS = {"government bonds": "ltr", "corporate bonds": "corpr"}

Entries = Mapping[Paper, Mapping[str, Signal]]


def with_predictors(data: Dataset) -> Dataset:
    """Add what Aarab, and Nagel and Xu, use besides the classic predictors."""
    added = {
        "equity_premium": log_premium(data),
        "bond_premium": data.predictors["corpr"] - data.risk_free,
    }
    return real_growth(data.join(pd.DataFrame(added), 0))


def with_bonds(data: Dataset) -> Dataset:
    """The market, first, and the file's two bond indices: three of Lo and MacKinlay's five."""
    known = data.predictors
    returns = {"market": data.returns} | {name: known[column] for name, column in _BONDS.items()}
    predictors = groups.chapter_predictors(data).join(known[["dp", "tms", "dfy"]])
    return Dataset(pd.DataFrame(returns), data.risk_free, predictors, source=data.source)


def on_the_market(data: Dataset) -> Entries:
    singles, classic, sixteen = classic_signals(), tuple(CLASSIC), READINGS["levels"]
    pooled, curve = singles.pop("combination"), InvertedCurve()
    anchors = [Orthogonal(*ANCHORS)] if has_anchors(data) else []
    trend = PLS([*TRENDS.values(), *anchors], name="trend")
    fundamental = PLS(classic, name="fundamental")
    experience = ExperiencedGrowth("payout_growth", gain=0.018, per_months=3)
    return {
        WELCH_GOYAL: {**singles, "all 14 at once": Regression(classic)},
        CAMPBELL_THOMPSON: {"fixed coefficient": FixedCoefficient()},
        RAPACH: {"combination": pooled},
        FERREIRA: {"sum of the parts": SumOfParts()},
        MOSKOWITZ: {"momentum": Regression(Momentum())},
        NEELY: {
            "moving average": Regression(MovingAverageRule("price")),
            "PCA": Regression(PCA(classic)),
        },
        CHU: {"trend index": Regression(trend)},
        AARAB: {
            "PLS": Regression(PLS(sixteen)),
            "PLS by yield curve": Regression(PLS(sixteen), regime=curve),
            "PCA by yield curve": Regression(PCA(sixteen), regime=curve),
            "combination by yield curve": Combination(
                [Regression(name, regime=curve) for name in sixteen]
            ),
        },
        KRUTTLI: {
            "dp, empirical prior": BayesianRegression("dp"),
            **{f"dp, {k} prior": BayesianRegression("dp", prior=p) for k, p in PRINTED.items()},
        },
        NAGEL_XU: {"experienced growth": Regression(experience)},
        NO_PAPER: {
            "historical mean": HistoricalMean(),
            "ridge": Ridge(classic),
            "Markov switching": MarkovRegression(),
            "objective premium": ObjectivePremium("payout_growth"),
            # Of the classic predictors, share issuance is the nearest to a sentiment proxy.
            "switch on issuance": Switch(
                MarkovRegime("ntis"), {0: Regression(fundamental), 1: Regression(trend)}
            ),
            "splice on issuance": Regression(Splice(MedianCut("ntis"), [fundamental, trend])),
        },
    }


def on_stocks_and_bonds() -> Entries:
    own = {"market": "dp", "government bonds": "tms", "corporate bonds": "dfy"}
    return {
        LO_MACKINLAY: {
            "MPP": MPP(groups.MONTHLY),
            "MPP, long only": MPP(groups.MONTHLY, long_only=True),
        },
        NO_PAPER: {"per asset": PerAsset({asset: Regression(x) for asset, x in own.items()})},
    }


def has_anchors(data: Dataset) -> bool:
    return set(ANCHORS) <= set(data.lags)

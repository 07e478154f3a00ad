"""The paper's data, forecasts and investor."""

from __future__ import annotations

import math
from collections.abc import Sequence

import pandas as pd

from backtest import Dataset, Signal, Timing
from backtest.extending import Target, last_history
from signals import PCA, Combination, Feature, Regression
from signals.features.technical import Momentum, MovingAverageRule, VolumeRule
from signals.sum_of_parts import SumOfParts
from strategies import MeanVariance

FIRST, START, END = "1950-12", "1966-01", "2011-12"
COST = 0.005
INVESTOR = MeanVariance(risk_aversion=5.0, bounds=(0.0, 1.5))
ECONOMIC = (
    "dp", "dy", "ep", "de", "rvol", "bm", "ntis", "tbl", "lty", "ltr", "tms", "dfy", "dfr", "infl",
)  # fmt: skip
_LENGTHS = [(short, long) for short in (1, 2, 3) for long in (9, 12)]
PRICE_RULES: dict[str, Feature] = {
    **{f"MA({s},{n})": MovingAverageRule("price", short=s, long=n) for s, n in _LENGTHS},
    **{f"MOM({n})": Momentum("price", months=n, binary=True) for n in (9, 12)},
}
VOLUME_RULES: dict[str, Feature] = {
    f"VOL({s},{n})": VolumeRule("price", short=s, long=n) for s, n in _LENGTHS
}
# The NBER's peaks and troughs. The authors count both months as part of the recession.
_RECESSIONS = (
    ("1969-12", "1970-11"), ("1973-11", "1975-03"), ("1980-01", "1980-07"), ("1981-07", "1982-11"),
    ("1990-07", "1991-03"), ("2001-03", "2001-11"), ("2007-12", "2009-06"), ("2020-02", "2020-04"),
)  # fmt: skip


def prepared(raw: Dataset, end: str | None) -> Dataset:
    """The indicators are made before the sample is cut, because they look back a year."""
    data = raw.between("1949-12", end).derive(rvol=_volatility)
    rules = PRICE_RULES | (VOLUME_RULES if "volume" in data.lags else {})
    history, index = last_history(data), data.calendar.index
    frame = pd.DataFrame({name: rule.values(history) for name, rule in rules.items()}, index)
    frame["in_recession"] = 0.0
    for peak, trough in _RECESSIONS:
        frame.loc[index.isin(pd.period_range(peak, trough, freq="M")), "in_recession"] = 1.0
    return data.join(frame, lags=0, hindsight=["in_recession"]).between(FIRST)


def _volatility(published: pd.DataFrame) -> pd.Series[float]:
    """The yearly volatility implied by the last twelve absolute excess returns."""
    return math.sqrt(12 * math.pi / 2) * published["excess"].abs().rolling(12).mean()


def line_up(data: Dataset, target: Target) -> dict[str, Timing]:
    """Accuracy is measured on forecasts of log returns, and value on those of simple returns."""

    def pooled(names: Sequence[str]) -> Signal:
        return Combination([Regression(name, target=target) for name in names])

    def components(names: Sequence[str], most: int) -> Signal:
        fits = [Regression(PCA(names, components=k + 1), target=target) for k in range(most)]
        return Combination(fits, method="best_fit")

    technical = [name for name in PRICE_RULES | VOLUME_RULES if name in data.lags]
    signals: dict[str, Signal] = {}
    for group, names, most in (("ECON", ECONOMIC, 3), ("TECH", technical, 1)):
        signals |= {name.upper(): Regression(name, target=target) for name in names}
        signals |= {f"POOL-{group}": pooled(names), f"PC-{group}": components(names, most)}
    every = [*ECONOMIC, *technical]
    signals |= {"POOL-ALL": pooled(every), "PC-ALL": components(every, 4)}
    if target == "log":
        signals["Sum of the parts"] = SumOfParts(bill="rfree")
    return {name: Timing(signal, INVESTOR) for name, signal in signals.items()}

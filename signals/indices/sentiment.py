"""Baker and Wurgler's (2006) sentiment index, rebuilt in real time from its proxies."""

from __future__ import annotations

from collections.abc import Mapping

import pandas as pd

from backtest import DataError, Predictors
from backtest.extending import without_gaps
from signals.features.orthogonal import Orthogonal
from signals.indices.pca import PCA

PROXIES = ("ipo_volume", "ipo_return", "dividend_premium", "fund_discount", "equity_share")
_SPENDING = {"consdur": "durables", "consnon": "nondurables", "consserv": "services"}
_ACTIVITY = {"indpro": "production", "employ": "employment"}
GROWTH = tuple(f"{name}_growth" for name in (*_ACTIVITY.values(), *_SPENDING.values()))


def sentiment_proxies(raw: Predictors) -> Predictors:
    """The five proxies, smoothed and lagged as the authors do, from ``raw`` data.

    ``raw`` is what ``datasets.sentiment()`` returns. The proxies start in the first month that has
    all five. The twelve-month growth rates of production, employment and real spending come with
    them if the workbook has those series.

    >>> import pandas as pd
    >>> from backtest import Predictors
    >>> from signals import sentiment_proxies
    >>> months = pd.period_range("2000-01", periods=36, freq="M")
    >>> raw = Predictors(pd.DataFrame(1.0, months, ["nipo", "ripo", "pdnd", "cefd", "s"]))
    >>> print(sentiment_proxies(raw).frame.first_valid_index())
    2001-12
    """
    frame = without_gaps(raw.frame)
    if missing := [name for name in ("nipo", "ripo", "pdnd", "cefd", "s") if name not in frame]:
        raise DataError(f"The sentiment data lack the proxies {', '.join(missing)}.")
    counted = frame["nipo"].where(frame["ripo"].notna(), 0.0)
    gains = (counted * frame["ripo"].fillna(0.0)).rolling(12).sum()
    first_day = gains / counted.rolling(12).sum().where(lambda total: total > 0)
    built = (
        frame["nipo"].rolling(12).sum(),
        first_day.shift(12),
        frame["pdnd"].shift(12),
        frame["cefd"],
        frame["s"],
    )
    proxies = pd.DataFrame(dict(zip(PROXIES, built, strict=True)))
    proxies[proxies.notna().all(axis=1).cumsum() == 0] = float("nan")
    # What the authors lag by a year has long been published.
    inputs = {"ipo_volume": "nipo", "fund_discount": "cefd", "equity_share": "s"}
    if {*_ACTIVITY, *_SPENDING, "cpi"} <= set(frame):
        levels = frame[list(_ACTIVITY)].join(frame[list(_SPENDING)].div(frame["cpi"], axis=0))
        proxies[list(GROWTH)] = levels / levels.shift(12) - 1
        inputs |= dict(zip(GROWTH, levels.columns, strict=True))
    stated = raw.lags if isinstance(raw.lags, Mapping) else dict.fromkeys(frame, raw.lags)
    lags = {name: stated.get(source, 0) for name, source in inputs.items()}
    return Predictors(proxies, lags, source=raw.source)


def baker_wurgler(*, orthogonal: bool = False) -> PCA:
    """The first principal component of the ``sentiment_proxies`` so far, rising with IPO volume.

    The index is Baker and Wurgler's (2006). With ``orthogonal``, each proxy is first cleared of the
    growth rates. The authors also clear it of recessions, which are not known in real time.

    >>> from signals import baker_wurgler
    >>> index = baker_wurgler()
    >>> index.name, index.anchor
    ('sentiment', 'ipo_volume')
    """
    members = [Orthogonal(name, GROWTH) if orthogonal else name for name in PROXIES]
    anchor = "orthogonal " * orthogonal + PROXIES[0]
    return PCA(members, name="sentiment", anchor=anchor, unit_variance=True)

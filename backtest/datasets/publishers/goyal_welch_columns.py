"""What is known about each of Goyal and Welch's columns: its spellings, lag and kind."""

from __future__ import annotations

from backtest.data.predictors import Rule
from backtest.datasets.reading.tables import key

# Our name, then those of the workbooks up to 2023, of later ones and of Neely and co-authors.
_SPELLINGS = {
    "market": ("CRSP_SPvw", "ret", "CRSP value-weighted S&P 500 return"),
    "retx": ("CRSP_SPvwx", "CRSP value-weighted S&P 500 return excluding dividends"),
    "price": ("Index", "S&P 500 index"),
    "d12": ("12-month moving sum of dividends",),
    "e12": ("12-month moving sum of earnings",),
    "bm": ("DJIA book-to-market value ratio",),
    "tbl": ("3-month Treasury bill yield",),
    "aaa": ("AAA-rated corporate bond yield",),
    "baa": ("BAA-rated corporate bond yield",),
    "lty": ("Long-term government bond yield",),
    "ntis": ("Net equity expansion",),
    "rfree": ("Risk-free rate",),
    "infl": ("Inflation rate",),
    "ltr": ("Long-term government bond return",),
    "corpr": ("Long-term corporate bond return",),
    "svar": ("Montly sum of squared daily S&P 500 returns",),
    "volume": ("S&P 500 index volume",),
}
ESSENTIAL = {"market", "rfree", "price", "d12"}
# Each of these was fitted on the whole sample.
HINDSIGHT = ("cay", "pce", "ogap", "sntm", "fbm", "tchi", "shtint", "vp")
# Government statistics come out in the following month or two, company accounts later still.
LAGS = {
    **dict.fromkeys(("infl", "ik", "govik", "cay", "pce", "ogap", "gpce", "gip", "house"), 1),
    **{"crdstd": 1, "shtint": 1, "ndrbl": 1, "eqis": 2, "e3": 3, "accrul": 4, "cfacc": 4},
    # It is filed a month early: its change moves with the next month's return, not its own.
    "csp": 1,
}
# Monthly dividends and earnings lie on straight lines between quarter ends, so January's value
# needs March's, and earnings are reported up to three months after that.
PAYOUT_LAGS = {"d12": 3, "d3": 3, "e12": 6, "e3": 6}
RULES: dict[str, Rule] = {
    **dict.fromkeys(("retx", "rfree", "infl", "ltr", "corpr"), "compound"),
    **dict.fromkeys(("svar", "dfr", "d3", "e3"), "sum"),
}
# The columns that we build, and the series in each.
INGREDIENTS = {
    "dp": ("d12", "price"),
    "dy": ("d12", "price"),
    "ep": ("e12", "price"),
    "de": ("d12", "e12"),
    "tms": ("lty", "tbl"),
    "dfy": ("baa", "aaa"),
    "dfr": ("corpr", "ltr"),
    "ygap": ("ygap", "e12", "price"),
}
_NAMES = {key(name): name for name in (*_SPELLINGS, *HINDSIGHT, *LAGS, *RULES, *INGREDIENTS)}
_NAMES |= {key(other): name for name, others in _SPELLINGS.items() for other in others}


def our_name(name: str) -> str:
    return _NAMES.get(key(name), name)

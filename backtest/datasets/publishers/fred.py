"""Series downloaded from FRED, the Federal Reserve Bank of St. Louis's database."""

from __future__ import annotations

import re
from dataclasses import replace

from backtest.data.predictors import Predictors
from backtest.datasets.locating import path_of
from backtest.datasets.reading.cells import FilePath
from backtest.datasets.reading.columns import containing
from backtest.datasets.reading.periods import by_month, is_daily
from backtest.datasets.reading.tables import Table, tables_in

# Yields, exchange rates and index levels can be seen in the market by the close.
_MARKET_PRICES = re.compile(
    r"D?GS\d+(MO?)?|TB\d+(MS|YR)|DTB\d+(WK|YR)?|D?FII\d+|FEDFUNDS|DFF|EFFR|SOFR|D?(AAA|BAA)(10YM?|FFM?)?"
    r"|T\d+Y(\d+[YM]M?|IEM?|FFM?)|TB\dSMFFM|[MD]PRIME|TEDRATE|BAML\w+|V[IX][XO]CLS|SP500|DJIA"
    r"|NASDAQ(COM|100)|D?EX(US[A-Z]{2}|[A-Z]{2}US)|[DM]COIL\w+|WTISPLC",
    re.IGNORECASE,
)
# The months after the end of its period by which a series has come out.
_RELEASES = {
    1: r"UNRATE|PAYEMS|INDPRO|CPI(AUC|LFE)(SL|NS)|PCEPI|PCEPILFE|M[12]SL|HOUST|GDP|GDPC1",
    # Case-Shiller's house prices, job openings, consumer credit, and business sales and stocks.
    2: r"CSUSHPIN?SA|SPCS[12]0RN?SA|[A-Z]{2}XR(C|[HLM]T)?N?SA|JT[SU]\w+"
    r"|TOTALSL|REVOLSL|NONREVSL|DTC\w+NM|CMRMTSPL|BUSINV|ISRATIO|ACOGNO",
    # The Federal Reserve's financial accounts.
    3: r"BOGZ1\w+|\w+[AQ]027[NS]|\w+(BSHNO|BSNNCB|BSNNB|DODNS)|HNO\w+|CMDEBT|TCMDO",
}
GUESSED_LAG = (
    "The publication lag of one month is a guess. If the series comes out later than that, "
    "the run has looked ahead: give it a longer lag."
)
# Recessions are dated, and these estimates are smoothed, long after the fact.
_DATED_LATER = r"USREC\w*|[A-Z]{3,4}REC(D?[MP]|D)|RECPROUSM156N|N?GDPPOT|NROU"
# Indices of activity and of financial conditions, whose weights are fitted on the whole sample.
_FITTED = r"CFNAI\w*|PANDI|EUANDH|CANDH|SOANDI|A?NFCI\w*|STLFSI\d?|KCFSI"


def fred(source: FilePath) -> Predictors:
    """The series of a FRED file, or of an id such as "GS10", under their ids and in their units.

    Market prices have no lag, Case-Shiller's indices two months and the financial accounts three.
    A series that we do not know is taken to appear a month after its period ends, and reports call
    that a guess. Quarters and years are kept, and daily or weekly series give each month's last
    value. NBER recession dates (USREC) and fitted indices (CFNAI) are hindsight.

    >>> import pandas as pd
    >>> from backtest.datasets import fred
    >>> table = pd.DataFrame({"observation_date": ["2020-01-01", "2020-02-01"], "GS10": [1.8, 1.5]})
    >>> table.to_csv("GS10.csv", index=False)
    >>> fred("GS10.csv").frame["GS10"].tolist()
    [1.8, 1.5]
    """
    path = path_of(source)
    frame = fred_table(path).frame
    if is_daily(frame.index):
        frame = by_month(frame)
    known = {name: _known_lag(name) for name in map(str, frame)}
    return Predictors(
        frame,
        {name: 1 if lag is None else lag for name, lag in known.items()},
        tuple(filter(is_hindsight, known)),
        source=f"FRED, {path.name}",
        notes={name: GUESSED_LAG for name, lag in known.items() if lag is None},
    )


def _known_lag(series: str) -> int | None:
    if _MARKET_PRICES.fullmatch(series) or re.fullmatch(_DATED_LATER, series, re.IGNORECASE):
        return 0
    found = (lag for lag, ids in _RELEASES.items() if re.fullmatch(ids, series, re.IGNORECASE))
    return next(found, None)


def fred_table(path: FilePath) -> Table:
    return dated_as_fred(next(tables_in(path)))


def dated_as_fred(table: Table) -> Table:
    """FRED dates a period by its first day, which settles whether day or month comes first."""
    for day_first, pattern in ((False, r"^\d\d?\D0?1\D"), (True, r"^0?1\D")):
        if containing(table.date_cells, pattern).all():
            return replace(table, day_first=day_first)
    return table


def is_hindsight(series: str) -> bool:
    return bool(re.fullmatch(f"{_DATED_LATER}|{_FITTED}", series, re.IGNORECASE))

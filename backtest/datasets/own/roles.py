"""Which columns hold the returns and the bill: as the user says, or as their names make plain."""

from __future__ import annotations

import re
from typing import Literal

from backtest.datasets.reading.names import closing_column, key
from backtest.errors import DataError

Kind = Literal["returns", "prices", "excess", "log"]

_OF_THE_MARKET = r"(market|mkt|stocks?|equity|equities|sp500|spx|index|total|monthly|daily|simple)*"
_NAMED = {
    "returns": re.compile(rf"{_OF_THE_MARKET}(returns?|rets?|r|rendite)?|vwretd|eqtr|rm|crspspvw"),
    "excess": re.compile(rf"{_OF_THE_MARKET}(excess|exret|xret|premium|(?<=.)rf)(returns?|ret)?"),
    "log": re.compile(rf"{_OF_THE_MARKET}(log|ln)(returns?|rets?|r)"),
}
_BILL = re.compile(
    r"(monthly|daily)?(rf|rfr|rfree|riskfree|t?bills?|cash)(rate|returns?|ret|index)?"
)
_FRED_BILL = re.compile(r"tb\d+ms|dtb\d+(wk)?|d?gs\d+mo?|fedfunds|dff")
_YEARLY = re.compile(r"tbl$|.*(yield|annual|yearly|\bp\.? ?a\b)", re.IGNORECASE)
_PERCENT = re.compile(r"%|(?<![a-z])(pct|percent)(?![a-z]|[ _]?change)", re.IGNORECASE)


def says_percent(name: str) -> bool:
    return bool(_PERCENT.search(name))


def is_fred_rate(name: str) -> bool:
    """FRED quotes these in percent a year."""
    return bool(_FRED_BILL.fullmatch(key(name)))


def says_yearly(name: str) -> bool:
    return is_fred_rate(name) or bool(_YEARLY.match(name))


def _bare(name: str) -> str:
    return key(_PERCENT.sub("", re.sub(r"[(\[].*[)\]]", "", name)))


def bill_columns(names: list[str], *, yearly: bool) -> list[str]:
    found = [name for name in names if _BILL.fullmatch(_bare(name))]
    if yearly or not found:
        found += filter(is_fred_rate, names)
    if yearly:
        found += [name for name in names if key(name) == "tbl"]
    return found


def no_bill(place: str, names: list[str]) -> DataError:
    return DataError(
        f"{place}: say which column holds the bill's return with risk_free='NAME' "
        "(--risk-free NAME), give a number per period, even 0, or add a file that has it "
        f"(for the US, --data F-F_Research_Data_Factors). {_listed(names)}"
    )


def check_kind(place: str, name: str, kind: Kind) -> None:
    for other in ("excess", "log"):
        if kind == "returns" and _NAMED[other].fullmatch(_bare(name)):
            raise DataError(
                f"{place}: by its name, {name!r} holds {other} returns. Declare them with "
                f"kind={other!r} (--kind {other}), or rename the column if they are not."
            )


def obvious_returns(place: str, names: list[str], kind: Kind) -> str:
    names = [name for name in names if not _BILL.fullmatch(_bare(name))] or names
    for pattern in (_NAMED.get(kind, _NAMED["returns"]), *_NAMED.values()):
        found = [name for name in names if _bare(name) and pattern.fullmatch(_bare(name))]
        if found:
            break
    if len(found or names) != 1:
        prices = " Prices are declared with kind='prices' (--kind prices)."
        raise DataError(
            f"{place}: say which column holds the {'prices' if kind == 'prices' else 'returns'} "
            f"with returns='NAME' (--returns NAME). {_listed(found or names)}"
            + (prices if kind != "prices" and closing_column(names) else "")
        )
    return (found or names)[0]


def _listed(names: list[str]) -> str:
    if not names:
        return "The file has no other column of numbers."
    return f"Columns: {', '.join(map(repr, names[:30]))}{', ...' if len(names) > 30 else '.'}"

"""McCracken and Ng (2016): FRED-MD, a monthly panel of US macroeconomic series."""

from __future__ import annotations

import warnings
from dataclasses import replace

import numpy as np
import pandas as pd

from backtest.data.predictors import Predictors
from backtest.datasets.locating import path_of
from backtest.datasets.publishers.fred import fred_table, is_hindsight
from backtest.datasets.reading.cells import FilePath, Row
from backtest.datasets.reading.dates import cell_text
from backtest.datasets.reading.layout import cell_at
from backtest.datasets.reading.periods import without_gaps
from backtest.datasets.reading.tables import Table, key
from backtest.errors import DataError

# The authors' eight groups, with their sixth in two parts, and series that were later dropped.
_GROUPS = {
    "output": """RPI W875RX1 INDPRO IPFPNSS IPFINAL IPCONGD IPDCONGD IPNCONGD IPBUSEQ IPMAT IPDMAT
        IPNMAT IPMANSICS IPB51222S IPFUELS CUMFNS NAPMPI""",
    "labor": """HWI HWIURATIO CLF16OV CE16OV UNRATE UEMPMEAN UEMPLT5 UEMP5TO14 UEMP15OV UEMP15T26
        UEMP27OV CLAIMSx PAYEMS USGOOD CES1021000001 USCONS MANEMP DMANEMP NDMANEMP SRVPRD USTPU
        USWTRADE USTRADE USFIRE USGOVT CES0600000007 AWOTMAN AWHMAN CES0600000008 CES2000000008
        CES3000000008 NAPMEI""",
    "housing": "HOUST HOUSTNE HOUSTMW HOUSTS HOUSTW PERMIT PERMITNE PERMITMW PERMITS PERMITW",
    "consumption": """DPCERA3M086SBEA CMRMTSPLx RETAILx ACOGNO AMDMNOx ANDENOx AMDMUOx BUSINVx
        ISRATIOx UMCSENTx NAPM NAPMNOI NAPMSDI NAPMII""",
    "money": """M1SL M2SL M2REAL BOGMBASE TOTRESNS NONBORRES BUSLOANS REALLN NONREVSL CONSPI
        DTCOLNVHFNM DTCTHFNM INVEST AMBSL MZMSL""",
    "interest_rates": """FEDFUNDS CP3Mx TB3MS TB6MS GS1 GS5 GS10 AAA BAA COMPAPFFx TB3SMFFM
        TB6SMFFM T1YFFM T5YFFM T10YFFM AAAFFM BAAFFM""",
    "exchange_rates": "TWEXAFEGSMTHx EXSZUSx EXJPUSx EXUSUKx EXCAUSx TWEXMMTH",
    "prices": """WPSFD49207 WPSFD49502 WPSID61 WPSID62 OILPRICEx PPICMM CPIAUCSL CPIAPPSL CPITRNSL
        CPIMEDSL CUSR0000SAC CUSR0000SAD CUSR0000SAS CPIULFSL CUSR0000SA0L2 CUSR0000SA0L5 PCEPI
        DDURRG3M086SBEA DNDGRG3M086SBEA DSERRG3M086SBEA PPIFGS PPIFCG PPIITM PPICRM NAPMPRI
        CUUR0000SAD CUUR0000SA0L2""",
    "stock_market": "S&P500 S&P:indust S&Pdivyield S&PPEratio VIXCLSx VXOCLSx",
}
# Whether a code takes logs, and how many differences. Code 7 differences the growth rate.
_CODES = {"1": (False, 0), "2": (False, 1), "3": (False, 2), "4": (True, 0), "5": (True, 1)}
_CODES |= {"6": (True, 2), "7": (False, 1)}
# The longest lags that vintages show, for a file that does not show its own. Other series take 1.
_LATE = "CMRMTSPLx ACOGNO BUSINVx ISRATIOx NONREVSL CONSPI DTCOLNVHFNM DTCTHFNM HWI HWIURATIO"
_USUAL_LAGS = dict.fromkeys(map(key, _LATE.split()), 2) | {"spdivyield": 4, "spperatio": 5}
# A series that ends longer than this before the others has been discontinued, and is not late.
_LONGEST_LAG = 12
_GUESS = "The publication lag is a guess, because the end of the FRED-MD file does not show it."


def fred_md(source: FilePath = "fred-md", *, transform: bool = True) -> Predictors:
    """A vintage's series, each made stationary by its own code unless ``transform`` is off.

    A series is published a month late, and one more for each month that it lacks at the end of
    the file. ``groups`` lists the series by theme: output, labor, housing, consumption, money,
    interest_rates, exchange_rates, prices and stock_market.
    """
    return series_in(fred_table(path_of(source)), transform)


def series_in(table: Table, transform: bool) -> Predictors:
    known = as_filed(table)
    if not transform:
        return known
    codes = _codes(table)
    unknown = [name for name in known.frame if codes[name] not in _CODES]
    remarks = [f"{name} has the code {codes[name]!r}, not one of 1 to 7" for name in unknown]
    frame = known.frame.drop(columns=unknown)
    if frame.columns.empty:
        raise DataError(f"{table.place}: {remarks[0]}.")
    for remark in remarks:
        warnings.warn(f"{table.place}: {remark}, and is left out.", stacklevel=2)
    series = {name: _transformed(values, codes[name]) for name, values in frame.items()}
    lags = {name: lag for name, lag in dict(known.lags).items() if name in series}  # type: ignore[arg-type]
    groups = {
        group: tuple(n for n in names if n in series) for group, names in known.groups.items()
    }
    source = "; ".join([known.source, *(f"{remark}, and is left out" for remark in remarks)])
    hindsight = [name for name in known.hindsight if name in series]
    return replace(
        known,
        frame=pd.DataFrame(series),
        lags=lags,
        hindsight=hindsight,
        groups=groups,
        source=source,
    )


def as_filed(table: Table) -> Predictors:
    """The untransformed series, with their lags and groups."""
    _check_names(table)
    frame = without_gaps(table.frame)
    members = {group: set(map(key, names.split())) for group, names in _GROUPS.items()}
    groups = {
        group: found
        for group, keys in members.items()
        if (found := tuple(str(name) for name in frame if key(name) in keys))
    }
    shown = _lags_shown(frame[[name for group in groups.values() for name in group]])
    guessed = {name: _USUAL_LAGS.get(key(name), 1) for name in map(str, frame) if name not in shown}
    return Predictors(
        frame,
        shown | guessed,
        tuple(filter(is_hindsight, guessed)),
        groups=groups,
        source=f"FRED-MD, {table.place}",
        notes=dict.fromkeys(guessed, _GUESS),
    )


def _lags_shown(series: pd.DataFrame) -> dict[str, int]:
    """The lags by the file's ragged end. A copy that was cut short or filled in has none."""
    present = series.notna().to_numpy()
    if not present.any():
        return {}
    lacking = np.where(present.any(axis=0), present[::-1].argmax(axis=0), np.inf)
    lags = zip(map(str, series), 1 + lacking - lacking.min(), strict=True)
    shown = {name: int(lag) for name, lag in lags if lag <= _LONGEST_LAG}
    # One series with a gap does not make a ragged end: the slow ones must be behind too.
    slow = [lag > 1 for name, lag in shown.items() if key(name) in _USUAL_LAGS]
    return shown if (2 * sum(slow) >= len(slow) and max(shown.values()) > 1) else {}


def _check_names(table: Table) -> None:
    """A name that is missing from the header moves every later name onto another series."""
    block = table.block
    for column in range(block.date_column + 1, len(table.names)):
        unnamed = not cell_text(cell_at(block.header, column))
        if unnamed and any(cell_text(cell_at(row, column)) for row in block.rows):
            raise DataError(
                f"{table.place}: column {column + 1} has data but no name. If a name is missing "
                "from the header, those after it label the wrong series. Get a corrected file, "
                "or put the name in."
            )


def code_rows(table: Table) -> list[Row]:
    block = table.block
    return [row for row in block.notes if key(cell_at(row, block.date_column)) == "transform"]


def _codes(table: Table) -> dict[object, str]:
    rows = code_rows(table)
    if not rows:
        raise DataError(
            f"{table.place} has no row 'Transform:' below its header, as FRED-MD files do. "
            "To read the values as they are, say transform=False."
        )
    codes: dict[object, str] = {}
    for column, name in enumerate(table.names):
        # A column that a user added has no code, and stays as it is.
        codes[name] = (
            cell_text(cell_at(rows[0], column)).replace(",", ".").removesuffix(".0") or "1"
        )
    return codes


def _transformed(series: pd.Series[float], code: str) -> pd.Series[float]:
    logs, differences = _CODES[code]
    values = series.to_numpy()
    if logs:
        values = np.log(np.where(values > 0, values, np.nan))
    if code == "7":
        values = values / np.append(np.nan, np.where(values != 0, values, np.nan)[:-1]) - 1
    for _ in range(differences):
        values = np.diff(values, prepend=np.nan)
    return pd.Series(values, series.index)

"""McCracken and Ng (2016): FRED-MD, a monthly panel of US macroeconomic series."""

from __future__ import annotations

import warnings

import numpy as np
import pandas as pd

from backtest.arrays import Floats
from backtest.data.predictors import Predictors
from backtest.datasets.locating import path_of
from backtest.datasets.publishers.fred import fred_table, is_hindsight
from backtest.datasets.reading.cells import FilePath
from backtest.datasets.reading.columns import cell_text, filled
from backtest.datasets.reading.layout import cell_at
from backtest.datasets.reading.numerals import MARKS, readings
from backtest.datasets.reading.periods import without_gaps
from backtest.datasets.reading.sheet import Row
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
_GROUP_OF = {key(name): group for group, names in _GROUPS.items() for name in names.split()}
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
    interest_rates, exchange_rates, prices and stock_market. ``source`` is a path, or a source name
    such as "fred-md-2019-09". The data are McCracken and Ng's (2016).
    """
    table = fred_table(path_of(source))
    (frame, remarks), known = series_in(table, transform), as_filed(table)
    return Predictors(
        frame,
        {name: lag for name, lag in dict(known.lags).items() if name in frame},  # type: ignore[arg-type]
        [name for name in known.hindsight if name in frame],
        groups=groups_of(frame),
        source="; ".join([known.source, *remarks]),
        notes=known.notes,
    )


def series_in(table: Table, transform: bool) -> tuple[pd.DataFrame, list[str]]:
    """The series, and a remark on each that is left out."""
    _check_names(table)
    frame = without_gaps(table.frame)
    if not transform:
        return frame, []
    every = _codes(table)
    codes = {name: every[name] for name in frame.columns.tolist()}
    unknown = {name: code for name, code in codes.items() if code not in _CODES}
    flaws = [f"{name} has the code {code!r}, not one of 1 to 7" for name, code in unknown.items()]
    if len(unknown) == len(codes):
        raise DataError(f"{table.place}: {flaws[0]}.")
    for flaw in flaws:
        warnings.warn(f"{table.place}: {flaw}, and is left out.", stacklevel=3)
    values, given = frame.to_numpy(copy=True), np.array(list(codes.values()))
    for code in _CODES.keys() & codes.values():
        values[:, given == code] = _transformed(values[:, given == code], code)
    frame = pd.DataFrame(values, frame.index, frame.columns, copy=False)
    return frame.drop(columns=list(unknown)), [f"{flaw}, and is left out" for flaw in flaws]


def groups_of(frame: pd.DataFrame) -> dict[str, tuple[str, ...]]:
    found = {str(name): _GROUP_OF.get(key(name)) for name in frame.columns.tolist()}
    groups = {group: tuple(name for name in found if found[name] == group) for group in _GROUPS}
    return {group: names for group, names in groups.items() if names}


def as_filed(table: Table) -> Predictors:
    """The untransformed series, with their lags and groups."""
    frame = series_in(table, transform=False)[0]
    groups = groups_of(frame)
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
        if unnamed and filled(block.column(column)).any():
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
    # A column that a user added has no code, and stays as it is.
    return {name: _code(cell_at(rows[0], column)) for column, name in enumerate(table.names)}


def _code(cell: object) -> str:
    if (text := cell_text(cell) or "1") in _CODES:
        return text
    return cell_text(min(readings(cell, MARKS), default=text))


def _transformed(values: Floats, code: str) -> Floats:
    """``values`` has a column for each series with this code."""
    logs, differences = _CODES[code]
    if logs:
        values = np.log(np.where(values > 0, values, np.nan))
    if code == "7":
        values = values / np.insert(np.where(values != 0, values, np.nan)[:-1], 0, np.nan, 0) - 1
    for _ in range(differences):
        values = np.diff(values, axis=0, prepend=np.nan)
    return values

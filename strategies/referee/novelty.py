"""What a claimed predictor adds to the known ones."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import pandas as pd

from backtest import DataError, Section, Signal, Table, datasets
from backtest.extending import LEVEL, p_text, unknown_name
from signals import Combination
from signals.classic import CLASSIC
from strategies.paper.entries import independent
from strategies.paper.study import Study, attempt
from strategies.referee.claim import Finding, regression, rows, slope

_CHECK = "Adds to known predictors"
_ALL, _POOLED = "All in one regression", "Mean of their forecasts"
_HEADINGS = {
    "newey_west_t": "In-sample Newey-West t",
    "ivx_bootstrap_p": "In-sample IVX bootstrap p",
    "r2_oos": "Out-of-sample R² added",
}


def novelty(claim: Study, rivals: Sequence[str] | None) -> Finding:
    """``rivals`` are by default the classic predictors in the data, or else Goyal and Welch's."""
    known, classics = claim.data.lags, [name for name in CLASSIC if name != claim.name]
    if rivals is not None:
        names = [rivals] if isinstance(rivals, str) else list(dict.fromkeys(rivals))
        for name in names:
            if name not in known:
                raise DataError(unknown_name("predictor", name, known))
        return _compared(claim, [name for name in names if name != claim.name], "")
    if present := [name for name in classics if name in known]:
        return _compared(claim, present, "")
    try:
        source = datasets.goyal_welch()
        lags = {name: source.lags[name] for name in classics}
        whole, data = (
            one.join(source.predictors[classics], lags) for one in (claim.whole, claim.data)
        )
    except DataError as error:
        return _not_made(f"The data have none of the classic predictors, and: {error}")
    credit = f"The known predictors are those of the US market, from {source.source}. "
    return _compared(replace(claim, whole=whole, data=data), classics, credit)


def _not_made(why: str) -> Finding:
    return Finding(_CHECK, None, "nothing to compare it with", Section(_CHECK, [why]))


def _compared(claim: Study, rivals: list[str], credit: str) -> Finding:
    def beside(controls: list[str], both: Signal, alone: Signal) -> pd.Series[float]:
        return pd.concat([slope(claim, controls=controls), added(both, alone)])

    def added(both: Signal, alone: Signal) -> pd.Series[float]:
        return claim.run(both, against=alone).summary()

    column, published = claim.name, claim.data.published()
    usable = [name for name in rivals if attempt(partial(claim.run, regression(name)))]
    if not usable:
        return _not_made("No known predictor covers the same periods.")
    spanning = independent(published[usable])
    pooled = Combination([regression(name) for name in usable])
    variations = {
        name: partial(beside, [name], regression(name, column), regression(name)) for name in usable
    }
    variations[_ALL] = partial(
        beside, spanning, regression(*spanning, column), regression(*spanning)
    )
    frame = rows(
        variations, ["newey_west_t", "ivx_bootstrap_p", "r2_oos", "forecast_p", "cer_gain"]
    )
    wider = Combination([*pooled.signals, regression(column)])
    frame.loc[_POOLED] = added(wider, pooled).reindex(frame.columns)
    varying = [name for name in usable if published[name].nunique() > 1]
    frame.insert(0, "Correlation", published[varying].corrwith(published[column]))
    note = (
        f"{credit}Each row adds the claimed predictor to a known model, and scores the larger "
        "model against it. A blank row means that it repeats the known ones, or that there "
        "are too few periods. The last row adds its forecast to the mean of theirs."
    )
    if left_out := [name for name in rivals if name not in usable]:
        note += f" Left out for want of data: {', '.join(left_out)}."
    formats = {"Correlation": ".2f"} | dict(
        zip(_HEADINGS.values(), (".2f", "p", "+.2%"), strict=True)
    )
    table = Table(_CHECK, frame.rename(columns=_HEADINGS), formats=formats, note=note)
    return Finding(_CHECK, *_judgement(frame), Section(_CHECK, [table]))


def _judgement(frame: pd.DataFrame) -> tuple[bool, str]:
    """It must survive beside each known predictor, and improve the mean of their forecasts."""
    pairs, pooled = frame.iloc[:-2], frame.iloc[-1]
    copies = pairs.index[pairs["Correlation"].abs() > 1 - 1e-9]
    if len(copies):
        return False, f"it repeats {copies[0]}"
    kept = pairs["ivx_bootstrap_p"] < LEVEL
    return (
        bool(kept.all() and pooled["r2_oos"] > 0 and pooled["forecast_p"] < LEVEL),
        f"significant beside {kept.sum()} of {len(kept)}; adds {pooled['r2_oos']:+.2%} to their "
        f"pooled R² ({p_text(pooled['forecast_p'])})",
    )

"""How a claim fares at other horizons, from other start dates, and when published later."""

from __future__ import annotations

from functools import partial

import pandas as pd

from backtest import Result, Section, Table, r2_by_start
from backtest.extending import headed, shown, start_chart
from strategies.paper.stability import share_positive
from strategies.paper.study import Study
from strategies.referee.claim import EXTRA_LAGS, Finding, delayed, rows, slope
from strategies.referee.evidence import IN_SAMPLE, OUT_OF_SAMPLE

_SHARE_OF_STARTS = 0.75
_STARTS_LISTED = 6


def horizons(claim: Study) -> Finding:
    named = {count * claim.data.calendar.months: count for count in claim.horizons}

    def scores(horizon: int) -> pd.Series[float]:
        return claim.at(horizon).summary()

    fits = rows({m: partial(slope, claim, h) for m, h in named.items()}, IN_SAMPLE)
    runs = rows({m: partial(scores, h) for m, h in named.items()}, OUT_OF_SAMPLE)
    r2 = runs["r2_oos"].dropna()
    note = "Outcomes overlap, and R² rises with the horizon for any persistent predictor."
    parts = [
        headed("Horizons, in sample", fits.rename_axis("Months"), note),
        Table("Horizons, out of sample", runs.rename_axis("Months")),
    ]
    return Finding(
        "Horizons",
        bool((r2 > 0).mean() > 0.5) if len(r2) > 1 else None,
        f"R² out of sample is positive at {(r2 > 0).sum()} of {len(r2)}",
        Section("Horizons", parts),
    )


def start_dates(result: Result) -> Finding:
    r2 = r2_by_start(result)
    listed = r2.index[:: -(-len(r2) // _STARTS_LISTED)]
    frame = rows(
        {str(start): partial(result.summary, start=start) for start in listed}, OUT_OF_SAMPLE
    )
    table = Table("Start dates", frame, note=f"From each date to {result.index[-1]}.")
    share = share_positive(r2)
    return Finding(
        "Start dates",
        share >= _SHARE_OF_STARTS,
        f"R² is positive from {share:.0%} of them",
        Section("Start dates", [table, start_chart(result)]),
    )


def publication_lags(claim: Study) -> Finding:
    def scores(months: int) -> pd.Series[float]:
        later = delayed(claim, months)
        return pd.concat([slope(later), later.result.summary()])

    frame = rows(
        {lag: partial(scores, lag) for lag in EXTRA_LAGS}, ["ivx_bootstrap_p", *OUT_OF_SAMPLE]
    )
    frame = frame.rename(columns={"ivx_bootstrap_p": "In-sample bootstrap p"}).rename_axis(
        "Extra months"
    )
    note = f"On top of the stated lag, which is {claim.data.lags[claim.name]}."
    if claim.data.calendar.months > 1:
        note += " The sum of the two is rounded up to a whole period."
    later = frame["r2_oos"].iloc[1:]
    return Finding(
        "Publication lag",
        bool((later > 0).all()) if later.notna().all() else None,
        f"R² {' and '.join(shown(r2, '+.2%') for r2 in later)}, one and two months later",
        Section("Publication lag", [Table("Publication lag", frame, default="p", note=note)]),
    )

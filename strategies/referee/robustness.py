"""How a claim fares at other horizons, from other start dates, and when published later."""

from __future__ import annotations

from functools import partial

import pandas as pd

from backtest import Result, Section, Table, r2_by_start
from backtest.extending import headed, shown, start_chart
from strategies.referee.claim import EXTRA_LAGS, Claim, Finding, regression, rows
from strategies.referee.evidence import IN_SAMPLE, OUT_OF_SAMPLE

_HORIZON_MONTHS = (1, 3, 6, 12, 24, 36)
# Fewer separate outcomes than this say nothing about a horizon.
_FEWEST_OUTCOMES = 8
_SHARE_OF_STARTS = 0.75
_STARTS_LISTED = 6


def horizons(claim: Claim, result: Result) -> Finding:
    calendar = claim.data.calendar
    periods = sorted({calendar.periods_in(months) for months in _HORIZON_MONTHS})
    named = {
        count * calendar.months: count
        for count in periods
        if count == 1 or count * _FEWEST_OUTCOMES <= len(result.index)
    }

    def scores(horizon: int) -> pd.Series[float]:
        return claim.run(regression(claim.column, horizon=horizon)).summary()

    fits = rows({m: partial(claim.slope, horizon=h) for m, h in named.items()}, IN_SAMPLE)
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
    share = float((r2 > 0).mean())
    return Finding(
        "Start dates",
        share >= _SHARE_OF_STARTS,
        f"R² is positive from {share:.0%} of them",
        Section("Start dates", [table, start_chart(result)]),
    )


def publication_lags(claim: Claim) -> Finding:
    def scores(months: int) -> pd.Series[float]:
        later = claim.delayed(months)
        return pd.concat([claim.slope(later), claim.run(data=later).summary()])

    frame = rows(
        {lag: partial(scores, lag) for lag in EXTRA_LAGS}, ["ivx_bootstrap_p", *OUT_OF_SAMPLE]
    )
    frame = frame.rename(columns={"ivx_bootstrap_p": "In-sample bootstrap p"}).rename_axis(
        "Extra months"
    )
    note = f"On top of the stated lag, which is {claim.data.lags[claim.column]}."
    if claim.data.calendar.months > 1:
        note += " Each extra lag is rounded up to a whole period."
    later = frame["r2_oos"].iloc[1:]
    return Finding(
        "Publication lag",
        bool((later > 0).all()) if later.notna().all() else None,
        f"R² {' and '.join(shown(r2, '+.2%') for r2 in later)}, one and two months later",
        Section("Publication lag", [Table("Publication lag", frame, default="p", note=note)]),
    )

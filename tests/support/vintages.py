"""Made-up vintages, and what each close should see of them, worked out the slow way."""

import numpy as np
import pandas as pd

from backtest import datasets


def tidy(rows):
    """From {vintage: {date: value}}."""
    listed = [(d, v, value) for v, values in rows.items() for d, value in values.items()]
    return pd.DataFrame(listed, columns=["date", "vintage", "value"])


def revised_series(truth, first=30, seed=0, every=1, noise=0.05, rebase=1.0, delay=1):
    """A vintage every ``every`` months from row ``first``, each with its own errors throughout.

    Every ninth has a new base, every seventh lacks the early years and every eleventh ends early.
    """
    random, parts = np.random.default_rng(seed), []
    for number, row in enumerate(range(first, len(truth), every)):
        known = truth.iloc[: row + 1 - delay - 2 * (number % 11 == 10)].iloc[
            5 * (number % 7 == 6) :
        ]
        values = known * np.exp(random.normal(0, noise, len(known))) * rebase ** (number // 9)
        parts.append(pd.DataFrame({"date": known.index, "vintage": truth.index[row]}))
        parts[-1]["value"] = values.to_numpy()
    return pd.concat(parts, ignore_index=True)


def level(data, seed=0):
    steps = np.random.default_rng(seed).normal(0.002, 0.02, len(data))
    return pd.Series(100 * np.exp(steps.cumsum()), data.calendar.index)


def joined(data, name="level", **how):
    """The data with a revised level, and its table of vintages."""
    table = revised_series(level(data), **{"rebase": 0.7, **how})
    return data.join(datasets.vintages(table, name)), table


def as_seen(table, months):
    """Each of ``months`` with the latest observation out by then, as the last of them saw it."""
    known = table[table.vintage <= months[-1]]
    if known.empty:
        return np.full(len(months), np.nan)
    today = known[known.vintage == known.vintage.max()].set_index("date").value
    newest = known.groupby("vintage").date.max()
    delay = (newest.index[0] - newest.iloc[0]).n
    out, latest, dates = newest.to_dict(), None, []
    for month in pd.period_range(min(months[0], newest.index[0]), months[-1]):
        if month in out:
            latest = max(latest or out[month], out[month])
        dates.append(latest or month - delay)
    return today.reindex(dates[-len(months) :]).to_numpy()

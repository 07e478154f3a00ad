"""Confidence intervals for differences in Sharpe ratio and certainty-equivalent return."""

from __future__ import annotations

import numpy as np
import pandas as pd

from backtest.errors import require
from backtest.inference.contributions import Criterion, contributions, records_of
from backtest.scores.run import Run
from backtest.statistics.block_bootstrap import Resampled, block_length, long_enough, varies
from backtest.statistics.p_values import require_draws, share_as_high


def intervals(
    result: Run,
    other: Run | None = None,
    *,
    level: float = 0.95,
    draws: int = 2000,
    block: int | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """Each ``difference``, its ``low`` and ``high`` limit, and a one-sided ``p`` for being above 0.

    Rows "sharpe" and "cer" compare with ``other``, or else with the benchmark; in that case
    "sharpe_gain" and "cer_gain" compare with the same rule fed the rival forecast. It is a
    studentised circular block bootstrap, after Ledoit and Wolf (2008). What cannot be measured,
    as after ruin or in a very short run, is NaN. So are the limits and p of "sharpe_gain", which
    ``backtest.bootstrap`` can test. A lead may be mere exposure: ``timing_p`` tests for skill.

    ``level`` is the intervals' coverage. The bootstrap has ``draws`` samples, fixed by ``seed``, in
    blocks of ``block`` periods.

    >>> from backtest import Timing, datasets, intervals, run
    >>> from signals import Regression
    >>> from strategies import MeanVariance
    >>> strategy = Timing(Regression("dfy"), MeanVariance())
    >>> result = run(strategy, datasets.sample(), start="1990-01")
    >>> print(f"{intervals(result, draws=200).loc['cer', 'difference']:.2%}")
    -0.65%
    """
    require_draws(draws, seed)
    require(0 < level < 1, f"level is a share between 0 and 1, such as 0.95, not {level!r}.")
    names: list[Criterion] = ["sharpe", "cer"]
    if other is None:
        (own,) = records_of([result])
        names += ["sharpe_gain", "cer_gain"]
        leads = np.column_stack([contributions(own, by)[1] for by in names])
    else:
        own, theirs = records_of([result, other])
        require(
            own.setup.risk_aversion == theirs.setup.risk_aversion,
            "The results are scored with different risk aversions. Run both in one compare.",
        )
        leads = np.column_stack(
            [contributions(own, by)[0] - contributions(theirs, by)[0] for by in names]
        )
    found = np.full((4, len(names)), np.nan)
    found[0] = leads.mean(axis=0)
    block, tested = block_length(len(leads), 1, block), varies(leads)
    if long_enough(len(leads), block) and tested.any():
        resampled = Resampled.of(leads[:, tested], block, draws, seed)
        tails = np.quantile(resampled.t_ratios, [(1 + level) / 2, (1 - level) / 2], axis=0)
        found[1:3, tested] = resampled.means - tails * resampled.errors
        found[3, tested] = share_as_high(resampled.t_ratios, resampled.means / resampled.errors)
    # With a persistent predictor the gain in Sharpe ratio is biased up, which blocks do not see.
    found[1:, [name == "sharpe_gain" for name in names]] = np.nan
    return pd.DataFrame(found.T, names, ["difference", "low", "high", "p"])

"""How often 90 years would reveal the predictability, were the model true."""

from __future__ import annotations

from backtest import Report, Section
from signals import ExperiencedGrowth, Regression
from signals.economies import FadingMemory
from signals.learning.premium import ObjectivePremium
from strategies.laboratory import laboratory
from strategies.suites.shared import timed

_MAIN = "payout growth"


def findings(samples: int, seed: int) -> Report:
    economy = FadingMemory()
    experienced = ExperiencedGrowth(
        "payout_growth", gain=economy.gain, per_months=3, start="flat", min_periods=60
    )
    signals = {
        _MAIN: Regression(experienced),
        "dp": Regression("dp"),
        "objective premium": ObjectivePremium("payout_growth", economy=economy),
    }
    line_up = timed(signals)
    true, null = (
        laboratory(line_up, economy, samples=samples, seed=seed, predictable=predictable)
        for predictable in (True, False)
    )
    found, alarms = true.summary().loc[_MAIN], null.summary().loc[_MAIN]
    answer = (
        "Were fading memory the truth, a regression on experienced payout growth would pass "
        f"the forecast test in {found['detected']:.0%} of 90-year histories "
        f"({alarms['detected']:.0%} with nothing to find), and capture {found['gain_share']:.0%} "
        "of what an all-knowing investor gains on the historical mean."
    )
    worst = true.scores["r2_oos"].xs(_MAIN).min()
    remark = (
        f"With fading memory, the lowest R² from experienced payout growth is {worst:+.2%}. "
        "The all-knowing investor wins even with nothing to time, by knowing the mean that others "
        "must estimate."
    )
    tables = [true.table("With fading memory"), null.table("With no predictability")]
    return Report("", [answer], [Section("Laboratory", [*tables, remark, true.chart()])])

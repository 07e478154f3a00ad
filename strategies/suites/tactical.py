"""Do the published tactical rules beat a fixed mix of funds, once they are traded a day late?"""

from __future__ import annotations

import pandas as pd

from backtest import Comparison, Report, Section, Strategy, Suite, Table, datasets
from backtest.extending import Request, require_count
from strategies import EqualWeight, InverseVolatility, RiskParity, Rotation, TrendFollowing
from strategies.suites.shared import judged_report

_TRADED = ["growth", "sharpe", "max_drawdown_daily"]
_PROMPT = "at the close"


def line_up(top: int) -> dict[str, Strategy]:
    return {
        "ten-month trend": TrendFollowing(months=10),
        f"top {top} rotation": Rotation(top=top, months=12, absolute=True),
        "inverse volatility": InverseVolatility(),
        "risk parity": RiskParity(),
        "equal weights": EqualWeight(),
    }


def build(request: Request) -> Report:
    settings = dict(request.options)
    assets, bill, top, days = map(settings.pop, ("assets", "bill", "top", "days_late"))
    require_count("days_late", days)
    data = datasets.read_dataset(
        request.data or "tactical-funds", returns=assets, risk_free=bill, kind="prices", daily=True,
        start=settings["start"], end=settings["end"],
    )  # fmt: skip
    rules, when = line_up(top), "a day late" if days == 1 else f"{days} days late"
    prompt = request.compare(rules, data, **settings)
    late = request.compare(rules, data, days_late=days, **settings)
    before, after = prompt.summary(), late.summary()
    change = after["growth"] - before["growth"]
    most = str(change.abs().idxmax())
    answer = [
        f'Trading {when}, and not at the close that gave the signal, matters most to "{most}": '
        f"it grows {after['growth'][most]:.2%} a year in place of {before['growth'][most]:.2%}. "
        f"The funds are {', '.join(data.assets)}."
    ]
    table = Table(
        f"At the close and {when}",
        _side_by_side({_PROMPT: prompt, when: late}),
        note="Nobody can trade at a close after seeing it, so the verdict is on the later trades.",
    )
    cautions = [
        "The funds and the rules were chosen after these years were known, and the tests allow "
        "only for the rules shown here. The rules' authors used other assets and years, so there "
        "are no published figures to compare."
    ]
    return judged_report(
        request, late, "Tactical rules on funds", answer, [Section("The delay", [table])],
        cautions, table=f"Traded {when}",
    )  # fmt: skip


def _side_by_side(comparisons: dict[str, Comparison]) -> pd.DataFrame:
    """Each score of the rules and their benchmark, for each time of trading."""
    columns: dict[tuple[str, str], pd.Series[float]] = {}
    for when, comparison in comparisons.items():
        scores, benchmark = (
            comparison.summary(),
            next(iter(comparison.values())).benchmark_summary(),
        )
        scores.loc[str(benchmark.name)] = benchmark
        columns |= {(score, when): scores[score] for score in _TRADED}
    return pd.DataFrame(columns)[_TRADED]


suite = Suite(
    "tactical",
    "Trend, rotation and equal risk on funds' daily prices, at the close and a day late.",
    build,
    {
        "assets": "SPY,EFA,IEF,VNQ,DBC",
        "bill": "BIL",
        "benchmark": {"SPY": 0.6, "IEF": 0.4},
        "top": 3,
        "days_late": 1,
        "cost": 0.001,
        "start": None,
        "end": None,
    },
)

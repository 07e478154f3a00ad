"""The leaderboard's report."""

from __future__ import annotations

import math

import pandas as pd

from backtest import Report, Section, Suite, Table
from backtest.extending import LEVEL, Request, charts, comparison_table, p_text, terms
from strategies.suites.leaderboard.board import AFTER, BEFORE, FREE, HOLD, NET, Board
from strategies.suites.leaderboard.entries import LEFT_OUT, NO_PAPER
from strategies.suites.shared import dots_chart, suite_report

_HEADINGS = {"lead": "lead", "p": "p alone", "adjusted_p": "p adjusted"}
_P_VALUES = (
    "P-values are one-sided, from a block bootstrap. Adjusted ones allow for having tried every "
    "row (Romano and Wolf's step-down)."
)
_HOLDING, _MEAN = "Over buy-and-hold", "Over the historical mean"
_SCORES = ("sharpe", "cer", "volatility", "max_drawdown", "turnover", "break_even_cost")
# A lead smaller than this is rounding.
_TIE = 1e-12
_CAUTIONS = (
    "The adjusted p-values allow for the strategies on this board, not for the many that "
    "researchers tried on the same history before publishing these.",
    "Inflation, dividends and earnings are used from when they were published, one, three and six "
    "months after their dates. The values are revised ones: the first releases were different.",
)


def build(request: Request) -> Report:
    board = Board.of(request)
    leads, gains = board.tested("cer"), board.tested("cer_gain").dropna(how="all")
    accuracy, periods, hold = board.accuracy(), board.around_papers(), board.net[HOLD]
    return suite_report(
        request,
        board.net,
        f"Leaderboard, {hold.record.market.calendar}",
        [*_answer(leads, gains, accuracy), *_after_the_papers(periods)],
        [
            *_ranking(leads, gains, terms(hold)),
            _accuracy(accuracy),
            _periods(periods),
            _line_up(board),
            Section("More scores", [comparison_table(board.net, "More scores", _SCORES)], True),
            charts(board.net, request.entries),
        ],
        _CAUTIONS,
    )


def _answer(leads: pd.DataFrame, gains: pd.DataFrame, accuracy: pd.DataFrame) -> list[str]:
    entries = leads.drop(HOLD)
    net, free = pd.DataFrame(entries[NET]), pd.DataFrame(entries[FREE])
    ahead, ahead_free = ((found["lead"] > _TIE).sum() for found in (net, free))
    over_holding = "leads buy-and-hold in certainty-equivalent return (CER) after costs"
    return [
        _survival(net, over_holding, " a year"),
        f"{ahead} of the {len(entries)} lead buy-and-hold after costs, and {ahead_free} without "
        f"them. Leads that survive at {LEVEL:.0%}: {_survivors(net)} after costs, and "
        f"{_survivors(free)} without.",
        _survival(
            pd.DataFrame(gains[NET]), "beats the same rule fed the historical mean", " a year"
        ),
        _survival(accuracy, "beats the historical mean in out-of-sample R²", ""),
    ]


def _survival(found: pd.DataFrame, feat: str, unit: str) -> str:
    if not (found["lead"] > _TIE).any():
        return f"No strategy {feat}, so there is no winner to test."
    best = str(found["lead"].idxmax())
    lead, alone, adjusted = (found[name][best] for name in _HEADINGS)
    said = f'"{best}" {feat} by the most, {lead:.2%}{unit}.'
    if math.isnan(adjusted):
        return f"{said} The run is too short to test whether that is luck."
    return (
        f"{said} That {'survives' if adjusted < LEVEL else 'does not survive'} having been picked "
        f"from {found['adjusted_p'].count()} (adjusted {p_text(adjusted)}; alone, {p_text(alone)})."
    )


def _survivors(found: pd.DataFrame) -> str:
    return str((found["adjusted_p"] < LEVEL).sum() or "none")


def _after_the_papers(periods: pd.DataFrame) -> list[str]:
    if periods.empty:
        return []
    gains = periods[NET]
    won = gains[gains[BEFORE] > 0]
    said = (
        f"Of the {len(gains)} signals scored on both sides of the end of their paper's sample, "
        f"{len(won)} gained on the historical mean up to then, after costs."
    )
    if not won.empty:
        said += (
            f" Of those, {(won[AFTER] > 0).sum()} did so afterwards, and their mean gain went from "
            f"{won[BEFORE].mean():+.2%} to {won[AFTER].mean():+.2%} a year."
        )
    return [said]


def _ranking(leads: pd.DataFrame, gains: pd.DataFrame, terms: str) -> list[Section]:
    def table(title: str, found: pd.DataFrame, note: str) -> Table:
        frame = found.rename(columns=_HEADINGS, level=1)
        return Table(title, frame, formats={"lead": "+.2%"}, default="p", note=note)

    def both(costs: str) -> pd.DataFrame:
        return pd.DataFrame({_HOLDING: leads[costs, "lead"]}).assign(
            **{_MEAN: gains[costs, "lead"]}
        )

    gain_note = "Over the same rule, at the same cost, fed the historical mean."
    board = Section(
        "The board",
        [
            table("CER over buy-and-hold, a year", leads, f"{terms} {_P_VALUES}"),
            dots_chart("CER a year", both(FREE), both(NET), "without costs", "after them"),
        ],
    )
    return [
        board,
        Section(
            "Over the historical mean", [table("CER gain, a year", gains, gain_note)], appendix=True
        ),
    ]


def _accuracy(accuracy: pd.DataFrame) -> Section:
    note = (
        "Forecasts of the market, each against the historical mean of its own target, simple or "
        "log. Clark and West ask whether the predictor matters. The other two ask whether the "
        "forecast was more accurate after paying for its own estimation, a higher bar."
    )
    frame = accuracy.rename(columns=_HEADINGS | {"lead": "r2_oos"})
    return Section("Accuracy", [Table("Accuracy", frame, default="p", note=note)], appendix=True)


def _periods(periods: pd.DataFrame) -> Section:
    title = "Before and after the paper's sample ended"
    if periods.empty:
        return Section(title, ["No paper's sample ends inside these months."])
    note = (
        "The last four columns are CER gains a year over the historical mean. Before: from the "
        "board's first month, which is seldom the paper's; each paper's own suite has the "
        "published figures. The later spans are short and overlap, so they are weak evidence, "
        "and those that did best before would tend to fall back by chance alone."
    )
    names = {"r2_oos": "Out-of-sample R²", NET: "CER gain after costs"}
    before, after = (
        pd.DataFrame({label: periods[score, side] for score, label in names.items()})
        for side in (BEFORE, AFTER)
    )
    frame = periods.drop(columns=("periods", BEFORE))
    return Section(
        title,
        [
            Table(title, frame, default="+.2%", note=note),
            dots_chart("Before and after", before, after, "up to the sample's end", "after it"),
        ],
    )


def _line_up(board: Board) -> Section:
    rows = {
        name: (
            paper.name,
            paper.last or (None if paper is NO_PAPER else "not known"),
            len(board.net[name].fallbacks),
        )
        for name, paper in board.papers.items()
    }
    columns = ["paper", "sample ends", "months on a fallback"]
    papers = pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="strategy"), columns)
    anchors = "" if board.has_anchors else " This file lacks the Dow's highs, so it goes without."
    return Section(
        "The line-up",
        [
            "Each signal has its default settings, learns from the start of the data, and feeds a "
            "mean-variance investor with risk aversion 3 and weights from 0 to 150%. Its "
            "predictors are its paper's or among the classic 14, and were chosen before the board "
            "was first run. The papers also give the priors, the learning gain, the trends' "
            "lengths and the long-only constraint. Indices, regimes and features enter through "
            "regressions.",
            "The trend index pools momentum, moving averages and the Dow's nearness to its highs."
            f"{anchors} The two entries on issuance use it when net share issuance is high, and "
            "an index of the classic 14 otherwise. They exercise the regime models, and are not "
            "Chu, He, Li and Tu's sentiment shift.",
            "The MPP and per-asset entries choose among the market and the file's government and "
            "corporate bonds, so their lead over holding the market includes diversification. The "
            "MPP lacks its paper's small stocks and utilities, and its R² is its own portfolio's.",
            Table("Papers", papers, default="d"),
            *(f"Left out: {name}. {why}" for name, why in LEFT_OUT.items()),
        ],
    )


suite = Suite(
    "leaderboard",
    "Every built-in signal on the same months, and whether the best survives having been picked.",
    build,
    {"start": "1947-01", "end": None, "cost": 0.005, "draws": 2000, "seed": 0},
)

"""The leaderboard's report."""

from __future__ import annotations

import pandas as pd

from backtest import Report, Section, Suite, Table
from backtest.extending import LEVEL, Picked, Request, charts, comparison_table, terms, verdict
from strategies.suites.leaderboard.board import AFTER, BEFORE, NET, Board
from strategies.suites.leaderboard.entries import LEFT_OUT, NO_PAPER
from strategies.suites.shared import HOLD, dots_chart, months_of, suite_report

_ADJUSTED, _COSTLESS = "p adjusted", "The same, no costs"
_P_VALUES = (
    "P-values are one-sided, and do not depend on costs. Adjusted ones allow for having tried "
    "every row (Romano and Wolf's step-down)."
)
_LEADS = {"cer_vs_benchmark": "Over buy-and-hold", "cer_gain": "Over the historical mean"}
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
    periods = board.around_papers()
    scores = Section("As strategies", [comparison_table(board.net, "As strategies")], True)
    sections = [*_ranking(board), _periods(periods), _line_up(board), scores]
    sections.append(charts(board.net, request.entries))
    title, answer = f"Leaderboard, {months_of(board.net)}", _answer(board)
    answer += _after_the_papers(periods)
    return suite_report(request, board.net, title, answer, sections, _CAUTIONS)


def _answer(board: Board) -> list[str]:
    adjusted = board.adjusted.drop(HOLD)
    if adjusted["timing_p"].isna().all():
        return ["The run is too short to test any entry's timing, so the board is in order of CER."]
    first, passed = str(adjusted.index[0]), (adjusted < LEVEL).sum()
    net, free = (
        (runs.summary()["cer_vs_benchmark"][adjusted.index] > _TIE).sum()
        for runs in (board.net, board.free)
    )
    lead, *tests = verdict(board.net[first], Picked(len(adjusted), *adjusted.iloc[0]))
    return [
        f"Allowing for all {len(adjusted)} entries, {passed['timing_p'] or 'none'} passed the "
        f"timing test at {LEVEL:.0%}, and {passed['forecast_p'] or 'none'} the forecast test. "
        f"{net} beat buy-and-hold after costs, and {free} without them.",
        f'"{first}" heads the board. {lead}',
        *tests,
    ]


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


def _ranking(board: Board) -> list[Section]:
    free = board.free.summary()

    def table(title: str, scores: list[str], note: str) -> Table:
        """The first score is a lead, and the last the p-value to adjust."""
        frame = comparison_table(board.net, scores=scores).frame.dropna(how="all")
        frame.insert(1, _COSTLESS, free[scores[0]])
        frame[_ADJUSTED] = board.adjusted[scores[-1]]
        formats = {_COSTLESS: "+.2%", _ADJUSTED: "p"}
        return Table(title, frame, formats=formats, note=f"{note} {_P_VALUES}")

    ranked = table(
        "CER over buy-and-hold, a year",
        ["cer_vs_benchmark", "cer_from_exposure", "cer_from_timing", "cer_from_costs", "timing_p"],
        f"Ranked by the timing test. {terms(board.net[HOLD])}",
    )
    forecasts = table(
        "CER gain, a year",
        ["cer_gain", "r2_oos", "forecast_p"],
        "Over the same rule, at the same cost, fed the historical mean of the same target.",
    )
    costless, net = (
        one[list(_LEADS)].rename(columns=_LEADS) for one in (free, board.net.summary())
    )
    dots = dots_chart("CER a year", costless, net, "without costs", "after them")
    return [
        Section("The board", [ranked, dots]),
        Section("Over the historical mean", [forecasts], appendix=True),
    ]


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

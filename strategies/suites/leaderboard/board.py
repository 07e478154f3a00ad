"""The runs behind the leaderboard, and their scores."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

import backtest
from backtest import Comparison, Result, Timing, adjusted_p_values, datasets
from backtest.extending import Request, comparison_table
from strategies.suites.leaderboard import entries
from strategies.suites.leaderboard.entries import Entries, Paper
from strategies.suites.shared import HOLD, timed, unsuspected, with_benchmark

NET, FREE = "with costs", "no costs"
BEFORE, AFTER = "before", "after"
RISK_AVERSION = 3.0


@dataclass(frozen=True)
class Board:
    """``net`` holds the results after costs, the strongest evidence of timing first."""

    net: Comparison
    papers: Mapping[str, Paper]
    has_anchors: bool
    draws: int
    seed: int

    @classmethod
    def of(cls, request: Request) -> Board:
        options = request.options
        data = entries.with_predictors(datasets.goyal_welch(request.data))
        single, several = entries.on_the_market(data), entries.on_stocks_and_bonds()
        terms = {name: options[name] for name in ("start", "end", "cost")}
        terms["risk_aversion"] = RISK_AVERSION
        mixed = _line_up(several)
        for name in mixed.keys() & request.entries.keys():
            raise backtest.SettingsError(f"The suite already has a strategy named {name!r}.")
        results = dict(request.compare(with_benchmark(_line_up(single)), data, **terms))
        terms |= {"start": results[HOLD].index[0], "benchmark": {"market": 1.0}}
        for name, result in backtest.compare(mixed, entries.with_bonds(data), **terms).items():
            # All in the market is the same benchmark as the others', so it gets the same name.
            setup = replace(result.record.setup, benchmark=results[HOLD].record.setup.benchmark)
            results[name] = Result(replace(result.record, setup=setup))
        papers = {
            name: paper
            for group in (single, several)
            for paper, signals in group.items()
            for name in signals
        }
        scores = comparison_table(Comparison(results), scores=["timing_p", "cer"]).frame
        order = scores.filter(["ruined", "timing_p"]).assign(loss=-scores["cer"])
        ranked = Comparison(
            {name: results[name] for name in order.sort_values([*order.columns]).index}
        )
        return cls(ranked, papers, entries.has_anchors(data), options["draws"], options["seed"])

    @cached_property
    def free(self) -> Comparison:
        return Comparison({name: _without_costs(result) for name, result in self.net.items()})

    @cached_property
    def adjusted(self) -> pd.DataFrame:
        """The p-values of the timing and forecast tests, allowing for every entry but suspects."""
        judged = unsuspected(self.net)
        timing, forecast = (
            adjusted_p_values(judged, by, draws=self.draws, seed=self.seed)["adjusted_p"]
            for by in ("timing", "forecast")
        )
        return pd.DataFrame({"timing_p": timing, "forecast_p": forecast})

    def around_papers(self) -> pd.DataFrame:
        """Scores up to the end of each paper's sample and after it, where the run has both."""
        months, rows = self.net[HOLD].index, {}
        for name, paper in self.papers.items():
            if paper.last is None or self.net[name].suspects:
                continue
            later = pd.Series(months > pd.Period(paper.last), months)
            if not 2 <= int(later.sum()) <= len(months) - 2:
                continue
            row: dict[tuple[str, str], Any] = {}
            for side, where in ((BEFORE, ~later), (AFTER, later)):
                net, free = (runs[name].summary(where=where) for runs in (self.net, self.free))
                row["periods", side], row["r2_oos", side] = net["periods"], net["r2_oos"]
                row[FREE, side], row[NET, side] = free["cer_gain"], net["cer_gain"]
            rows[name] = row
        scores = ["periods", "r2_oos", FREE, NET]
        columns = pd.MultiIndex.from_product([scores, [BEFORE, AFTER]])
        table = [[row[column] for column in columns] for row in rows.values()]
        return pd.DataFrame(table, pd.Index(list(rows), name="strategy"), columns, dtype=float)


def _line_up(group: Entries) -> dict[str, Timing]:
    return timed({name: one for signals in group.values() for name, one in signals.items()})


def _without_costs(result: Result) -> Result:
    """The result of the same weights at no cost, without refitting the signal."""
    return Result(result.record.at_cost(0 * result.record.market.cost))

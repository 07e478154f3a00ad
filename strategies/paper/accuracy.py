"""Out of sample: R² by horizon, and whether one forecast encompasses another."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np

from backtest import Result
from backtest.extending import JournalTable, Losses, overlap_lags, target_of, upper_tail
from strategies.paper.family import Test
from strategies.paper.layout import Cells, P, Rows, frame_of, months, tested_table
from strategies.paper.study import Study

CLARK_WEST = "CW"


def out_of_sample(rows: Rows) -> JournalTable:
    def cells(horizon: int, study: Study) -> Cells:
        scores = study.at(horizon).summary(newey_west=study.plan.lags(horizon))
        test = study.accuracy_test(horizon)
        return {"R²": scores["r2_oos"], CLARK_WEST: scores["clark_west"], P: test}

    frame = rows.by_horizon(cells, "Testing out of sample")
    for place, side in enumerate(("From", "To")):
        frame.insert(place, (side, ""), [str(one.result.index[-place]) for one in rows.studies])
    unfitted = [one.name for one in rows.studies if not one.is_rerun]
    rerun = f"the share of {rows.plan.draws:,} reruns without predictability whose R² is as high"
    timed = "that of the test whether departures from the rival anticipate the next return"
    test = timed if len(unfitted) == len(rows.studies) else rerun
    if 0 < len(unfitted) < len(rows.studies):
        test += f"; for {', '.join(dict.fromkeys(unfitted))}, it is {timed}"
    note = (
        f"Forecasts that use only the past, against {rows.studies[0].result.record.setup.rival}. "
        "Clark and West's t-ratio is in parentheses. The p-value is "
        f"{test}. A horizon is blank if the forecasts span fewer than eight separate outcomes."
    )
    formats, under = {"R²": ".2%", CLARK_WEST: ".2f"}, {"R²": f"({CLARK_WEST})"}
    return tested_table("Out-of-sample R²", frame, formats, note, starred="R²", under=under)


def encompassing(rows: Rows, focus: Sequence[Study]) -> list[JournalTable]:
    """Each row's forecast combined with that of the ``focus``, which has a study per asset."""
    by_asset, name = {study.whole.assets: study for study in focus}, focus[0].name
    others = rows.where(lambda study: study.name != name and study.whole.assets in by_asset)

    def cells(horizon: int, towards_focus: bool, study: Study) -> Cells:
        pair = [by_asset[study.whole.assets], study]
        # A regression can forecast whichever return a ready-made forecast is of.
        targets = {target_of(one.subject)[0] for one in pair if not one.is_predictor}
        if len(targets) > 1 or any(horizon not in one.horizons for one in pair):
            return {}
        own, other = (one.at(horizon, next(iter(targets), None)) for one in pair)
        lags = study.plan.lags(horizon)
        lags = overlap_lags(horizon) if lags is None else lags
        return _combined(own, other, lags) if towards_focus else _combined(other, own, lags)

    tables = []
    horizons = dict.fromkeys(h for study in focus for h in study.horizons)
    for towards_focus in (True, False) if others.studies else ():
        groups = {months(h, focus[0]): partial(cells, h, towards_focus) for h in horizons}
        frame = frame_of(others, groups, "Combining forecasts")
        adds, to = (name, "the row's") if towards_focus else ("the row", f"{name}'s")
        note = (
            f"The weight of the forecast of {adds} in its best combination with {to}, over the "
            "periods that both cover. Harvey, Leybourne and Newbold's t-ratio, in parentheses, "
            f"tests that it is zero, which means that {to} forecast encompasses the other. The "
            "p-value is one-sided and nominal. It compares two forecasts, and is no evidence that "
            "either beats the historical mean."
        )
        title = f"Encompassing: what {'the focus adds' if towards_focus else 'the others add'}"
        formats, under = {"Weight": ".2f", "t": ".2f"}, {"Weight": "(t)"}
        if not frame.empty:
            tables.append(tested_table(title, frame, formats, note, starred="Weight", under=under))
    return tables


def _combined(own: Result, other: Result, lags: int) -> Cells:
    shared = own.index.intersection(other.index)
    made = own.record.predictions
    assert made is not None
    forecasts = (one.forecasts[shared].to_numpy() for one in (own, other))
    losses = Losses.of(made.actual[own.index.get_indexer(shared)], *forecasts)
    if len(losses.own) < 2 * (lags + 12) or not losses.gap.sum() > 1e-12 * losses.own.sum():
        return {}
    # Clark and West's adjusted saving is twice the product whose mean the encompassing test tests.
    weight = np.sum(losses.rival - losses.own + losses.gap) / (2 * losses.gap.sum())
    t_ratio = losses.clark_west(lags)
    return {"Weight": weight, "t": t_ratio, P: Test(float(upper_tail(t_ratio)))}

"""Runs every check on a claim and states the verdict."""

from __future__ import annotations

from collections.abc import Sequence

import pandas as pd

from backtest import Dataset, Report, Section, Table
from backtest.extending import (
    Date,
    cautions,
    require,
    require_choice,
    settings_section,
    withheld,
)
from strategies.paper.plan import Plan
from strategies.paper.study import Study
from strategies.referee import evidence, robustness
from strategies.referee.claim import Finding, claim_of
from strategies.referee.novelty import novelty

_HORIZON_MONTHS = (1, 3, 6, 12, 24, 36)


def referee(
    data: Dataset,
    column: str,
    *,
    sign: int = 0,
    rivals: Sequence[str] | None = None,
    start: Date | None = None,
    end: Date | None = None,
    cost: float = 0.005,
    risk_aversion: float = 3.0,
    draws: int = 2000,
    seed: int = 0,
) -> Report:
    """Judge the claim that ``column`` predicts the excess return.

    ``sign`` is the slope that theory gave it beforehand, +1 or -1, if any. ``rivals`` are the known
    predictors that it must add to: by default the classic ones in the data, or else Goyal and
    Welch's. ``start`` is the first month forecast, by default after twenty years or half the
    sample, and ``end`` the last month of any test. ``cost`` is one-way.
    """
    require(isinstance(data, Dataset), f"The data must be a Dataset, not {type(data).__name__}.")
    require(
        isinstance(column, str),
        "column takes a predictor's name. Add values to the data with data.join(values, lags=0).",
    )
    require_choice("sign", sign, (-1, 0, 1))
    data = data.between(None, end)
    horizons = sorted({data.calendar.periods_in(months) for months in _HORIZON_MONTHS})
    plan = Plan(
        horizons, start=start, risk_aversions=[risk_aversion], costs=[cost], draws=draws, seed=seed
    )
    claim = claim_of(data, column, plan, sign)
    result, title = claim.result, f"Referee's report on {column}, {claim.data.calendar}"
    said = [*_cautions(claim), *cautions(result)]
    if result.suspects:
        return Report(title, withheld(result), [settings_section(result)], said)
    added = novelty(claim, rivals)
    findings = [
        evidence.in_sample(claim),
        evidence.out_of_sample(claim),
        added,
        robustness.horizons(claim),
        robustness.start_dates(result),
        evidence.costs(claim),
        robustness.publication_lags(claim),
    ]
    sections = [finding.section for finding in findings]
    return Report(
        title,
        _answer(column, findings),
        [Section("Checks", [_checks(findings)]), *sections, settings_section(result)],
        said,
    )


def _answer(column: str, findings: list[Finding]) -> list[str]:
    inside, outside = findings[:2]
    made = [finding for finding in findings if finding.passed is not None]
    failed = [finding.check.lower() for finding in made if not finding.passed]
    if inside.passed and outside.passed:
        verdict = f"{column} predicts the return both in and out of sample"
    elif inside.passed or outside.passed:
        good, bad = ("in", "out of") if inside.passed else ("out of", "in")
        verdict = f"{column} predicts the return {good} sample, but is not shown to {bad} sample"
    else:
        verdict = f"The claim that {column} predicts the return is not supported"
    count = f"It passes {len(made) - len(failed)} of {len(made)} checks"
    return [
        f"{verdict}. {count}" + (f", and fails these: {'; '.join(failed)}." if failed else "."),
        f"In sample: {inside.evidence}. Out of sample: {outside.evidence}.",
    ]


def _checks(findings: list[Finding]) -> Table:
    words = {True: "passed", False: "failed", None: "not made"}
    rows = {finding.check: (words[finding.passed], finding.evidence) for finding in findings}
    return Table(
        "Checks",
        pd.DataFrame.from_dict(rows, orient="index", columns=["result", "evidence"]),
        note="The first three need significance at 5%. The last four ask only for a gain over the "
        "historical mean: at most horizons, from three quarters of the start dates, after costs, "
        "and with either extra lag.",
    )


def _cautions(claim: Study) -> list[str]:
    return [
        f"The construction of {claim.name} was not audited. Its values are taken as known at the "
        f"close of their own period, plus a stated lag of {claim.data.lags[claim.name]} months. "
        "Full-sample scaling or weights, revised data or a wrong date would flatter every figure "
        "here; backtest.audit can test a function that builds the column.",
        "No p-value here allows for other predictors or definitions that were tried first.",
    ]

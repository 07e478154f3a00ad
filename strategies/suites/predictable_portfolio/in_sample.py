"""Tables 9.2 to 9.8: the portfolios of the whole sample, and what luck would give."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import product

import pandas as pd

from backtest import Dataset, Section, Table
from backtest.extending import beside, track
from signals.portfolio.null import null_distribution
from signals.portfolio.study import (
    LONG_ONLY,
    MOST,
    Predictability,
    predictability,
)
from strategies.suites.predictable_portfolio import published
from strategies.suites.predictable_portfolio.groups import ANNUAL, FIRST, GROUPS, MONTHLY

Studies = Mapping[tuple[str, str], Predictability]
_PERIODS = {"monthly": 564, "annual": 47}


def studies(groups: Mapping[str, Dataset]) -> Studies:
    found = {}
    for name, data in groups.items():
        found[name, "monthly"] = predictability(data, MONTHLY, start=FIRST, normalize="budget")
        found[name, "annual"] = predictability(
            data.resample(12), ANNUAL, start=FIRST[:4], normalize="budget"
        )
    return found


def significance(found: Studies, draws: int) -> pd.DataFrame:
    tests = {
        key: study.significance(draws=draws)
        for key, study in track(found.items(), "Simulating luck")
    }
    return pd.concat(tests, names=["group", "horizon", "portfolio"])


def beside_published(found: Studies) -> list[Table]:
    r2 = {}
    for horizon in _PERIODS:
        assets = {group: found[group, horizon].assets.r2 for group in GROUPS}
        for group, own in {**assets, "all": pd.concat(assets)}.items():
            r2[group, horizon] = pd.Series({"lowest asset": own.min(), "highest asset": own.max()})
    for key, study in found.items():
        r2[key] = pd.concat([r2[key], study.assets.r2, study.portfolios.r2])
    weights = pd.concat({horizon: found["SECTOR", horizon].weights[MOST] for horizon in _PERIODS})
    holdings = pd.DataFrame(
        {
            "ours": {key: _holdings(study.weights[LONG_ONLY]) for key, study in found.items()},
            "published": published.LONG_ONLY_HOLDINGS,
        }
    )
    return [
        beside(
            "R² in percent",
            100 * pd.concat(r2).loc[list(published.R2)],
            published.R2,
            default=".1f",
            note=(
                "The text gives the free annual SIZE figure as 61 and as 62. The annual figures "
                "part most: they rest on 47 observations, and the text does not say how it formed "
                "its annual predictors. Here SPR and IRT cover the twelve months before."
            ),
        ),
        beside(
            "Weights of the free SECTOR portfolio, in percent",
            100 * weights.loc[list(published.SECTOR_WEIGHTS)],
            published.SECTOR_WEIGHTS,
            default=".0f",
            note=(
                "French's industries are not the chapter's sectors, and free weights rest on small "
                "differences between similar assets, so these are not expected to agree."
            ),
        ),
        Table("What the long-only portfolio holds", holdings),
    ]


def _holdings(weights: pd.Series[float]) -> str:
    held = weights[weights > 0].sort_values(ascending=False)
    return ", ".join(f"{name} {weight:.0%}" for name, weight in held.items())


def full_tables(found: Studies) -> Section:
    tables = [
        found[group, horizon].assets.table(f"Table 9.{number}: {group} assets, {horizon}")
        for (number, group), horizon in product(enumerate(GROUPS, 2), _PERIODS)
    ]
    tables += [
        study.portfolios.table(f"Table 9.5: {group} portfolios, {horizon}")
        for (group, horizon), study in found.items()
    ]
    for group in GROUPS:
        weights = pd.concat(
            {horizon: found[group, horizon].weights for horizon in _PERIODS}, axis=1
        )
        tables.append(Table(f"Table 9.6: {group} weights", weights, default=".0%"))
    return Section("Regressions and weights, 1947 to 1993", tables, appendix=True)


def null_section(draws: int) -> Section:
    cases = [*product((MOST, LONG_ONLY), _PERIODS, (5, 10, 11)), *product([MOST], _PERIODS, [1])]
    simulated = {
        (kind, horizon, assets): null_distribution(
            _PERIODS[horizon], assets, len(MONTHLY), long_only=kind == LONG_ONLY, draws=draws
        ).summary()
        for kind, horizon, assets in track(cases, "Simulating the null tables")
    }
    frame = 100 * pd.DataFrame(simulated).T.rename_axis(["portfolio", "horizon", "assets"])
    alone = frame.index.get_level_values("assets") == 1
    tables = [
        Table(
            "Table 9.7: the maximal R² by luck, in percent",
            frame[~alone],
            default=".2f",
            note=f"{draws:,} draws of uncorrelated Gaussian returns: 564 months or 47 years.",
        ),
        Table(
            "Table 9.8: one given portfolio's R² by luck, in percent",
            frame[alone].droplevel(["portfolio", "assets"]),
            default=".2f",
        ),
        beside(
            "Luck, in percent",
            frame.xs(MOST).stack(future_stack=True).loc[list(published.NULL)],
            published.NULL,
            default=".1f",
            note=(
                "The monthly 95% points in the text, for several assets, lie near the 90% points "
                "of Table 9.7 here. The annual and the one-asset figures agree."
            ),
        ),
    ]
    return Section("What luck alone gives", tables, appendix=True)

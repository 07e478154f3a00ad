"""Predictive regressions: overall, by regime, with switching slopes, and by channel."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from backtest.data.calendar import Date
from backtest.data.dataset import Dataset
from backtest.errors import (
    DataError,
    SettingsError,
    require,
    require_choice,
    require_count,
    unknown_name,
)
from backtest.insample.fit import Fit
from backtest.insample.model import ALL, Model, Tests
from backtest.insample.sample import (
    RETURNS,
    FullSample,
    Lookup,
    Spans,
    Variable,
    Variables,
    earned_within,
)
from backtest.statistics.p_values import require_draws
from backtest.statistics.significance import overlap_lags

NEWEY_WEST_MONTHS = 12


def regression(
    data: Dataset,
    predictors: Variables,
    *,
    controls: Variables = (),
    regime: Variable | None = None,
    start: Date | None = None,
    end: Date | None = None,
    exclude: Spans = (),
    target: Variable = "log",
    horizon: int = 1,
    asset: str | None = None,
    standardize: bool = False,
    newey_west: int | None = None,
    signs: int | Mapping[str, int] = 0,
    draws: int = 2000,
    seed: int = 0,
    joint: bool = False,
    robust_ivx: bool = True,
    bootstrap: Literal["both", "ivx"] = "both",
) -> Fit:
    """Regress the next ``horizon`` periods' excess return on ``predictors`` and ``controls``.

    Variables are column names, hindsight included and publication lags applied, or Series dated
    by the close at which they are used. There is one fit on all periods, and one for each state
    of ``regime``; with ``joint``, a single fit as in ``switching``. ``start``, ``end`` and the
    (first, last) pairs in ``exclude`` name months earned. ``target`` is the "log" or "simple"
    excess return, or any variable. ``standardize`` gives slopes per standard deviation.
    Bootstrap p-values are two-sided, or one-sided for the predictors that ``signs`` gives +1 or
    -1; ``draws=0`` skips them, and ``bootstrap="ivx"`` that of the Newey-West t-ratio.
    ``robust_ivx=False`` gives IVX as published, with one error variance for all periods.

    IVX is the test of Kostakis, Magdalinos and Stamatogiannis (2015). ``asset`` picks one of
    several, ``newey_west`` sets the lags of that t-ratio, and ``seed`` fixes the bootstrap.

    >>> from backtest import datasets
    >>> from backtest.insample import regression
    >>> fit = regression(datasets.sample(), "tbl", draws=0)
    >>> print(f"{fit.samples.loc['all', 'r2']:.2%}")
    0.23%
    """
    require_count("horizon", horizon)
    require_draws(draws, seed, least=0)
    require(regime is not None or not joint, "A switching regression needs a regime.")
    require_choice("robust_ivx", robust_ivx, (False, True))
    require_choice("bootstrap", bootstrap, ("both", "ivx"))
    require(
        not joint or (robust_ivx and bootstrap == "both"), "A switching regression has no IVX test."
    )
    columns = Lookup(data)
    allowed = earned_within(data.calendar, start, end, exclude)
    outcomes = columns.outcomes(target, horizon, asset)
    sample = FullSample.of(columns, predictors, controls, regime, outcomes, horizon, allowed)
    if newey_west is None:
        newey_west = max(data.calendar.periods_in(NEWEY_WEST_MONTHS), overlap_lags(horizon))
    require_count("newey_west", newey_west, least=0)
    require(ALL not in sample.states, f"{ALL!r} names the whole sample, so no state may use it.")
    if regime is not None and not sample.states:
        raise DataError(f"The regime has no state in the periods of the fit ({sample.calendar}).")
    lags = min(newey_west, len(sample.x))
    of_returns = isinstance(target, str) and target in RETURNS
    tests = Tests(lags, robust_ivx, draws if bootstrap == "both" else 0, draws, seed, of_returns)
    return Model(sample, _signs(signs, sample), standardize, joint, tests).fit()


def switching(data: Dataset, predictors: Variables, regime: Variable, **settings: Any) -> Fit:
    """One regression in which the intercept and the predictors' slopes depend on ``regime``.

    The terms are the lowest state's intercept, each other state's shift in it ("state 1"), a
    slope for each state ("dp in state 1"), and the controls. Settings are those of ``regression``.

    >>> from backtest import datasets
    >>> from backtest.insample import switching
    >>> data = datasets.sample()
    >>> wide = data.predictors["dfy"] > 0.01
    >>> switching(data, "tbl", wide, draws=0).terms.loc["all"].index.tolist()
    ['intercept', 'state 1', 'tbl in state 0', 'tbl in state 1']
    """
    return regression(data, predictors, regime=regime, joint=True, **settings)


def channels(
    data: Dataset,
    predictors: Variables,
    *,
    dividend_price: Variable = "dp",
    dividends: Variable = "d12",
    **settings: Any,
) -> dict[str, Fit]:
    """Do the predictors forecast the "discount rate" or the "cash flow"?

    The next log dividend-price ratio stands for the first, and the next log growth of twelve-month
    ``dividends`` for the second. Both use dividends as filed, whatever their publication lag, and
    control for today's ratio, the column ``dividend_price``. This is Chu, He, Li and Tu's (2018)
    equation 25. Settings are those of ``regression``.

    >>> import numpy as np
    >>> import pandas as pd
    >>> from backtest import datasets
    >>> from backtest.insample import channels
    >>> data = datasets.sample()
    >>> noise = np.random.default_rng(0).normal(0, 0.01, (len(data.returns), 2)).cumsum(axis=0)
    >>> made_up = pd.DataFrame(noise + np.array([-3, 5]), data.returns.index, ["dp", "d12"])
    >>> list(channels(data.join(made_up, lags=0), "tbl", draws=0))
    ['discount rate', 'cash flow']
    """
    columns, index = Lookup(data), data.calendar.index
    paid = columns.as_filed(dividends)
    if (paid <= 0).any():
        raise DataError(
            f"dividends must be positive levels; see {index[int((paid <= 0).argmax())]}."
        )
    ratio = pd.Series(columns.as_filed(dividend_price), index)
    if isinstance(dividend_price, str) and data.lags.get(dividend_price) == 0:
        # A ratio that is known at once holds the published dividends, and the outcome needs these.
        ratio = ratio + np.log(paid / columns.one(dividends))
    outcomes = {"discount rate": ratio, "cash flow": pd.Series(np.log(paid), index).diff()}
    others = columns.many(settings.pop("controls", ()))
    controls = {"dp": ratio} | {name: pd.Series(values, index) for name, values in others}
    fits = {}
    for channel, outcome in outcomes.items():
        fit = regression(data, predictors, controls=controls, target=outcome, **settings)
        # The other tests need serially uncorrelated errors, which dividend growth does not have.
        fits[channel] = replace(
            fit, terms=fit.terms[["coefficient", "newey_west_t", "bootstrap_p"]]
        )
    return fits


def _signs(signs: int | Mapping[str, int], sample: FullSample) -> list[int]:
    if not isinstance(signs, Mapping):
        signs = dict.fromkeys(sample.names[: sample.predictors], signs)
    for name, sign in signs.items():
        if name not in sample.names:
            raise SettingsError(f"signs: {unknown_name('predictor', name, sample.names)}")
        require(sign in (-1, 0, 1), f"signs must be +1, -1 or 0, not {sign!r}.")
    return [signs.get(name, 0) for name in sample.names]

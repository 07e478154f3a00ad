"""Which predictors and forecasts a paper covers, and why any is left out."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, cast

import numpy as np
import pandas as pd

from backtest import DataError, Dataset, SettingsError, Signal
from backtest.extending import (
    RECESSION_NAMES,
    asset_alone,
    describe,
    forecasts_between,
    require,
    require_choice,
    track,
    unknown_name,
    withheld,
)
from signals import Feature
from strategies.paper.plan import Plan, several
from strategies.paper.study import Study, values_of

# A positive series that keeps this close to a trend in logs, and grows this much, has no mean.
_TREND_CORRELATION, _TREND_GROWTH = 0.9, 10


@dataclass
class Entries:
    """``suspects`` and ``left_out`` hold the reasons, by (asset, name)."""

    studies: list[Study] = field(default_factory=list)
    suspects: dict[tuple[str, str], str] = field(default_factory=dict)
    left_out: dict[tuple[str, str], str] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        data: Dataset,
        predictors: Mapping[str, str | Feature],
        forecasts: Mapping[str, Signal],
        signs: int | Mapping[str, int],
        plan: Plan,
    ) -> Entries:
        """With neither predictors nor forecasts, every column that can be one is entered."""
        entries = cls()
        if not predictors and not forecasts:
            reasons = {name: _unusable(name, data) for name in data.lags}
            entries.left_out = {("", name): why for name, why in reasons.items() if why}
            predictors = {name: name for name, why in reasons.items() if not why}
        for name in predictors.keys() & forecasts.keys():
            raise SettingsError(f"{name!r} names both a predictor and a forecast.")
        for column in predictors.values():
            if isinstance(column, str) and column not in data.lags:
                raise DataError(unknown_name("predictor", column, data.lags))
        stated = _signs(signs, list(predictors))
        alone = {asset: asset_alone(data, asset) for asset in data.assets}
        pairs = [(asset, *one) for asset in alone for one in {**forecasts, **predictors}.items()]
        for asset, name, subject in track(pairs, "Running"):
            try:
                if len(alone) > 1 and getattr(subject, "ready_made", False):
                    # Asked of one asset at a time, a lone column would stand for each of them.
                    forecasts_between(cast(Signal, subject), data, None, None)
                study = Study.of(name, subject, alone[asset], plan, stated.get(name, 0))
            except DataError as error:
                entries.left_out[asset, name] = str(error)
            else:
                if study.result.suspects:
                    entries.suspects[asset, name] = " ".join(withheld(study.result))
                else:
                    entries.studies.append(study)
        if not entries.studies and not entries.suspects:
            raise DataError(
                " ".join(_reasons(entries.left_out)[:3]) or "The data have no predictor."
            )
        return entries


def named(given: Any, kind: Any, setting: str) -> dict[str, Any]:
    """One, a list or a dict of columns or plugins, by name."""
    require(
        not isinstance(given, pd.Series | pd.DataFrame | np.ndarray),
        f"{setting} cannot be bare values. Join predictors to the data and give their names, and "
        "wrap forecasts in signals.Forecasts.",
    )
    found: dict[str, Any] = {}
    listed = given.items() if isinstance(given, Mapping) else [(None, x) for x in several(given)]
    for name, one in listed:
        wanted = "signals, such as signals.Forecasts" if kind is Signal else "columns or features"
        require(isinstance(one, kind), f"{setting} takes {wanted}, not a {type(one).__name__}.")
        label = str(name if name is not None else one if isinstance(one, str) else describe(one))
        require(label not in found, f"{setting} has {label!r} twice. Give a dict to name each.")
        found[label] = one
    return found


def independent(frame: pd.DataFrame) -> list[str]:
    """The columns that are not sums of earlier ones, as the payout ratio is of dp and ep."""
    complete = frame.dropna()
    centred = complete - complete.mean()
    kept: list[str] = []
    for name, values in centred.items():
        left = values - centred[kept] @ np.linalg.lstsq(centred[kept], values)[0]
        if np.linalg.norm(left) > 1e-5 * np.linalg.norm(values):
            kept.append(str(name))
    return kept


def _reasons(left_out: Mapping[tuple[str, str], str]) -> list[str]:
    return [
        why if repr(name) in why or why.startswith(f"{name},") else f"{name}: {why}"
        for (_, name), why in left_out.items()
    ]


def _signs(signs: int | Mapping[str, int], names: Sequence[str]) -> Mapping[str, int]:
    stated = signs if isinstance(signs, Mapping) else dict.fromkeys(names, signs)
    require(names or not signs, "signs apply to predictors, and there are only forecasts.")
    for name, sign in stated.items():
        require(name in names, f"signs: {unknown_name('predictor', name, names)}")
        require_choice("A sign", sign, (-1, 0, 1))
    return stated


def _unusable(name: str, data: Dataset) -> str:
    if name in data.panel.layout.withheld:
        return "It is made with later information. Release it to include it."
    if name.lower() in RECESSION_NAMES:
        return "It marks recessions."
    values = values_of(name, data).dropna().to_numpy()
    if len(values) > 2 and 0 < _TREND_GROWTH * values.min() < values.max():
        trend = np.corrcoef(np.log(values), np.arange(len(values)))[0, 1]
        if trend > _TREND_CORRELATION:
            return "It is a level that trends. Name it to include it, or use Growth or Detrended."
    return ""

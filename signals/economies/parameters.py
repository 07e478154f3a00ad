"""Dataclass fields that know their valid range."""

import math
import operator
from dataclasses import field, fields
from numbers import Real
from typing import Any, TypeVar

from backtest.extending import require, require_choice

Option = TypeVar("Option")
_COMPARISONS = {
    "above": operator.gt,
    "below": operator.lt,
    "at_least": operator.ge,
    "at_most": operator.le,
}


def parameter(default: float, search: tuple[float, float] | None = None, **limits: float) -> float:
    """A finite number, limited by any of ``above``, ``below``, ``at_least`` and ``at_most``.

    Recalibration fits the parameters that have a ``search`` range.
    """
    return field(default=default, metadata={"limits": limits, "search": search})


def choice(default: Option, *others: Option) -> Option:
    """A field that takes one of a few values."""
    return field(default=default, metadata={"choices": (default, *others)})


def search_ranges(economy: Any) -> dict[str, tuple[float, float]]:
    return {f.name: f.metadata["search"] for f in fields(economy) if f.metadata.get("search")}


def check_parameters(economy: Any) -> None:
    """Refuse values out of range, and store the others as floats so that kernels compile once."""
    for setting in fields(economy):
        if "choices" in setting.metadata:
            require_choice(
                setting.name, getattr(economy, setting.name), setting.metadata["choices"]
            )
        if (limits := setting.metadata.get("limits")) is None:
            continue
        value = getattr(economy, setting.name)
        wanted = " and ".join(f"{word.replace('_', ' ')} {limit}" for word, limit in limits.items())
        require(
            isinstance(value, Real)
            and math.isfinite(value)
            and all(_COMPARISONS[word](value, limit) for word, limit in limits.items()),
            f"{type(economy).__name__}: {setting.name} must be a number "
            f"{wanted or 'that is finite'}, not {value!r}.",
        )
        vars(economy)[setting.name] = float(value)

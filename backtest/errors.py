"""The package's exceptions. The command line prints any of them as one message."""

import difflib
import math
from collections.abc import Collection, Iterable
from numbers import Integral, Real
from typing import TypeGuard


class BacktestError(Exception):
    """Base of every error that the user can mend."""

    located = False
    """Whether the message already names the plugin and the month."""


class DataError(BacktestError, ValueError):
    """The data are damaged, implausible or do not cover what was asked."""


class SettingsError(BacktestError, ValueError):
    """A setting is out of range or contradicts another."""


class PluginError(BacktestError):
    """A plugin raised an exception (kept as ``__cause__``) or gave an unusable answer."""


class LookAheadError(BacktestError):
    """Something used information before it was known."""


def unknown_name(kind: str, name: object, known: Iterable[str]) -> str:
    """The message for a name that does not exist, with its close matches."""
    by_spelling = {option.casefold(): option for option in known}
    close = difflib.get_close_matches(str(name).strip().casefold(), by_spelling)
    if close:
        matches = " or ".join(repr(by_spelling[match]) for match in close)
        return f"There is no {kind} {name!r}. Did you mean {matches}?"
    options = list(by_spelling.values())
    listed = ", ".join(options[:40]) + (", ..." if len(options) > 40 else "")
    return f"There is no {kind} {name!r}. Available: {listed or 'none'}."


def is_number(value: object) -> TypeGuard[float]:
    """Whether it is one real number, Python's or numpy's, and no truth value."""
    return type(value) is float or (isinstance(value, Real) and not isinstance(value, bool))


def require(condition: object, message: str) -> None:
    """Raise ``SettingsError`` with ``message`` unless ``condition`` holds."""
    if not condition:
        raise SettingsError(message)


def require_choice(name: str, value: object, choices: Collection[object]) -> None:
    """Raise ``SettingsError`` unless the setting ``name`` is one of ``choices``."""
    if value not in choices:
        listed = ", ".join(map(repr, choices))
        raise SettingsError(f"{name} must be one of {listed}, not {value!r}.")


def require_count(name: str, value: object, least: int = 1) -> None:
    """Raise ``SettingsError`` unless the setting ``name`` is a whole number from ``least`` up."""
    whole = type(value) is int or (isinstance(value, Integral) and not isinstance(value, bool))
    if not whole or value < least:  # type: ignore[operator]
        raise SettingsError(f"{name} must be a whole number of at least {least}, not {value!r}.")


def require_positive(name: str, value: object, most: float = math.inf) -> None:
    """Refuse anything but a finite number above zero and up to ``most``."""
    if not (is_number(value) and math.isfinite(value) and 0 < value <= most):
        limit = "" if most == math.inf else f" of at most {most:g}"
        raise SettingsError(f"{name} must be a positive number{limit}, not {value!r}.")

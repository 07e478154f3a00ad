"""Settings that a subclass states as plain class attributes, such as ``window = 120``."""

from __future__ import annotations

import dataclasses
import functools
import inspect
from typing import Any, TypeVar

from backtest.errors import SettingsError
from backtest.fingerprint import is_our_module

Class = TypeVar("Class", bound=type)
# Many built-ins have these settings, so they are easily given to one that does not.
_USUAL = frozenset({"target", "horizon", "window", "min_periods", "bounds", "max_leverage"})


def takes_presets(cls: Class) -> Class:
    """Make a dataclass's constructor take a subclass's class attributes as its defaults."""
    construct, ours = cls.__init__, is_our_module(cls.__module__)  # type: ignore[misc]
    parameters = list(inspect.signature(construct).parameters.values())[1:]
    positional = [one.name for one in parameters if one.kind is not one.KEYWORD_ONLY]
    names = {one.name for one in parameters}

    @functools.wraps(construct)
    def __init__(self: Any, /, *given: Any, **named: Any) -> None:
        if ours and type(self) is cls:
            construct(self, *given, **named)
            return
        stated = class_attributes(type(self))
        unsaid = (names & stated.keys()) - set(positional[: len(given)])
        _require_values(type(self), {name: stated[name] for name in names & stated.keys()})
        construct(self, *given, **{name: stated[name] for name in unsaid} | named)
        _require_effect(self, stated)

    cls.__init__ = __init__  # type: ignore[misc]
    return cls


def class_attributes(kind: type) -> dict[str, Any]:
    """The public ones from outside our packages, but for the defaults of dataclass fields."""
    found: dict[str, Any] = {}
    if is_our_module(kind.__module__):
        return found
    for base in reversed(kind.__mro__):
        fields = inspect.get_annotations(base) if "__dataclass_fields__" in vars(base) else ()
        for name, value in vars(base).items():
            if is_our_module(base.__module__) or name in fields:
                found.pop(name, None)
            elif not name.startswith("_") and not inspect.isdatadescriptor(value):
                found[name] = value
    return found


def require_annotated(kind: type) -> None:
    """``dataclass`` writes a constructor of its own, which knows only annotated attributes."""
    options = vars(kind).get("__dataclass_params__")
    if options is None or not options.init or hasattr(vars(kind)["__init__"], "__wrapped__"):
        return
    for name in class_attributes(kind).keys() & {one.name for one in dataclasses.fields(kind)}:
        raise SettingsError(
            f"{kind.__name__} is a dataclass, so its {name} takes effect only with a type "
            f"annotation, as in '{name}: object = ...'."
        )


def _require_values(kind: type, presets: dict[str, Any]) -> None:
    for name, value in presets.items():
        if hasattr(value, "__get__"):
            raise SettingsError(f"{kind.__name__}.{name} is a setting: give a value, not a method.")


def _require_effect(plugin: Any, stated: dict[str, Any]) -> None:
    """Refuse an attribute that the constructor has overruled, or that no code is there to read."""
    kind = type(plugin)
    settings = {one.name for one in dataclasses.fields(plugin) if one.init}
    own = [base for base in kind.__mro__[:-1] if not is_our_module(base.__module__)]
    has_code = any(inspect.isfunction(one) for base in own for one in vars(base).values())
    for name in (stated.keys() & _USUAL) - settings:
        parents = (base for base in kind.__mro__ if base not in own)
        inherited = next((vars(base)[name] for base in parents if name in vars(base)), None)
        in_effect = vars(plugin).get(name, stated[name] if has_code else inherited)
        if in_effect != stated[name]:
            raise SettingsError(
                f"{kind.__name__}.{name} = {stated[name]!r} cannot take effect: its settings are "
                f"{', '.join(sorted(settings)) or 'none'}."
            )

"""Reading and changing the settings of any plugin by dotted path. The original is left alone."""

from __future__ import annotations

import copy
import dataclasses
import inspect
from collections.abc import Callable, Iterator, Mapping
from functools import cache, cached_property
from inspect import Parameter
from typing import Any

from backtest.errors import SettingsError, unknown_name
from backtest.fingerprint import fingerprint, is_our_module
from backtest.plugins.authorship import users_methods
from backtest.plugins.base import describe
from backtest.sweeps.effects import why_no_effect

Path = tuple[str, ...]
_UNKNOWN = object()
_DEEPEST = 8
_USE_A_FUNCTION = (
    "Keep each constructor argument unchanged in an attribute of the same name, or pass sweep a "
    "function that builds the strategy from the grid's keys."
)


@dataclasses.dataclass(frozen=True)
class Factory:
    """A function or class that builds a strategy. Its arguments are the settings."""

    build: Callable[..., Any]
    keys: tuple[str, ...]

    def __repr__(self) -> str:
        return str(getattr(self.build, "__name__", "the function"))


def settings_of(owner: Any) -> dict[str, Any]:
    """What a path can name next, with its present value."""
    if isinstance(owner, Factory):
        parameters = inspect.signature(owner.build).parameters.values()
        takes_any = any(one.kind is Parameter.VAR_KEYWORD for one in parameters)
        names = owner.keys if takes_any else [one.name for one in parameters]
        return dict.fromkeys(names, _UNKNOWN)
    if isinstance(owner, Mapping) or _is_frozen_dict(owner):
        return {_key(name): value for name, value in dict(owner).items()}
    if isinstance(owner, list | tuple):
        return dict(zip(getattr(owner, "_fields", map(str, range(len(owner)))), owner, strict=True))
    if _is_leaf(owner):
        return {}
    found = {name: _argument(owner, name) for name in _parameters(type(owner))}
    if _is_record(owner):
        return found
    # A class attribute such as ``window = 12`` is a setting too; a method or property is not.
    for name in dir(owner):
        if not name.startswith("_") and name not in found:
            value = inspect.getattr_static(owner, name, None)
            if name in getattr(owner, "__dict__", ()) or not hasattr(value, "__get__"):
                found[name] = value
    if dataclasses.is_dataclass(owner) and not users_methods(type(owner)):
        # Where these are no fields they describe a built-in's forecasts, and do not change them.
        for name in {"target", "horizon"} - owner.__dataclass_fields__.keys():
            found.pop(name, None)
    return found


def paths_in(owner: Any, depth: int = _DEEPEST) -> Iterator[Path]:
    """Every path into ``owner``, outer ones before those inside them."""
    for name, value in settings_of(owner).items() if depth else ():
        yield (name,)
        yield from ((name, *inner) for inner in paths_in(value, depth - 1))


def has_path(owner: Any, path: Path) -> bool:
    if not path:
        return True
    known = settings_of(owner)
    return path[0] in known and has_path(known[path[0]], path[1:])


def changed(owner: Any, changes: Mapping[Path, Any], holders: tuple[type, ...] = ()) -> Any:
    """A copy with these settings. Each object on the way is rebuilt once, and so checks them all.

    The empty path replaces ``owner`` itself, before the other changes are made to it. ``holders``
    are the types of the objects that it sits inside.
    """
    owner = changes.get((), owner)
    inside: dict[str, dict[Path, Any]] = {}
    for path, value in changes.items():
        if path:
            inside.setdefault(path[0], {})[path[1:]] = value
    if not inside and not isinstance(owner, Factory):
        return owner
    known = settings_of(owner)
    for name in inside.keys() - known.keys():
        raise SettingsError(f"{describe(owner)}: {unknown_name('setting', name, known)}")
    within = (*holders, type(owner))
    new = {name: changed(known[name], inner, within) for name, inner in inside.items()}
    return _rebuilt(owner, new, holders)


def _rebuilt(owner: Any, new: dict[str, Any], holders: tuple[type, ...]) -> Any:
    if isinstance(owner, Factory):
        return owner.build(**new)
    if isinstance(owner, Mapping) or _is_frozen_dict(owner):
        pairs = tuple((name, new.get(_key(name), value)) for name, value in dict(owner).items())
        return dict(pairs) if isinstance(owner, Mapping) else pairs
    if isinstance(owner, list | tuple):
        items = (settings_of(owner) | new).values()
        return getattr(owner, "_make", type(owner))(items)
    parameters = _parameters(type(owner))
    arguments = {name: value for name, value in new.items() if name in parameters}
    other = _constructed(owner, arguments) if arguments else copy.copy(owner)
    attributes = new.keys() - arguments.keys()
    kind: type = type(owner)
    for name in attributes:
        if why := why_no_effect(name, kind, holders):
            raise SettingsError(
                f"{kind.__name__}'s {name} cannot be swept: {why}. Make it an argument of "
                "the constructor, or pass sweep a function that builds the strategy."
            )
        object.__setattr__(other, name, new[name])
    check = getattr(other, "__post_init__", None) if attributes else None
    if check is not None and is_our_module(check.__module__):
        check()
    for name in list(getattr(other, "__dict__", ())):
        if isinstance(getattr(type(other), name, None), cached_property) and name not in new:
            del vars(other)[name]
    return other


def _constructed(owner: Any, new: dict[str, Any]) -> Any:
    """Through the constructor, so that whatever it works out from a setting follows it."""
    kind = type(owner)
    present = {name: _argument(owner, name) for name in _parameters(kind)}
    unknown = [name for name, value in present.items() if value is _UNKNOWN]
    for name in set(unknown) - new.keys():
        raise SettingsError(f"{kind.__name__} does not keep its {name}. {_USE_A_FUNCTION}")
    other = _call(kind, present | new)
    if _is_record(owner):
        return other
    # A twin shows what the constructor makes. With an argument lost, only the rest are checked.
    twin = _state(other if unknown else _call(kind, present))
    for name, value in _state(owner).items():
        checked = not _is_set_by(name, new) and (not unknown or _is_set_by(name, present))
        if name not in twin:
            object.__setattr__(other, name, value)
        elif checked and not _same(value, twin[name]):
            raise SettingsError(
                f"{kind.__name__} cannot be rebuilt: its constructor gives another {name} than "
                f"it has now. {_USE_A_FUNCTION}"
            )
    return other


def _is_set_by(attribute: str, arguments: Mapping[str, Any]) -> bool:
    return attribute in arguments or attribute.removeprefix("_") in arguments


def _same(one: Any, other: Any) -> bool:
    return one is other or fingerprint(one) == fingerprint(other)


def _state(owner: Any) -> dict[str, Any]:
    slots = (name for name in getattr(type(owner), "__slots__", ()) if not name.startswith("__"))
    kept = {name: getattr(owner, name) for name in slots if hasattr(owner, name)}
    return kept | getattr(owner, "__dict__", {})


def _call(kind: type, arguments: Mapping[str, Any]) -> Any:
    by_position = [
        name for name, one in _parameters(kind).items() if one.kind is Parameter.POSITIONAL_ONLY
    ]
    by_name = {name: value for name, value in arguments.items() if name not in by_position}
    return kind(*(arguments[name] for name in by_position), **by_name)


def _argument(owner: Any, name: str) -> Any:
    return getattr(owner, name, getattr(owner, f"_{name}", _UNKNOWN))


def _is_frozen_dict(owner: Any) -> bool:
    """Built-ins keep a dict by asset or by state as pairs, so that it hashes."""
    if type(owner) is not tuple or not all(type(one) is tuple and len(one) == 2 for one in owner):
        return False
    return all(isinstance(name, str) or hasattr(value, "forecast") for name, value in owner)


def _key(name: object) -> str:
    return f"{name:g}" if isinstance(name, float) else str(name)


def _is_leaf(owner: Any) -> bool:
    package = type(owner).__module__.partition(".")[0]
    return package in ("builtins", "numpy", "pandas") or isinstance(owner, type)


def _parameters(kind: type) -> dict[str, Parameter]:
    return _named_parameters(kind.__init__)  # type: ignore[misc]


@cache
def _named_parameters(constructor: Callable[..., None]) -> dict[str, Parameter]:
    _, *parameters = inspect.signature(constructor).parameters.values()
    many = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)
    return {one.name: one for one in parameters if one.kind not in many}


def _is_record(owner: object) -> bool:
    """Whether it is a frozen dataclass, which its fields describe in full."""
    options = vars(type(owner)).get("__dataclass_params__")
    return options is not None and options.frozen and options.init

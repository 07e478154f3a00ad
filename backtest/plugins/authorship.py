"""Whose code a plugin runs: only the built-ins', which the tests vouch for, or a user's too."""

from __future__ import annotations

from backtest.fingerprint import is_our_module
from backtest.plugins.base import Plugin

# These never see a history, so a subclass may define them and still run only its parent's code.
_HARMLESS = frozenset({
    "__init__", "__post_init__", "__repr__", "__str__", "__eq__", "__hash__", "__setattr__",
    "__delattr__", "__replace__", "__dict__", "__weakref__", "__annotate_func__", "cautions",
})  # fmt: skip
PLAIN_SETTINGS = frozenset({str, int, float, bool, type(None)})


def users_methods(kind: type) -> set[str]:
    """The methods and properties that a class has from outside our packages."""
    if is_our_module(kind.__module__):
        return set()
    return {
        name
        for base in kind.__mro__
        if not is_our_module(base.__module__) and base.__module__ not in ("builtins", "abc")
        for name, member in vars(base).items()
        if name not in _HARMLESS and (callable(member) or hasattr(member, "__get__"))
    }


def parts_of(owner: object) -> list[Plugin]:
    """The plugins among an object's attributes, and in the lists, tuples and dicts among those."""
    parts, seen, pending = [], set(), [*getattr(owner, "__dict__", {}).values()]
    while pending:
        one = pending.pop()
        if type(one) in PLAIN_SETTINGS or id(one) in seen:
            continue
        seen.add(id(one))
        if isinstance(one, Plugin):
            parts.append(one)
        elif isinstance(one, (tuple, list)):
            pending += one
        elif isinstance(one, dict):
            pending += one.values()
    return parts


def plugins_in(owner: object) -> list[object]:
    """A plugin, and every plugin inside it at any depth."""
    found = [owner]
    for one in found:
        for part in parts_of(one):
            if id(part) not in map(id, found):
                found.append(part)
    return found


def is_built_in(plugin: object) -> bool:
    """Whether neither it nor any plugin in it has a method of a user's."""
    return not any(map(users_methods, map(type, plugins_in(plugin))))


def is_plain(plugin: object, kind: type) -> bool:
    """Whether it is a ``kind``, or of a subclass that overrides no method."""
    return type(plugin) is kind or (isinstance(plugin, kind) and not users_methods(type(plugin)))

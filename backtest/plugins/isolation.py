"""A plugin's own copy for one pass over the data, so that what it learns reaches no other."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from enum import Enum
from threading import RLock
from types import FunctionType, ModuleType
from typing import Any, TypeVar

from backtest.errors import PluginError
from backtest.fingerprint import is_installed, is_our_module, names_in
from backtest.plugins.base import Plugin, describe

Owner = TypeVar("Owner")
# A class is shared by every thread, so only one of them may have its attributes swapped.
_SWAPPING = RLock()


def fresh(plugin: Owner, memo: dict[int, Any] | None = None) -> Owner:
    """A deep copy of a plugin."""
    try:
        return copy.deepcopy(plugin, memo)
    except Exception as error:
        raise PluginError(
            f"{describe(plugin)} cannot be copied, and each run needs its own copy: {error}"
        ) from error


@contextmanager
def isolated(plugin: Owner) -> Iterator[Owner]:
    """A deep copy, to use while the state of its classes is replaced by copies too.

    That state is the class attributes and default arguments of the user's code that it reaches.
    """
    memo: dict[int, Any] = {}
    own = fresh(plugin, memo)
    holders = _users_code({type(plugin), *map(type, memo.values())})
    with ExitStack() as stack:
        if holders:
            stack.enter_context(_SWAPPING)
        for holder in holders:
            before = _state(holder)
            stack.callback(_restore, holder, before)
            for name, value in before.items():
                # What cannot be copied, such as a lock, holds no data.
                with suppress(Exception):
                    if (copied := copy.deepcopy(value, memo)) is not value:
                        setattr(holder, name, copied)
        yield own


def _state(holder: type | FunctionType) -> dict[str, Any]:
    state = {
        name: value
        for name, value in vars(holder).items()
        if not (name.startswith("__") or name == "_abc_impl" or hasattr(value, "__get__"))
    }
    if isinstance(holder, FunctionType):
        state |= {"__defaults__": holder.__defaults__, "__kwdefaults__": holder.__kwdefaults__}
    return state


def _restore(holder: type | FunctionType, before: dict[str, Any]) -> None:
    after = _state(holder)
    for name in after.keys() - before.keys():
        delattr(holder, name)
    for name, value in before.items():
        if name not in after or after[name] is not value:
            setattr(holder, name, value)


def _users_code(kinds: Iterable[type]) -> list[type | FunctionType]:
    """The users' classes among these, and the classes and functions that their code names."""
    found: dict[int, type | FunctionType] = {}
    pending: list[Any] = list(kinds)
    while pending:
        one = pending.pop()
        if isinstance(one, staticmethod | classmethod | property):
            pending.append(one.fget if isinstance(one, property) else one.__func__)
        elif id(one) in found:
            continue
        elif isinstance(one, type) and _is_users_class(one):
            found[id(one)] = one
            pending += [*one.__bases__, *vars(one).values()]
        elif isinstance(one, FunctionType) and not is_installed(one.__module__ or ""):
            found[id(one)] = one
            pending += _named_by(one)
    return list(found.values())


def _named_by(function: FunctionType) -> list[Any]:
    names = names_in(function.__code__)
    found = [function.__globals__[name] for name in names & function.__globals__.keys()]
    for cell in function.__closure__ or ():
        with suppress(ValueError):
            found.append(cell.cell_contents)
    modules = [vars(one) for one in found if isinstance(one, ModuleType)]
    return found + [members[name] for members in modules for name in names & members.keys()]


def _is_users_class(kind: type) -> bool:
    if issubclass(kind, Plugin):
        return not is_our_module(kind.__module__)
    return not (is_installed(kind.__module__) or issubclass(kind, Enum))

"""Whether changing an attribute of a finished object can take effect, judged from its code."""

from __future__ import annotations

import ast
import dis
import inspect
import textwrap
from collections.abc import Iterable, Iterator
from functools import lru_cache
from types import CodeType, FunctionType
from typing import Any

from backtest.fingerprint import is_installed, is_our_module
from backtest.plugins.base import Plugin

_CONSTRUCTORS = ("__init__", "__post_init__")
_ONLY_DESCRIBE = ("__repr__", "__str__", "__eq__", "__hash__")
_READ_BY_US = {"risk_aversion", "target", "horizon", "uses_variance", "bounds", "max_leverage"}
_LOADS = ("LOAD_ATTR", "LOAD_METHOD", "LOAD_GLOBAL", "LOAD_SUPER_ATTR")
_READ_ANYTHING = {"vars", "__dict__", "asdict", "astuple"}


@lru_cache(maxsize=256)
def why_no_effect(name: str, kind: type, holders: tuple[type, ...]) -> str | None:
    """Why setting ``name`` on a ``kind``, which sits inside ``holders``, would not do."""
    methods = _methods([kind])
    building = _reached([one for own, one in methods if own in _CONSTRUCTORS], methods)
    # A constructor loads a local variable once just to store it.
    used = name in _loaded(building) or any(_local_loads(one, name) > 1 for one in building)
    if used or any(name in _used_in_body(base) for base in kind.__mro__):
        return "what has been worked out from it would not follow"
    if name in _READ_BY_US or any(_may_read(base, name) for base in kind.__mro__):
        return None
    skipped = _CONSTRUCTORS + _ONLY_DESCRIBE
    running = [one for own, one in _methods([kind, *holders]) if own not in skipped]
    if _loaded(_reached(running, [])) & {name, *_READ_ANYTHING}:
        return None
    return f"none of its methods reads {name}"


def _may_read(base: type, name: str) -> bool:
    """Ours read their own fields. An installed library's class is taken on trust."""
    if is_our_module(base.__module__):
        return name in getattr(base, "__dataclass_fields__", ())
    standard = base.__module__ in ("builtins", "abc", "typing")
    return not standard and not issubclass(base, Plugin) and is_installed(base.__module__)


def _local_loads(function: FunctionType, name: str) -> int:
    steps = (step for step in dis.get_instructions(function) if "LOAD_FAST" in step.opname)
    loads = (step.argval if isinstance(step.argval, tuple) else (step.argval,) for step in steps)
    return sum(names.count(name) for names in loads)


def _used_in_body(kind: type) -> set[str]:
    """The names from which a class works out its attributes, where its source can be had."""
    if is_our_module(kind.__module__):
        return set()
    try:
        (definition,) = ast.parse(textwrap.dedent(inspect.getsource(kind))).body
    except (OSError, TypeError, SyntaxError):
        return set()
    lines = ast.iter_child_nodes(definition)
    values = [one.value for one in lines if isinstance(one, ast.Assign | ast.AnnAssign)]
    nodes = (node for value in values if value for node in ast.walk(value))
    return {node.id for node in nodes if isinstance(node, ast.Name)}


def _methods(kinds: Iterable[type]) -> list[tuple[str, FunctionType]]:
    found = []
    for base in (base for kind in kinds for base in kind.__mro__):
        for name, member in () if is_our_module(base.__module__) else vars(base).items():
            inner = (getattr(member, part, None) for part in ("fget", "func", "__wrapped__"))
            found += [(name, one) for one in (member, *inner) if inspect.isfunction(one)]
    return found


def _reached(
    functions: list[FunctionType], methods: list[tuple[str, FunctionType]]
) -> list[FunctionType]:
    """These functions, and the ``methods`` and users' functions that they name, at any depth."""
    found = list(functions)
    for function in found:
        names = _loaded([function])
        named: list[Any] = [function.__globals__.get(name) for name in names]
        named += inspect.getclosurevars(function).nonlocals.values()
        named += [vars(one).get(name) for one in named if inspect.ismodule(one) for name in names]
        named = [one for one in named if inspect.isfunction(one)]
        named = [one for one in named if not is_installed(one.__module__ or "")]
        named += [one for name, one in methods if name in names]
        found += [one for one in dict.fromkeys(named) if one not in found]
    return found


def _loaded(functions: Iterable[FunctionType]) -> set[str]:
    return {name for function in functions for name in _names_loaded(function.__code__)}


def _names_loaded(code: CodeType) -> Iterator[str]:
    """Attributes and globals that it reads, and its strings, which ``getattr`` may be given."""
    for step in dis.get_instructions(code):
        text = step.opname == "LOAD_CONST" and isinstance(step.argval, str)
        if text or step.opname in _LOADS:
            yield step.argval
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names_loaded(inner)

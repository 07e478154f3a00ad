"""A hash of Python objects and the code behind them, the same in every process.

A pickle will not do: it names a class without its code, and its bytes change from run to run.
"""

from __future__ import annotations

import hashlib
import sys
from collections.abc import Callable, Iterator
from functools import cache, cached_property
from importlib.util import find_spec
from pathlib import Path
from types import CodeType, FunctionType, MappingProxyType, ModuleType
from typing import Any

import numpy as np

_OURS = {Path(__file__).parents[1] / name for name in ("backtest", "signals", "strategies")}
_PLAIN = (str, bytes, int, float, complex, bool, type(None))
# What Python itself writes into a class, and may fill in later.
_BOOKKEEPING = {
    "__dict__", "__weakref__", "__module__", "__doc__", "__slotnames__", "_abc_impl",
    "__firstlineno__", "__dataclass_fields__", "__dataclass_params__", "__annotations__",
}  # fmt: skip


@cache
def is_our_module(module: str) -> bool:
    """Our packages' names are common ones, so a module is ours by its place on disk."""
    file = getattr(sys.modules.get(module), "__file__", None) or ""
    return any(map(Path(file).is_relative_to, _OURS))


def is_installed(module: str) -> bool:
    """Whether a module is Python's, ours or an installed package's, and so not the user's own."""
    name = module.partition(".")[0]
    if name in sys.stdlib_module_names or name == "__main__":
        return name != "__main__"
    if (package := sys.modules.get(name)) is None:
        spec = find_spec(name) if name.isidentifier() else None
        if spec is None:
            return False
        folders, file = spec.submodule_search_locations, spec.origin
    else:
        folders, file = getattr(package, "__path__", None), getattr(package, "__file__", None)
    return _is_installed_at(next(iter(folders or ()), file))


@cache
def _is_installed_at(place: str | None) -> bool:
    """Installers leave a .dist-info folder beside a package, wherever they put it."""
    if place is None or (path := Path(place)) in _OURS or path.suffix in (".so", ".pyd"):
        return True
    return path.parent.name.endswith("-packages") or any(path.parent.glob("*.dist-info"))


def fingerprint(value: object, is_library: Callable[[str], bool] = is_installed) -> str:
    """Classes and functions count with their code and the globals that it names.

    Those of a module for which ``is_library`` is true count by name alone.
    """
    # Each object is kept, so that no other can take its id.
    code: dict[int, tuple[object, bytes]] = {}
    entered: set[int] = set()

    def digest(value: Any) -> bytes:
        if type(value) in _PLAIN:
            text = b"#" + value if type(value) is bytes else ascii(value).encode()
            return hashlib.sha256(text).digest()
        if id(value) in entered:
            return b"cycle"
        if id(value) in code:
            return code[id(value)][1]
        entered.add(id(value))
        parts = list(map(digest, _parts(value, is_library)))
        entered.remove(id(value))
        if type(value) in (set, frozenset):
            parts.sort()
        found = hashlib.sha256(b"".join([type(value).__name__.encode(), *parts])).digest()
        if isinstance(value, type | FunctionType):
            code[id(value)] = value, found
        return found

    return digest(value).hex()[:20]


def _parts(value: Any, is_library: Callable[[str], bool]) -> Any:
    if type(value) in (list, tuple, set, frozenset):
        return value
    if type(value) in (dict, MappingProxyType):
        return value.items()
    if type(value) is np.ndarray:
        content = value.tolist() if value.dtype.hasobject else value.tobytes()
        return str(value.dtype), value.shape, content
    if isinstance(value, ModuleType):
        return (value.__name__,)
    if isinstance(value, type | FunctionType) and is_library(value.__module__ or ""):
        return value.__module__, value.__qualname__
    if isinstance(value, type):
        members = {name: one for name, one in vars(value).items() if name not in _BOOKKEEPING}
        return value.__qualname__, value.__bases__, members
    if isinstance(value, FunctionType):
        used = _named(_scope(value), sorted(names_in(value.__code__)), is_library)
        return value.__code__, value.__defaults__, value.__kwdefaults__, list(used)
    if isinstance(value, CodeType):
        return value.co_code, value.co_consts, value.co_names, value.co_varnames
    if isinstance(value, property | cached_property):
        return (value.fget if isinstance(value, property) else value.func,)
    if isinstance(getattr(type(value), "fingerprint", None), property | cached_property):
        return (value.fingerprint,)
    if "__wrapped__" in dir(value):
        return type(value).__name__, value.__wrapped__
    try:
        recipe = value.__reduce_ex__(4)
    except Exception:
        # Locks, open files and the like hold no settings.
        return (type(value),)
    return [list(part) if isinstance(part, Iterator) else part for part in recipe]


def _scope(function: FunctionType) -> dict[str, Any]:
    scope = dict(function.__globals__)
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        try:
            scope[name] = cell.cell_contents
        except ValueError:
            scope[name] = "unset"
    return scope


def _named(
    scope: dict[str, Any], names: list[str], is_library: Callable[[str], bool]
) -> Iterator[tuple[str, Any]]:
    """What these names stand for in a scope, and in the modules that they lead to."""
    scopes = [scope]
    for one in scopes:
        for name in filter(one.__contains__, names):
            yield name, (value := one[name])
            inward = isinstance(value, ModuleType) and not is_library(value.__name__)
            if inward and not any(vars(value) is seen for seen in scopes):
                scopes.append(vars(value))


def names_in(code: CodeType) -> set[str]:
    """The globals, attributes and enclosed variables that code mentions."""
    inner = (names_in(one) for one in code.co_consts if isinstance(one, CodeType))
    return set(code.co_names).union(code.co_freevars, *inner)

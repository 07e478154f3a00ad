"""Packing work for another process, with the user's own modules as they are now in memory.

A pickle only names a module, and a worker would then use the copy that it imported some time ago,
or the file on disk. So the user's functions and classes go by value, with each global and
environment variable that the work mentions, and the modules are put together again on arrival.
"""

from __future__ import annotations

import dis
import importlib.util
import io
import pickle
import re
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, singledispatch
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, cast

import cloudpickle
from numba.extending import is_jitted

from backtest import unpacking
from backtest.fingerprint import fingerprint, is_installed, names_in
from backtest.unpacking import Missing, Refusal

# Code that uses one of these can reach a global, or a module, that it does not mention.
_FINDS_GLOBALS = {"getattr", "globals", "vars", "eval", "getmembers", "__dict__"}
_FINDS_MODULES = {"import_module", "__import__"}
_NAME_IN_TEXT = re.compile(r"[@$]\{?(\w+)")
_MODULE_DETAILS = ("__file__", "__package__", "__path__")
_NOT_GLOBALS = {*vars(ModuleType("")), *_MODULE_DETAILS, "__builtins__", "__cached__"}
_FUNCTION_DETAILS = (
    "__name__", "__qualname__", "__module__", "__doc__", "__defaults__", "__kwdefaults__",
    "__dict__",
)  # fmt: skip
# These differ harmlessly between the machines of a cluster.
_UNCHECKED = {"cloudpickle", "numba", "numpy", "pandas", "pyarrow", "scipy"}
_CACHED_FUNCTION = type(cache(len))
_DISPATCHING = cast(FunctionType, singledispatch(len)).__code__
# cloudpickle's list of modules to send by value is one for the whole process.
_PACKING = threading.Lock()


@dataclass(frozen=True)
class Parcel:
    """``words`` are the names that the work mentions; ``path`` and ``folder`` are the caller's."""

    content: bytes
    words: set[str]
    path: list[str]
    folder: Path

    @classmethod
    def of(cls, work: object) -> Parcel:
        with _PACKING:
            registered = cloudpickle.list_registry_pickle_by_value()
            try:
                found = _Found()
                _Packer(io.BytesIO(), found).dump(work)
                found.follow()
                content = io.BytesIO()
                _Packer(content, found).dump(found.contents(work))
            finally:
                for name in cloudpickle.list_registry_pickle_by_value() - registered:
                    cloudpickle.unregister_pickle_by_value(sys.modules[name])
        path = [str(Path(entry).absolute()) for entry in sys.path]
        return cls(content.getvalue(), found.words, path, Path.cwd())

    def open(self) -> Any:
        """The work. Its modules are put in ``sys.modules``, in place of any that are there."""
        _, work, classes, installed = pickle.loads(self.content)
        for kind, members in classes:
            # cloudpickle refills a class that has come before, but takes nothing out of it.
            for name in vars(kind).keys() - members - {"__dict__", "__weakref__"}:
                delattr(kind, name)
        for one, stamp in installed:
            if _stamp(one) != stamp:
                raise Refusal(
                    f"A worker's {one.__module__}.{one.__qualname__} differs from the one here. "
                    "Install the same release everywhere, then restart Python and the workers."
                )
        return work


class _Found:
    """All that the work leads to. ``sent`` has the globals that travel, for each module."""

    def __init__(self) -> None:
        self.words: set[str] = set()
        self.called: set[str] = set()
        self.sent: dict[ModuleType, dict[str, Any]] = {}
        self.classes: dict[int, type] = {}
        self.installed: dict[int, Any] = {}

    def follow(self) -> None:
        while waiting := list(self._waiting()):
            for module, name, value in waiting:
                classes = dict(self.classes)
                try:
                    _Packer(io.BytesIO(), self).dump(value)
                except Exception as error:
                    self.classes = classes
                    value = Missing(f"{module.__name__}.{name}", str(error))
                self.sent[module][name] = value

    def _waiting(self) -> Iterator[tuple[ModuleType, str, Any]]:
        for name in list(sys.modules) if self.called & _FINDS_MODULES else self.words:
            if name != "__main__" and (module := _own_module(name)):
                self.sent.setdefault(module, {})
        for module, sent in self.sent.items():
            whole = self.called & _FINDS_GLOBALS and module.__name__ != "__main__"
            for name, value in list(vars(module).items()):
                wanted = name in self.words or whole or name in ("__all__", "__getattr__")
                if wanted and name not in sent and name not in _NOT_GLOBALS:
                    yield module, name, value

    def contents(self, work: object) -> tuple[Any, ...]:
        """Code and constants come first, since other objects may need them to be rebuilt."""
        first = ModuleType | FunctionType | type | str | int | float | None
        modules = []
        for module, sent in self.sent.items():
            left = [name for name in vars(module) if not name.startswith("__")]
            reason = "no code mentions it by name"
            early: dict[str, Any]
            early = {name: Missing(f"{module.__name__}.{name}", reason) for name in left}
            early |= {name: one for name, one in sent.items() if isinstance(one, first)}
            modules.append(_Call(unpacking.fill, module, early))
        modules += [_Call(unpacking.fill, module, sent) for module, sent in self.sent.items()]
        classes = [(kind, set(vars(kind))) for kind in self.classes.values()]
        return modules, work, classes, [(one, _stamp(one)) for one in self.installed.values()]


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    """A module is packed empty, and its functions without their globals."""

    def __init__(self, file: io.BytesIO, found: _Found) -> None:
        super().__init__(file)
        self._found = found

    def persistent_id(self, value: object) -> None:
        if type(value) is str:
            self._found.words.update([value, *_NAME_IN_TEXT.findall(value)])

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, ModuleType) and _own_module(value.__name__) is value:
            self._found.sent.setdefault(value, {})
            details = {name: vars(value)[name] for name in _MODULE_DETAILS if name in vars(value)}
            if "__path__" in details:
                details["__path__"] = list(value.__path__)
            return unpacking.new_module, (value.__name__, details)
        if is_jitted(value) and _own_module(value.py_func.__module__):
            compiled = pickle.dumps(value) if value.signatures else None
            options = value.targetoptions | {"locals": value.locals}
            return unpacking.jitted, (value.py_func, options, compiled)
        if not isinstance(value, type | FunctionType | _CACHED_FUNCTION):
            return super().reducer_override(value)
        if home := _own_module(value.__module__):
            cloudpickle.register_pickle_by_value(home)
            if isinstance(value, type):
                self._found.classes[id(value)] = value
            elif not isinstance(value, FunctionType):
                return unpacking.cached, (value.__wrapped__, value.cache_parameters())
            elif value.__code__ is _DISPATCHING:
                return unpacking.dispatching, (dict(vars(value)["registry"]),)
        elif _is_checked(value):
            self._found.installed[id(value)] = value
        if isinstance(value, FunctionType) and not is_installed(_home_of(value)):
            self._found.called |= names_in(value.__code__)
            self._found.words.update(_imported(value.__code__, value.__globals__))
            if (module := _own_module(_home_of(value))) and vars(module) is value.__globals__:
                details = {name: getattr(value, name) for name in _FUNCTION_DETAILS}
                state = details, value.__closure__ or ()
                start = value.__code__, value.__code__.co_filename, module
                return unpacking.new_function, start, state, None, None, unpacking.finish
        return super().reducer_override(value)


def _own_module(name: str | None) -> ModuleType | None:
    """The user's module of this name, unless it is a compiled extension."""
    module = sys.modules.get(name or "")
    if module is None or is_installed(name or ""):
        return None
    return None if str(getattr(module, "__file__", "")).endswith((".so", ".pyd")) else module


def _home_of(function: FunctionType) -> str:
    return str(function.__globals__.get("__name__"))


def _imported(code: CodeType, scope: dict[str, Any]) -> Iterator[str]:
    """The modules that a function imports when it runs. The user's own are imported now."""
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    for level, members, step in zip(steps, steps[1:], steps[2:], strict=False):
        if step.opname == "IMPORT_NAME":
            # An import that fails here is left to fail, or to be passed over, on the worker.
            with suppress(Exception):
                relative = "." * level.argval + step.argval
                name = importlib.util.resolve_name(relative, scope.get("__package__"))
                if not is_installed(name):
                    module = __import__(name, fromlist=members.argval or ())
                    yield from (name, module.__name__)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _imported(inner, scope)


def _is_checked(value: Any) -> bool:
    package = (value.__module__ or "builtins").partition(".")[0]
    known = package in _UNCHECKED or package in sys.stdlib_module_names
    return not known and value.__module__ in sys.modules and "<" not in value.__qualname__


def _stamp(value: Any) -> str:
    """An installed class's or function's release, own code and numeric constants."""
    members = list(vars(value).values()) if isinstance(value, type) else [value]
    code = [one.__code__ for one in members if isinstance(one, FunctionType)]
    scope = vars(sys.modules[value.__module__])
    numbers = [one for name, one in scope.items() if name.isupper() and type(one) in (int, float)]
    release = getattr(sys.modules[value.__module__.partition(".")[0]], "__version__", None)
    return fingerprint([str(release), code, numbers])


class _Call:
    """A call that is made when the pickle is read."""

    def __init__(self, function: Any, *arguments: Any) -> None:
        self._recipe = function, arguments

    def __reduce__(self) -> tuple[Any, ...]:
        return self._recipe

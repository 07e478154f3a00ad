"""What a worker calls, as it reads a parcel, to put the user's modules together again."""

from __future__ import annotations

import builtins
import pickle
import sys
from contextlib import suppress
from functools import lru_cache, singledispatch
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any, NoReturn

import numba


class Refusal(BaseException):
    """A worker cannot do as the caller would. No ``except Exception`` may take it for a result."""


class Missing:
    """Stands for a global that did not travel, and stops the work if it is used after all."""

    def __init__(self, name: str, reason: str) -> None:
        self._message = (
            f"The global {name} cannot be sent to workers: {reason}. Make it inside the method "
            "that uses it, or use one worker."
        )

    def _refuse(self, *arguments: Any, **settings: Any) -> NoReturn:
        raise Refusal(self._message)

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_"):
            raise AttributeError(name)
        self._refuse()

    __call__ = __enter__ = __exit__ = __getitem__ = __iter__ = __next__ = _refuse
    __bool__ = __eq__ = __float__ = __len__ = __str__ = _refuse


def new_module(name: str, details: dict[str, Any]) -> ModuleType:
    module = ModuleType(name)
    vars(module).update(details, __builtins__=builtins)
    if name != "__main__":
        sys.modules[name] = module
    return module


def fill(module: ModuleType, members: dict[str, Any]) -> None:
    vars(module).update(members)


def new_function(code: CodeType, file: str, module: ModuleType) -> FunctionType:
    cells = tuple(CellType() for _ in code.co_freevars)
    return FunctionType(_from_file(code, file), vars(module), None, None, cells or None)


def _from_file(code: CodeType, file: str) -> CodeType:
    """cloudpickle drops the file's name, which tracebacks and the cache of kernels need."""
    inner = [_from_file(one, file) if isinstance(one, CodeType) else one for one in code.co_consts]
    return code.replace(co_filename=file, co_consts=tuple(inner))


def finish(function: FunctionType, state: tuple[dict[str, Any], tuple[CellType, ...]]) -> None:
    for name, value in state[0].items():
        setattr(function, name, value)
    for cell, source in zip(function.__closure__ or (), state[1], strict=True):
        with suppress(ValueError):
            cell.cell_contents = source.cell_contents


def cached(function: Any, parameters: dict[str, Any]) -> Any:
    return lru_cache(**parameters)(function)


def dispatching(registry: dict[type, Any]) -> Any:
    function = singledispatch(registry[object])
    for kind, case in registry.items():
        function.register(kind, case)
    return function


def jitted(function: FunctionType, options: dict[str, Any], compiled: bytes | None) -> Any:
    """One that the caller has compiled keeps its signatures and the constants it first saw."""
    return pickle.loads(compiled) if compiled else numba.jit(**options)(function)

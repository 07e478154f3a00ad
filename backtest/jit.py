"""Compiled functions, and a cache on disk that never serves old or damaged code.

numba notices a change only in a function's own file, and trusts what it reads. But it names its
files after the function. So it is given a copy whose name ends in a hash of all the code and
constants that the function reaches, and a checksum is kept beside the files of that name.
"""

from __future__ import annotations

import hashlib
import logging
import multiprocessing
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property, update_wrapper
from pathlib import Path
from pickle import UnpicklingError
from types import FunctionType
from typing import Any

import numba
import numpy as np
from numba.extending import overload

from backtest.errors import BacktestError
from backtest.files import write_atomically
from backtest.fingerprint import fingerprint

_KEY = re.compile(r"kernel_[0-9a-f]{20}")
_MOST_IN_FOLDER = 100
# Each kernel that this process has compiled into another, with its key at that time.
_compiled_as: set[tuple[Kernel, str]] = set()


def options(*, lean: bool) -> dict[str, bool | str]:
    """numba's options. The wrapper for calls from C would only be more code to optimise."""
    return {"error_model": "numpy", "_nrt": not lean, "no_cfunc_wrapper": True}


class Kernel:
    """Python calls a cached version of the function. Other kernels compile their own into them."""

    def __init__(self, function: Any, lean: bool) -> None:
        update_wrapper(self, function)
        self._function, self._lean = function, lean
        self._options = options(lean=lean)
        self._versions = 0
        self._files: _Files | None = None
        as_callee = self._options | {"forceinline": lean}
        overload(self, jit_options=as_callee, strict=False)(self._as_callee)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        compiled = self._compiled
        try:
            return compiled(*args, **kwargs)
        except (OSError, EOFError, UnpicklingError, AttributeError, ImportError):
            if self._files is None:
                raise
            # The disk is full, the folder changed under us, or an argument's class has moved.
            with suppress(OSError):
                self._files.remove()
            self._files, self._compiled = None, self._uncached()
            return self._compiled(*args, **kwargs)
        finally:
            if self._files and len(compiled.overloads) != self._versions:
                self._versions = len(compiled.overloads)
                if compiled.stats.cache_misses:
                    self._keep(self._files)

    def __reduce__(self) -> tuple[Any, ...]:
        return Kernel, (self._function, self._lean)

    def __deepcopy__(self, memo: object) -> Kernel:
        return self

    @cached_property
    def _compiled(self) -> Any:
        """Made at the first call, when all that the function names has been defined."""
        key = self._key()
        try:
            compiled = numba.njit(cache=True, **self._options)(self._named(key))
            files = _Files(Path(compiled.stats.cache_path), key)
            if not files.check():
                _explain_the_wait()
        except (RuntimeError, OSError):
            # No folder can be written, or the function has no file.
            return self._uncached()
        self._files = files
        return compiled

    def _uncached(self) -> Any:
        return numba.njit(**self._options)(self._named(self._key()))

    def _as_callee(self, *args: Any, **kwargs: Any) -> Callable[..., Any]:
        _compiled_as.add((self, key := self._key()))
        return self._named(key)

    def _keep(self, files: _Files) -> None:
        """Code compiled before and after a constant changed in this process fits neither key."""
        with suppress(OSError, BacktestError):
            if all(kernel._key() == key for kernel, key in [(self, files.key), *_compiled_as]):
                files.seal()
            else:
                files.remove()

    def _key(self) -> str:
        place = self._function.__code__.co_firstlineno
        versions = sys.version, np.__version__, numba.__version__
        records = sorted(_records(self._function, self._function.__globals__, set()))
        inputs = self._function, self._options, place, versions, records
        return f"kernel_{fingerprint(inputs, _is_library)}"

    def _named(self, key: str) -> Callable[..., Any]:
        old, scope = self._function, dict(self._function.__globals__)

        def copy() -> FunctionType:
            new = FunctionType(old.__code__, scope, None, old.__defaults__, old.__closure__)
            new.__qualname__, new.__kwdefaults__ = f"{old.__name__}_{key}", old.__kwdefaults__
            return new

        if old.__name__ in old.__code__.co_names and scope.get(old.__name__) is self:
            # numba follows recursion only through a compiled function of its own.
            scope[old.__name__] = numba.njit(**self._options)(copy())
        return copy()


def _records(annotated: Any, scope: dict[str, Any], found: set[tuple[str, ...]]) -> Any:
    """The named tuples among its annotations, at any depth. Compiled code finds fields by place."""
    for name in re.findall(r"\w+", str(annotated.__annotations__)):
        if isinstance(kind := scope.get(name), type) and hasattr(kind, "_fields"):
            record = kind.__module__, kind.__qualname__, *kind._fields
            if record not in found:
                found.add(record)
                _records(kind, getattr(sys.modules.get(kind.__module__), "__dict__", {}), found)
    return found


def _is_library(module: str) -> bool:
    package = module.partition(".")[0]
    return package in sys.stdlib_module_names or package in ("numpy", "numba")


@cache
def _explain_the_wait() -> None:
    """Once in a process, and not from workers."""
    if not multiprocessing.parent_process():
        logging.getLogger("backtest").warning("Compiling for first use. Later runs are faster.")


class _Files:
    """numba's files for one key, and their checksum."""

    def __init__(self, folder: Path, key: str) -> None:
        self.folder, self.key = folder, key
        self._seal = folder / f"{key}.sha256"

    def check(self) -> bool:
        """Whether the files are as they were written. If not, they are removed."""
        if self._seal.exists() and self._seal.read_bytes() == self._checksum():
            self._seal.touch()
            return True
        self.remove()
        return False

    def seal(self) -> None:
        """Vouch for the files as they are, and drop the keys that have been unused for longest."""
        write_atomically(self._seal, self._checksum())
        paths = sorted(self.folder.glob("*kernel_*"), key=lambda path: -path.stat().st_mtime)
        keys = dict.fromkeys(key for path in paths for key in _KEY.findall(path.name))
        for key in list(keys)[_MOST_IN_FOLDER:]:
            _Files(self.folder, key).remove()

    def remove(self) -> None:
        for path in self.folder.glob(f"*{self.key}*"):
            path.unlink(missing_ok=True)

    def _checksum(self) -> bytes:
        digest = hashlib.sha256()
        for path in sorted(self.folder.glob(f"*{self.key}*.nb[ic]")):
            digest.update(path.read_bytes())
        return digest.hexdigest().encode()

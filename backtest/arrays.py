"""Array types, and the one way in which functions are compiled."""

from collections.abc import Callable
from typing import TypeVar, cast

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]

Function = TypeVar("Function", bound=Callable[..., object])


def kernel(function: Function) -> Function:
    """Compile a ``function`` of arrays with numba on first use, and cache it on disk.

    Division by zero gives inf or NaN, as in numpy. docs/extending.md has an example.
    """
    return _compiled(function, lean=False)


def lean_kernel(function: Function) -> Function:
    """A kernel that neither makes nor returns an array, and so needs no reference counts.

    Counting the references to each array argument costs more than a month's arithmetic.
    """
    return _compiled(function, lean=True)


def fast_math(*liberties: str) -> Callable[[Function], Function]:
    """For a lean part of a kernel whose arithmetic may take LLVM's ``liberties``.

    "reassoc" lets it total several terms at a time, and "contract" fuse a product and a sum.
    """
    from numba.extending import register_jitable

    from backtest.jit import options

    decorator = register_jitable(fastmath=set(liberties), **options(lean=True))
    return cast(Callable[[Function], Function], decorator)


def _compiled(function: Function, *, lean: bool) -> Function:
    # Here, so that reading a file does not import numba.
    import numba

    from backtest.jit import Kernel

    return function if numba.config.DISABLE_JIT else cast(Function, Kernel(function, lean))

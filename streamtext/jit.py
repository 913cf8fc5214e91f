"""How loops are compiled. Each variant of a function adds to the first run."""

from collections.abc import Callable
from typing import TypeVar

from numba import njit
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable)

# Sums may be reordered, which vectorises them. Infinity keeps its meaning.
_OPTIONS = {"error_model": "numpy", "fastmath": {"reassoc", "contract", "arcp", "nsz"}}


def kernel(function: Function) -> Function:
    """For a loop that Python calls. It runs without the GIL, and is compiled once for good."""
    try:
        return njit(function, nogil=True, cache=True, no_cfunc_wrapper=True, **_OPTIONS)
    except RuntimeError:  # numba found no folder to write to
        return njit(function, nogil=True, no_cfunc_wrapper=True, **_OPTIONS)


def part(function: Function) -> Function:
    """For a function that kernels call. It is compiled into them; from Python it runs as it is."""
    return register_jitable(**_OPTIONS)(function)


@kernel
def prepare() -> None:
    """The first call of any kernel loads numba's tables, which takes a third of a second."""

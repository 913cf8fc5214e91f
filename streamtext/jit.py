"""How loops are compiled. Each variant of a function adds to the first run."""

import logging
from collections.abc import Callable
from functools import cache

from numba import njit
from numba.extending import register_jitable

# Sums may be reordered, which vectorises them. Infinity keeps its meaning.
_OPTIONS = {"error_model": "numpy", "fastmath": {"reassoc", "contract", "arcp", "nsz"}}


@cache
def _warn_once() -> None:
    message = "every run will compile for ten seconds; set NUMBA_CACHE_DIR to a writable folder"
    logging.getLogger(__name__).warning(message)


def kernel[Function: Callable](function: Function) -> Function:
    """For a loop that Python calls. It runs without the GIL, and is compiled once for good."""
    try:
        return njit(function, nogil=True, cache=True, no_cfunc_wrapper=True, **_OPTIONS)
    except RuntimeError:  # numba found no folder to write to
        _warn_once()
        return njit(function, nogil=True, no_cfunc_wrapper=True, **_OPTIONS)


def part[Function: Callable](function: Function) -> Function:
    """For a function that kernels call. It is compiled into them; from Python it runs as it is."""
    return register_jitable(**_OPTIONS)(function)


@kernel
def prepare() -> None:
    """The first call of any kernel loads numba's tables, which takes a third of a second."""

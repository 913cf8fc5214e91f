"""Settings of the whole process, which the command may choose and the library may not."""

import atexit
import ctypes
import gc
import os
import platform
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from streamtext.settings import usable_cpus

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_MMAP_MAX, M_ARENA_MAX = -1, -3, -4, -8  # glibc's malloc.h
LARGE_BLOCK = 4 << 20  # bytes; more than a 720p picture in colour
ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",  # or it spins a thread for each of the host's cores
    "OPENCV_FOR_THREADS_NUM": "1",  # the workers fill the cores already
    "NUMPY_MADVISE_HUGEPAGE": "0",  # they cost memory, and no array here lives long
}


def tune() -> None:
    """Before the libraries load."""
    for name, value in ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    # Collecting what the libraries have made would take a third of a second at the exit.
    atexit.register(gc.freeze)
    _mallopt(M_ARENA_MAX, usable_cpus())  # each thread's own arena would keep its freed frames
    _mallopt(M_MMAP_THRESHOLD, LARGE_BLOCK)  # larger ones would leave holes in the heap
    _mallopt(M_TRIM_THRESHOLD, LARGE_BLOCK)  # it no longer follows that threshold by itself


def keep_freed_memory() -> None:
    """For training, whose every step would otherwise get its large tensors anew from the kernel."""
    _mallopt(M_MMAP_MAX, 0)
    _mallopt(M_TRIM_THRESHOLD, -1)


def _mallopt(parameter: int, value: int) -> None:
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(parameter, value)


@contextmanager
def without_blas() -> Iterator[None]:
    """As it loads, numba imports scipy's BLAS if it can, for 0.15 s. No kernel here uses it."""
    name = "scipy.linalg.cython_blas"
    hidden = sys.modules.setdefault(name, None) is None  # type: ignore[arg-type]
    try:
        yield
    finally:
        if hidden:
            del sys.modules[name]

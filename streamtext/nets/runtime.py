"""Chooses where the networks run."""

import ctypes
import importlib.util
import logging
import sys
from collections.abc import Callable
from functools import cache
from typing import Any

lazy import torch

from streamtext import geometry
from streamtext.errors import ModelError
from streamtext.geometry import Array
from streamtext.nets.store import ModelStore
lazy from streamtext.nets.openvino_runtime import OpenVinoNetwork
lazy from streamtext.nets.torch_runtime import Device, TorchNetwork

Network = Callable[[Array], Array]  # one batch in, one out; any thread may call it
Cutter = Callable[[Array, Array, int, int], Any]  # as `geometry.cut_all`, for a network's input

GPU_EXTRA = 'install the gpu extra: pip install ".[gpu]"'

log = logging.getLogger(__name__)


class Runtime:
    """Loads each network once, by name, however many streams and pictures use it."""

    def __init__(self, load: Callable[[str], Network], cut: Cutter = geometry.cut_all) -> None:
        self._load, self.cut = cache(load), cut

    def __call__(self, name: str) -> Network:
        return self._load(name)


def driver_has_gpu() -> bool:
    """Asks the CUDA driver, which takes milliseconds where importing torch takes seconds."""
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    count = ctypes.c_int()
    answered = driver.cuInit(0) == 0 and driver.cuDeviceGetCount(ctypes.byref(count)) == 0
    return answered and count.value > 0


def _torch_obstacle() -> str | None:
    if importlib.util.find_spec("torch") is None:
        return f"torch is not installed; {GPU_EXTRA}"
    if torch.version.cuda is None:  # as on Windows, where PyPI's build is for the CPU alone
        return "this build of torch has no CUDA; install one from pytorch.org"
    if not torch.cuda.is_available():
        return "this build of torch cannot use it"
    try:  # torch calls a GPU available even if it has no kernels for one so old
        torch.ones(1, device="cuda").add(1).item()
    except RuntimeError as error:
        return f"this build of torch cannot run on it ({str(error).partition('\n')[0]})"
    return None


@cache
def resolve_device(device: str) -> str:
    """'auto', 'cpu' or 'cuda' to 'cpu' or 'cuda'."""
    if device == "cpu":
        return "cpu"
    if not driver_has_gpu():
        if device == "cuda":
            raise ModelError("cannot use CUDA: no NVIDIA driver reports a GPU")
        return "cpu"
    obstacle = _torch_obstacle()
    if obstacle and device == "cuda":
        raise ModelError(f"cannot use CUDA: there is a GPU, but {obstacle}")
    if obstacle:
        log.warning("using the CPU: there is a GPU, but %s", obstacle)
    return "cpu" if obstacle else "cuda"


def torch_runtime(store: ModelStore, name: str, half: bool) -> Runtime:

    device = Device(name)
    return Runtime(lambda network: TorchNetwork(store, network, device, half), device.cut)


def open_runtime(store: ModelStore, device: str, workers: int) -> Runtime:
    if resolve_device(device) == "cuda":
        return torch_runtime(store, "cuda", half=True)

    return Runtime(lambda name: OpenVinoNetwork(store.read(f"{name}.onnx"), workers))

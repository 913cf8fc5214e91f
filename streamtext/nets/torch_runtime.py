"""Runs the networks in torch, which is how CUDA is used.

Each thread has a CUDA stream of its own, so one worker's copies overlap with another's compute.
A tensor passes to another thread only after its stream has been waited for.
"""

import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import safetensors.torch
import torch
from torch import Tensor, nn
from torch.nn import functional

from streamtext import geometry
from streamtext.errors import ModelError
from streamtext.geometry import Array
from streamtext.nets.batching import Batcher
from streamtext.nets.cuda_graphs import Graphed
from streamtext.nets.networks import NETWORKS, Reader
from streamtext.nets.store import ModelStore

TYPES = {"uint8": torch.uint8, "float32": torch.float32}
MIN_VALUES = 100_000  # in a batch; a smaller one takes a GPU just as long
MAX_ITEMS = 2048  # in one pass, which bounds the memory that a noisy frame's components take


def load_network(store: ModelStore, name: str) -> nn.Module:
    state = safetensors.torch.load(store.read(f"{name}.safetensors"))
    network = Reader(len(state["head.bias"])) if name == "reader" else NETWORKS[name]()
    if isinstance(network, Reader):
        untrained = network.state_dict()  # in which the grown parts change nothing
        state = {key: untrained[key] for key in untrained if key.startswith(Reader.GROWN)} | state
    network.load_state_dict(state)
    return network.eval()


class Device:
    """'cuda', or 'cpu' to test the same code without a GPU."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._local = threading.local()

    @contextmanager
    def working(self) -> Iterator[None]:
        """On the thread's stream. What is begun inside is finished on leaving."""
        backend = torch.get_device_module(self.name)
        if not hasattr(self._local, "stream"):
            self._local.stream = backend.Stream()
        with torch.inference_mode(), backend.stream(self._local.stream):
            try:
                yield
                if self.name == "cuda":
                    self._local.stream.synchronize()
            except (torch.OutOfMemoryError, torch.AcceleratorError) as error:
                cause = str(error).partition("\n")[0].partition(". ")[0]
                raise ModelError(f"the GPU failed ({cause}); --device cpu does without") from None

    def upload(self, array: Array) -> Tensor:
        staged = torch.empty(
            array.shape, dtype=TYPES[array.dtype.name], pin_memory=self.name == "cuda"
        )
        staged.numpy()[...] = array
        return staged.to(self.name, non_blocking=True)

    def _picture(self, image: Array) -> Tensor:
        """A frame is uploaded once for all its crops."""
        known, planes = getattr(self._local, "picture", (lambda: None, None))
        if known() is not image or planes is None:
            planes = self.upload(image).permute(2, 0, 1)[None].float()
            self._local.picture = weakref.ref(image), planes
        return planes

    def cut(self, image: Array, quads: Array, width: int, height: int) -> Tensor:
        """As `geometry.cut_all`, on the device."""
        needs = np.array([geometry.oversampling(quad, width, height) for quad in quads])
        with self.working():
            parts = [
                self._cut(image, quads[needs == n], width, height, n)
                for n in sorted({*needs.tolist()})
            ]
            return torch.cat(parts)[np.argsort(np.argsort(needs, kind="stable")).tolist()]

    def _cut(self, image: Array, quads: Array, width: int, height: int, samples: int) -> Tensor:
        size = width * samples, height * samples
        # To the picture's own square, from -1 to 1.
        squares = geometry.as_quads(quads * 2 / image.shape[1::-1] - 1)
        matrices = np.array([geometry.projection(quad, *size) for quad in squares], np.float32)
        x, y = (torch.arange(side, device=self.name) + 0.5 for side in size)
        rows = self.upload(matrices)[:, None, None]
        points = rows[..., 0] * x[:, None] + rows[..., 1] * y[:, None, None] + rows[..., 2]
        grid = (points[..., :2] / points[..., 2:]).reshape(1, -1, size[0], 2)
        crops = functional.grid_sample(self._picture(image), grid, "bilinear", "border", False)
        crops = functional.avg_pool2d(crops, samples).round().to(torch.uint8)
        return crops[0].permute(1, 2, 0).reshape(-1, height, width, 3)


class TorchNetwork:
    def __init__(self, store: ModelStore, name: str, device: Device, half: bool) -> None:
        """`half` precision is for pictures only: it would blur features."""
        with device.working():
            network = load_network(store, name)
            self._network = network.to(device.name, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._device, self._half, self._batcher = device, half, Batcher(self._run)
        self._forward = Graphed(self._eager) if device.name == "cuda" else self._eager

    def __call__(self, batch: Array | Tensor) -> Array:
        with self._device.working():
            inputs = batch if isinstance(batch, Tensor) else self._device.upload(batch)
        output = self._batcher(inputs)
        with self._device.working():
            return output.contiguous().cpu().numpy()

    def _run(self, batches: list[Tensor]) -> list[Tensor]:
        with self._device.working():
            output = torch.cat([*map(self._padded, torch.cat(batches).split(MAX_ITEMS))])
            return list(output.split([len(batch) for batch in batches]))

    def _padded(self, inputs: Tensor) -> Tensor:
        """Each new shape is planned and recorded anew, so batches are padded to a few sizes."""
        count = len(inputs)
        size = max(
            1 << (count - 1).bit_length(), 1 << (MIN_VALUES // inputs[0].numel()).bit_length()
        )
        padded = inputs.new_zeros(min(size, MAX_ITEMS), *inputs.shape[1:])
        padded[:count] = inputs
        return self._forward(padded)[:count].to(torch.float32, copy=True)

    def _eager(self, inputs: Tensor) -> Tensor:
        half = self._half and inputs.dtype == torch.uint8
        with torch.autocast(self._device.name, torch.float16, half, cache_enabled=False):
            return self._network(inputs)

"""Runs an ONNX network on the CPU."""

import os
import threading
from functools import cache
from typing import Any

import numpy as np

from streamtext.geometry import Array
from streamtext.settings import usable_cpus

CHUNKS = (256, 64, 16, 4, 1)
CHUNK_BYTES = (6_000, 100_000)  # of input: worth a call, and still within the cache

_first_run = threading.Lock()


@cache
def _core() -> Any:
    os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"  # read when the package loads
    import openvino

    return openvino.Core()


class OpenVinoNetwork:
    def __init__(self, onnx: bytes, workers: int) -> None:
        model = _core().read_model(onnx)
        self.output_rank = len(model.output(0).partial_shape)
        notes = model.get_rt_info()["framework"] if model.has_rt_info("framework") else {}
        self.metadata: dict[str, str] = {k: v.astype(str) for k, v in notes.items()}
        config = {
            "NUM_STREAMS": min(workers, usable_cpus()),
            "INFERENCE_NUM_THREADS": usable_cpus(),
            "ENABLE_CPU_PINNING": False,
        }
        if len(model.input(0).partial_shape) == 2:  # features, which bf16 would blur
            config["INFERENCE_PRECISION_HINT"] = "f32"  # type: ignore[assignment]
        self._compiled = _core().compile_model(model, "CPU", config)
        self._local = threading.local()
        self._has_run = False

    def __call__(self, batch: Array) -> Array:
        if not self._has_run:
            # The bindings set themselves up on first use, and deadlock if two threads do it.
            with _first_run:
                if not self._has_run:
                    output = self._run(batch)
                    self._has_run = True
                    return output
        return self._run(batch)

    def _run(self, batch: Array) -> Array:
        """OpenVINO keeps a megabyte of kernels for each shape, so batches run in a few sizes."""
        if not hasattr(self._local, "request"):
            self._local.request = self._compiled.create_infer_request()
        sizes = [n for n in CHUNKS if CHUNK_BYTES[0] <= n * batch[0].nbytes <= CHUNK_BYTES[1]] or [
            1
        ]
        outputs = []
        while len(batch):
            size = next((n for n in sizes if n <= len(batch)), sizes[-1])
            chunk, batch = batch[:size], batch[size:]
            padding = np.zeros((size - len(chunk), *chunk.shape[1:]), chunk.dtype)
            padded = np.concatenate([chunk, padding]) if len(padding) else chunk
            output = self._local.request.infer(np.ascontiguousarray(padded), share_inputs=True)[0]
            outputs.append(output[: len(chunk)])
        return outputs[0] if len(outputs) == 1 else np.concatenate(outputs)

"""Runs an ONNX network on the CPU."""

import os
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import Any

import numpy as np
lazy import openvino

from streamtext.geometry import Array
from streamtext.settings import usable_cpus

# A change of shape costs OpenVINO as much as reading two words. So items of a fixed size run in
# chunks of this many, and those of varying sizes one by one.
CHUNK = 32

# The bindings set themselves up on first use, and deadlock if two threads do it.
_first_use = threading.Lock()


@cache
def _core() -> Any:
    os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"  # read when the package loads, on the next line
    return openvino.Core()


class OpenVinoNetwork:
    """Each caller at a time gets a compiled copy of its own, with its share of the cores.

    A copy with one thread runs in the caller's, which saves two hand-overs for every call.
    """

    def __init__(self, onnx: bytes, workers: int) -> None:
        with _first_use:
            self._model = model = _core().read_model(onnx)
            self._type = model.input(0).element_type.to_dtype()
        self.output_rank = len(model.output(0).partial_shape)
        count, *item = model.input(0).partial_shape
        self._chunk = CHUNK if count.is_dynamic and all(side.is_static for side in item) else 1
        if self._chunk > 1:
            model.reshape([CHUNK, *item])
        notes = model.get_rt_info()["framework"] if model.has_rt_info("framework") else {}
        self.metadata: dict[str, str] = {k: v.astype(str) for k, v in notes.items()}
        self._config: dict[str, Any] = {
            "NUM_STREAMS": 1,
            "INFERENCE_NUM_THREADS": max(usable_cpus() // workers, 1),
            "ENABLE_CPU_PINNING": False,
        }
        # bf16 would blur features, and gains nothing around 8-bit layers.
        eight_bit = any(op.get_type_name() == "FakeQuantize" for op in model.get_ops())
        if eight_bit or len(model.input(0).partial_shape) == 2:
            self._config["INFERENCE_PRECISION_HINT"] = "f32"
        self._has_run = False
        # The first copy is compiled behind the rest of the start-up.
        compiler = ThreadPoolExecutor(1)
        self.compiled: Future[Any] = compiler.submit(self._compile)
        compiler.shutdown(wait=False)
        self._idle: list[Any] = [None]  # None stands for that copy

    def _compile(self) -> Any:
        return _core().compile_model(self._model, "CPU", self._config).create_infer_request()

    def _request(self) -> Any:
        try:
            return self._idle.pop() or self.compiled.result()
        except IndexError:
            return self._compile()

    def __call__(self, batch: Array) -> Array:
        request = self._request()
        if self._has_run:
            output = self._run(request, batch)
        else:
            with _first_use:
                output = self._run(request, batch)
            self._has_run = True
        self._idle.append(request)
        return output

    def _run(self, request: Any, batch: Array) -> Array:
        batch, outputs = np.require(batch, self._type, ["C", "W"]), []
        for first in range(0, len(batch), self._chunk):
            chunk = batch[first : first + self._chunk]
            if len(chunk) < self._chunk:
                chunk = np.resize(chunk, (self._chunk, *chunk.shape[1:]))
            request.set_input_tensor(openvino.Tensor(chunk, shared_memory=True))
            outputs.append(request.infer()[0])
        return (outputs[0] if len(outputs) == 1 else np.concatenate(outputs))[: len(batch)]

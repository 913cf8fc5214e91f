"""Runs an ONNX network on the CPU."""

import os
import threading
from functools import cache
from typing import Any

import numpy as np

from streamtext.geometry import Array
from streamtext.settings import usable_cpus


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

    def __call__(self, batch: Array) -> Array:
        if not hasattr(self._local, "request"):
            self._local.request = self._compiled.create_infer_request()
        return self._local.request.infer(np.ascontiguousarray(batch), share_inputs=True)[0]

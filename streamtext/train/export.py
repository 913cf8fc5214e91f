"""Writes a trained network to a model folder, for both runtimes."""

import io
import warnings
from typing import Any

import safetensors.torch
import torch
from torch import nn

from streamtext.nets.layouts import COMPONENT_SIZE, HOG_SIZE, READER_HEIGHT, Evidence
from streamtext.nets.store import ModelStore

# An example input for each network, and the axes that may vary.
INPUTS = {
    "map": (torch.zeros(1, 64, 96, 3, dtype=torch.uint8), (1, 2)),
    "reader": (torch.zeros(2, READER_HEIGHT, 64, 3, dtype=torch.uint8), (0, 2)),
    "components": (torch.zeros(2, COMPONENT_SIZE, COMPONENT_SIZE, 2, dtype=torch.uint8), (0,)),
    "svm": (torch.zeros(2, HOG_SIZE), (0,)),
    "verifier": (torch.zeros(2, len(Evidence)), (0,)),
}


def export(network: nn.Module, name: str, store: ModelStore, **facts: Any) -> None:
    """Kernels are rounded to half precision first, so that both files hold the same numbers."""
    state = {
        key: (value.half() if value.ndim == 4 else value).contiguous()
        for key, value in network.state_dict().items()
    }
    network.load_state_dict(state)
    example, axes = INPUTS[name]
    onnx = io.BytesIO()
    with warnings.catch_warnings():
        # The newer exporter writes the source's paths into the file.
        warnings.simplefilter("ignore", DeprecationWarning)
        torch.onnx.export(
            network.eval(),
            (example,),
            onnx,  # type: ignore[arg-type]
            input_names=["input"],
            dynamic_axes={"input": {axis: f"axis{axis}" for axis in axes}},
            opset_version=17,
            dynamo=False,
        )
    files = {".onnx": onnx.getvalue(), ".safetensors": safetensors.torch.save(state)}
    store.write(name, files, **facts)

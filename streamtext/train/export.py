"""Writes a trained network to a model folder, for both runtimes."""

import io
import json
import warnings
from collections.abc import Iterable
from typing import Any

import safetensors.torch
import torch
from torch import Tensor, nn

from streamtext.nets.layouts import (
    BELL_CHANNELS,
    COMPONENT_SIZE,
    HOG_SIZE,
    READER_HEIGHT,
    ZHU_SIZE,
    Evidence,
)
from streamtext.nets.networks import BellDetectors
from streamtext.nets.store import ModelStore
from streamtext.train.quantise import quantised

# An example input for each network, and the axes that may vary.
INPUTS = {
    "map": (torch.zeros(1, 64, 96, 3, dtype=torch.uint8), (1, 2)),
    "reader": (torch.zeros(2, READER_HEIGHT, 64, 3, dtype=torch.uint8), (0, 2)),
    "components": (torch.zeros(2, COMPONENT_SIZE, COMPONENT_SIZE, 2, dtype=torch.uint8), (0,)),
    "svm": (torch.zeros(2, HOG_SIZE), (0,)),
    "verifier": (torch.zeros(2, len(Evidence)), (0,)),
    "zhu": (torch.zeros(2, ZHU_SIZE, ZHU_SIZE, 2, dtype=torch.uint8), (0,)),
    "bell": (torch.zeros(1, 12, 32, BELL_CHANNELS, dtype=torch.uint8), (1, 2)),
}
EIGHT_BIT = {"map", "reader", "components"}


def export(
    network: nn.Module, name: str, store: ModelStore, samples: Iterable[Tensor] = (), **facts: Any
) -> None:
    """Kernels are stored in half precision. `samples` are inputs, which an 8-bit network needs."""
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
            quantised(network, samples) if name in EIGHT_BIT else network.eval(),
            (example,),
            onnx,  # type: ignore[arg-type]
            input_names=["input"],
            output_names=["output"],
            dynamic_axes={"input": {axis: f"axis{axis}" for axis in axes}},
            opset_version=17,
            dynamo=False,
        )
    files = {".onnx": onnx.getvalue(), ".safetensors": safetensors.torch.save(state)}
    if isinstance(network, BellDetectors):  # the word graph needs them, without torch
        files[".json"] = json.dumps({"widths": network.widths.tolist()}).encode()
    store.write(name, files, **facts)

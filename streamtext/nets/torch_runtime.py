"""Runs a network in torch, which is how CUDA is used."""

import numpy as np
import safetensors.torch
import torch
from torch import nn

from streamtext.geometry import Array
from streamtext.nets.networks import NETWORKS
from streamtext.nets.store import ModelStore


def load_network(store: ModelStore, name: str) -> nn.Module:
    network = NETWORKS[name]()
    network.load_state_dict(safetensors.torch.load(store.read(f"{name}.safetensors")))
    return network.eval()


class TorchNetwork:
    def __init__(self, store: ModelStore, name: str, device: str) -> None:
        self._network = load_network(store, name).to(device)
        self._device = device

    def __call__(self, batch: Array) -> Array:
        half = self._device == "cuda" and batch.dtype == np.uint8
        with torch.inference_mode(), torch.autocast(self._device, torch.float16, enabled=half):
            output = self._network(torch.tensor(batch, device=self._device))
            return output.float().cpu().numpy()

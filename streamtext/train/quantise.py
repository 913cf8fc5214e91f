"""Marks a trained network for 8-bit arithmetic, which OpenVINO runs about twice as fast."""

import copy
from collections.abc import Iterable

import torch
from torch import Tensor, fx, nn
from torch.nn import functional
from torch.nn.utils.fusion import fuse_conv_bn_eval

from streamtext.nets.networks import TextMap

# Without VNNI, a processor adds pairs of products in 16 bits, which 8-bit weights can overflow.
WEIGHT_LEVELS = 63
OUTLIERS = 2e-5  # the share of activations that may be clipped


class Rounding(nn.Module):
    """Learns its input's range, and after `fix` rounds it to 256 levels."""

    def __init__(self) -> None:
        super().__init__()
        self._peaks: list[float] = []
        self._signed = False
        self._step = 0.0

    def fix(self) -> None:
        self._step = max(*self._peaks, 1e-3) / (127 if self._signed else 255)

    def forward(self, x: Tensor) -> Tensor:
        if not self._step:
            self._peaks.append(float(x.abs().flatten().topk(int(x.numel() * OUTLIERS) + 1)[0][-1]))
            self._signed |= bool(x.min() < 0)
            return x
        levels = (-128, 127) if self._signed else (0, 255)
        return torch.fake_quantize_per_tensor_affine(x, self._step, 0, *levels)


class RoundedConv(nn.Module):
    def __init__(self, conv: nn.Conv2d) -> None:
        super().__init__()
        self.conv = conv
        self.steps = conv.weight.detach().abs().amax((1, 2, 3)).clamp(1e-6) / WEIGHT_LEVELS
        # Error diffusion: a weight's rounding error goes to the next, whose input is much the same.
        sums = (conv.weight.detach().flatten(1) / self.steps[:, None]).cumsum(1).round()
        levels = sums.diff(dim=1, prepend=torch.zeros(len(sums), 1))
        conv.weight.data = (levels * self.steps[:, None]).reshape(conv.weight.shape)
        self.zeros = torch.zeros(len(self.steps), dtype=torch.int32)

    def forward(self, x: Tensor) -> Tensor:
        c = self.conv
        kernel = torch.fake_quantize_per_channel_affine(
            c.weight, self.steps, self.zeros, 0, -128, 127
        )
        return functional.conv2d(x, kernel, c.bias, c.stride, c.padding, c.dilation)


def _round_weights(traced: fx.GraphModule) -> list[fx.Node]:
    """Those of each block's convolution. Returns the tensors that go into them, in order."""
    inputs: dict[fx.Node, None] = {}
    for node in traced.graph.nodes:
        first_in_block = node.op == "call_module" and node.target.endswith(".0")
        if first_in_block and isinstance(conv := traced.get_submodule(node.target), nn.Conv2d):
            traced.set_submodule(node.target, RoundedConv(conv))
            source = node.args[0]
            inputs[source.args[0] if source.target is functional.interpolate else source] = None
    return list(inputs)


def quantised(network: nn.Module, inputs: Iterable[Tensor]) -> nn.Module:
    """A copy whose normalised convolutions round their weights, and inputs like these.

    A tensor is rounded once for all its uses, so that it passes between layers in 8 bits.
    """
    copied = copy.deepcopy(network).eval()
    for block in list(copied.modules()):
        if isinstance(block, nn.Sequential) and isinstance(block[0], nn.Conv2d):
            block[0], block[1] = fuse_conv_bn_eval(block[0], block[1]), nn.Identity()  # type: ignore[arg-type]
    traced = fx.symbolic_trace(copied)
    # The map's first layer takes the pixels, which have 8 bits already.
    for node in _round_weights(traced)[isinstance(network, TextMap) :]:
        traced.add_submodule(name := f"round_{node.name}", Rounding())
        with traced.graph.inserting_after(node):
            rounded = traced.graph.call_module(name, (node,))
        node.replace_all_uses_with(rounded)
        rounded.args = (node,)
    traced.recompile()
    with torch.no_grad():
        for batch in inputs:
            traced(batch)
    for module in traced.modules():
        if isinstance(module, Rounding):
            module.fix()
    return traced

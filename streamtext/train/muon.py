"""Muon (Jordan et al., 2024): momentum whose every direction moves at the same speed.

torch.optim.Muon takes no convolution kernels and always works in bf16, which is very slow on a
CPU that lacks it.
"""

from functools import cache
from typing import Any

import torch
from torch import Tensor, nn

MOMENTUM = 0.93
WEIGHT_DECAY = 0.05
NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)


@cache
def has_bf16(device: str) -> bool:
    """Emulated bf16 is twenty times slower than float32."""
    return device == "cuda" or torch.cpu._is_avx512_bf16_supported()


def orthogonalised(matrix: Tensor) -> Tensor:
    """Brings all the singular values near 1."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    a, b, c = NEWTON_SCHULZ
    x = matrix / (matrix.norm() + 1e-7)
    for _ in range(4):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x


class Muon(torch.optim.Optimizer):
    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        rate = self.param_groups[0]["lr"]
        for kernel in self.param_groups[0]["params"]:
            velocity = self.state[kernel].setdefault("velocity", torch.zeros_like(kernel))
            velocity.lerp_(kernel.grad, 1 - MOMENTUM)
            # With the channels last, as the kernels are stored, flattening copies nothing.
            ahead = kernel.grad.lerp(velocity, MOMENTUM).permute(0, 2, 3, 1)
            precision = torch.bfloat16 if has_bf16(kernel.device.type) else torch.float32
            update = orthogonalised(ahead.flatten(1).to(precision))
            size = 0.2 * max(update.shape) ** 0.5  # that of an AdamW step, so one rate serves both
            kernel.mul_(1 - rate * WEIGHT_DECAY).sub_(
                update.reshape(ahead.shape).permute(0, 3, 1, 2), alpha=rate * size
            )


def optimisers_for(network: nn.Module) -> list[torch.optim.Optimizer]:
    """Muon for the hidden convolutions, and Adam for the heads, biases and norms."""
    named = dict(network.named_parameters())
    hidden = [named.pop(k) for k, p in list(named.items()) if p.ndim == 4 and "head" not in k]
    return [
        Muon(hidden, {"lr": 0.0}),
        torch.optim.Adam(named.values(), betas=(0.9, 0.99), fused=True),
    ]

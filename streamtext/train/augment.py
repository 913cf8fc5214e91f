"""Varies batches of pictures (n, h, w, 3) on the device that trains, each time they are used."""

import torch
from torch import Tensor
from torch.nn import functional

NEGATIVE_SHARE = 0.15
MAX_NOISE = 4.0  # levels
WARP_PITCH = 24  # pixels between the points of a crop that move independently
WARP = (1.3, 1.0)  # their typical shift along the crop and across it, in pixels


def _uniform(pictures: Tensor, low: float, high: float) -> Tensor:
    """One value for each picture."""
    return torch.empty(len(pictures), 1, 1, 1, device=pictures.device).uniform_(low, high)


def recoloured(pictures: Tensor) -> Tensor:
    """Half of the pictures get another saturation, exposure and tint, and some noise."""
    x = pictures.float() - 128
    x = torch.where(_uniform(x, 0, 1) < 0.3, x.flip(3), x)
    x = torch.lerp(x.mean(3, keepdim=True), x, _uniform(x, 0.3, 1.4))
    gain = _uniform(x, 0.75, 1.25) * _uniform(x, -NEGATIVE_SHARE, 1 - NEGATIVE_SHARE).sign()
    x = x * gain + (128 + _uniform(x, -20, 20) + 4 * torch.randn_like(x[:, :1, :1]))
    x = x + torch.randn_like(x[..., :1]) * _uniform(x, -MAX_NOISE, MAX_NOISE).relu()
    return torch.where(_uniform(x, 0, 1) < 0.5, x.clamp(0, 255).round().byte(), pictures)


def warped(crops: Tensor) -> Tensor:
    """Half of the crops are bent a little. Their ends stay, so no letter comes or goes."""
    count, height, width, _ = crops.shape
    shifts = torch.randn(count, 2, 2, width // WARP_PITCH + 2, device=crops.device)
    shifts[:, 0] *= 2 * WARP[0] / width
    shifts[:, 1] *= 2 * WARP[1] / height
    shifts[:, 0, :, :: shifts.shape[3] - 1] = 0
    field = functional.interpolate(shifts, (height, width), mode="bilinear", align_corners=True)
    identity = torch.eye(2, 3, device=crops.device)[None]
    grid = functional.affine_grid(identity, [1, 3, height, width], align_corners=False)
    planes = crops.permute(0, 3, 1, 2).float()
    bent = functional.grid_sample(
        planes, grid + field.permute(0, 2, 3, 1), padding_mode="border", align_corners=False
    )
    return torch.where(_uniform(crops, 0, 1) < 0.5, crops, bent.permute(0, 2, 3, 1).round().byte())

"""The networks, in torch. Only training and the CUDA runtime import this module."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from streamtext.nets.alphabet import CLASSES
from streamtext.nets.layouts import HOG_SIZE, Evidence, Plane

Pair = int | tuple[int, int]


def conv(
    inputs: int,
    outputs: int,
    kernel: Pair = 3,
    stride: Pair = 1,
    padding: Pair = 1,
    dilation: Pair = 1,
) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, padding, dilation, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


class Residual(nn.Sequential):
    def forward(self, x: Tensor) -> Tensor:
        return x + super().forward(x)


def stage(inputs: int, outputs: int, stride: Pair) -> nn.Sequential:
    return nn.Sequential(
        conv(inputs, outputs, stride=stride),
        Residual(conv(outputs, outputs), conv(outputs, outputs)),
    )


def planes(pictures: Tensor) -> Tensor:
    """uint8 (n, h, w, c) to floats (n, c, h, w) of about unit size."""
    return (pictures.permute(0, 3, 1, 2).float() - 128) / 64


def doubled(x: Tensor) -> Tensor:
    return functional.interpolate(x, scale_factor=2.0)


class TextMap(nn.Module):
    """BGR pictures to (n, len(Plane), h / 4, w / 4)."""

    def __init__(self) -> None:
        super().__init__()
        self.down4 = nn.Sequential(conv(3, 24, 4, 4, 0), conv(24, 24))
        self.down8 = stage(24, 48, 2)
        self.down16 = stage(48, 80, 2)
        self.down32 = nn.Sequential(stage(80, 128, 2), conv(128, 80, 1, padding=0))
        self.up16 = nn.Sequential(conv(80, 80), conv(80, 48, 1, padding=0))
        self.up8 = nn.Sequential(conv(48, 48), conv(48, 24, 1, padding=0))
        self.up4 = conv(24, 24)
        self.head = nn.Conv2d(24, len(Plane), 1)
        with torch.no_grad():
            assert self.head.bias is not None
            self.head.bias[Plane.SCORE] = -3.0
            self.head.bias[Plane.LOG_HEIGHT] = 3.0

    def forward(self, pictures: Tensor) -> Tensor:
        by4 = self.down4(planes(pictures))
        by8 = self.down8(by4)
        by16 = self.down16(by8)
        x = self.up16(by16 + doubled(self.down32(by16)))
        x = self.up8(by8 + doubled(x))
        return self.head(self.up4(by4 + doubled(x)))


class Reader(nn.Module):
    """BGR crops, 32 high, to log-probabilities (n, w / 4, CLASSES)."""

    def __init__(self) -> None:
        super().__init__()
        size = 192
        self.features = nn.Sequential(
            conv(3, 24, 4, 2),
            conv(24, 48, stride=2),
            Residual(conv(48, 48)),
            stage(48, 96, (2, 1)),
            conv(96, size, (4, 1), padding=0),
        )
        self.whole_word = nn.Conv2d(size, size, 1)
        self.context = nn.Sequential(
            *(
                Residual(conv(size, size, (1, 3), padding=(0, reach), dilation=(1, reach)))
                for reach in (1, 3, 1)
            )
        )
        self.head = nn.Conv2d(size, CLASSES, 1)

    def forward(self, crops: Tensor) -> Tensor:
        x = planes(crops)
        x = x - x.mean((2, 3), keepdim=True)
        x = x / (x.abs().mean((1, 2, 3), keepdim=True) + 0.03)
        x = self.features(x)
        x = self.context(x + self.whole_word(x.mean(3, keepdim=True)))
        return self.head(x).squeeze(2).transpose(1, 2).float().log_softmax(-1)


class ComponentClassifier(nn.Module):
    """Components (n, 24, 24, 2) to the logit (n,) that each is a letter."""

    def __init__(self) -> None:
        super().__init__()
        self.features = nn.Sequential(
            conv(2, 16, 4, 2),
            conv(16, 32, stride=2),
            conv(32, 48, stride=2),
            conv(48, 64, padding=0),
        )
        self.head = nn.Conv2d(64, 1, 1)

    def forward(self, components: Tensor) -> Tensor:
        return self.head(self.features(planes(components))).flatten()


class HogSvm(nn.Module):
    """An RBF-kernel SVM on a fixed number of basis vectors: descriptors (n, 180) to scores."""

    BASIS = 256

    def __init__(self) -> None:
        super().__init__()
        self.basis = nn.Parameter(torch.zeros(self.BASIS, HOG_SIZE))
        self.gamma = nn.Parameter(torch.ones(1))
        self.head = nn.Linear(self.BASIS, 1)

    def kernel(self, x: Tensor) -> Tensor:
        distances = (x * x).sum(1, keepdim=True) - 2 * x @ self.basis.T + (self.basis**2).sum(1)
        return torch.exp(-self.gamma * distances)

    def forward(self, descriptors: Tensor) -> Tensor:
        return self.head(self.kernel(descriptors)).flatten()


class Verifier(nn.Module):
    """The evidence for words (n, len(Evidence)) to the probability that each is read right."""

    HIDDEN = 48

    def __init__(self) -> None:
        super().__init__()
        self.hidden = nn.Linear(len(Evidence), self.HIDDEN)
        self.head = nn.Linear(self.HIDDEN, 1)

    def forward(self, evidence: Tensor) -> Tensor:
        return self.head(self.hidden(evidence).relu()).flatten().sigmoid()


NETWORKS: dict[str, type[nn.Module]] = {
    "map": TextMap,
    "reader": Reader,
    "components": ComponentClassifier,
    "svm": HogSvm,
    "verifier": Verifier,
}

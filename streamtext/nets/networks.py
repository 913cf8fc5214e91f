"""The networks, in torch. Only training and the CUDA runtime import this module."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from streamtext.nets.alphabet import CLASSES
from streamtext.nets.layouts import (
    BELL_CHARACTERS,
    BELL_WINDOW,
    HOG_SIZE,
    ZHU_SIZE,
    Evidence,
    Plane,
)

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


def row_residual(size: int, reach: int) -> Residual:
    """For a single row: each column sees itself and those `reach` away on either side."""
    return Residual(conv(size, size, (1, 3), padding=(0, reach), dilation=(1, reach)))


def planes(pictures: Tensor) -> Tensor:
    """uint8 (n, h, w, c) to floats (n, c, h, w) of about unit size."""
    return (pictures.permute(0, 3, 1, 2).float() - 128) / 64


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
        self.up4 = conv(24, 16)
        self.head = nn.Conv2d(16, len(Plane), 1)
        with torch.no_grad():
            assert self.head.bias is not None
            self.head.bias[Plane.SCORE] = -3.0
            self.head.bias[Plane.LOG_HEIGHT] = 3.0

    def forward(self, pictures: Tensor) -> Tensor:
        by4 = self.down4(planes(pictures))
        by8 = self.down8(by4)
        by16 = self.down16(by8)
        x = by16 + functional.interpolate(self.down32(by16), by16.shape[2:])
        for (mixing, narrowing), finer in ((self.up16, by8), (self.up8, by4)):
            # Narrowing after enlarging lets a runtime do the addition within that convolution.
            x = finer + narrowing(functional.interpolate(mixing(x), scale_factor=2.0))
        return self.head(self.up4(x))


class Refinement(nn.Sequential):
    """A residual block that adds nothing until it is trained, so a network can grow by it."""

    def __init__(self, size: int) -> None:
        gate = nn.BatchNorm2d(size)
        nn.init.zeros_(gate.weight)
        second = nn.Conv2d(size, size, 3, padding=1, bias=False)
        super().__init__(conv(size, size), nn.Sequential(second, gate))

    def forward(self, x: Tensor) -> Tensor:
        return (x + super().forward(x)).relu()


class WideContext(nn.Module):
    """Adds what the letters for about a word each way say, such as their case and language.

    It works on every second column, which halves its cost. Until it is trained it adds nothing.
    """

    def __init__(self, size: int, hidden: int) -> None:
        super().__init__()
        gate = nn.BatchNorm2d(size)
        nn.init.zeros_(gate.weight)
        self.layers = nn.Sequential(
            conv(size, hidden, (1, 4), (1, 2), (0, 1)),
            *(row_residual(hidden, reach) for reach in (1, 2, 3)),
            nn.Sequential(nn.Conv2d(hidden, size, 1, bias=False), gate),
        )

    def forward(self, x: Tensor) -> Tensor:
        return x + functional.interpolate(self.layers(x), scale_factor=(1.0, 2.0))


class Reader(nn.Module):
    """BGR crops, 32 high and a multiple of 8 wide, to log-probabilities (n, w / 4, classes)."""

    GROWN = ("strokes", "shapes", "wide_context")  # the parts that version 0.1's weights lack

    def __init__(self, classes: int = CLASSES) -> None:
        super().__init__()
        size = 192
        self.features = nn.Sequential(
            conv(3, 24, 4, 2),
            conv(24, 48, stride=2),
            Residual(conv(48, 48)),
            stage(48, 96, (2, 1)),
            conv(96, size, (4, 1), padding=0),
        )
        self.strokes, self.shapes = Refinement(48), Refinement(96)
        self.whole_word = nn.Conv2d(size, size, 1)
        self.context = nn.Sequential(*(row_residual(size, reach) for reach in (1, 3, 1)))
        self.wide_context = WideContext(size, 256)
        self.head = nn.Conv2d(size, classes, 1)

    def forward(self, crops: Tensor) -> Tensor:
        x = planes(crops)
        x = x - x.mean((2, 3), keepdim=True)
        x = x / (x.abs().mean((1, 2, 3), keepdim=True) + 0.03)
        by2, by4, edges, by8, to_row = self.features
        x = to_row(self.shapes(by8(self.strokes(edges(by4(by2(x)))))))
        x = self.context[0](x + self.whole_word(x.mean(3, keepdim=True)))
        x = self.context[2](self.context[1](self.wide_context(x)))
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


class ZhuCnn(nn.Module):
    """Zhu's Table 1: components (n, 32, 32, 2) to the score (n,) that each is a letter."""

    FILTERS, PATCH = 48, 8
    ALPHA = 0.5
    MIN_VARIANCE = 0.03  # keeps contrast normalisation from making strokes out of noise

    filters: Tensor
    offsets: Tensor

    def __init__(self) -> None:
        super().__init__()
        # Learned by k-means, with the whitening folded in. As buffers, they are never trained.
        self.register_buffer("filters", torch.zeros(self.FILTERS, 1, self.PATCH, self.PATCH))
        self.register_buffer("offsets", torch.zeros(self.FILTERS, 1, 1))
        self.features = nn.Sequential(
            nn.AvgPool2d(5),
            conv(self.FILTERS, 64, 2, padding=0),
            nn.AvgPool2d(2),
            conv(64, 128, 2, padding=0),
            conv(128, 118, 1, padding=0),
        )
        self.head = nn.Conv2d(118, 2, 1)

    @staticmethod
    def grey(components: Tensor) -> Tensor:
        """One plane, in which the component stands out from its surroundings."""
        return planes(components).mean(1, keepdim=True)

    def forward(self, components: Tensor) -> Tensor:
        x = self.grey(components)
        # Sums over patches as matrix products, and a scale for each filter as a convolution, are
        # three times faster on the CPU than pooling one plane and broadcasting it.
        steps = torch.arange(ZHU_SIZE).to(self.offsets)
        band = (steps[: 1 - self.PATCH, None] + self.PATCH / 2 - 0.5 - steps).abs() < self.PATCH / 2
        band = band / self.PATCH
        mean, square = (band @ power @ band.T for power in (x, x * x))
        scale = ((square - mean * mean).relu() + self.MIN_VARIANCE).rsqrt()
        scales = functional.conv2d(scale, torch.ones_like(self.offsets)[:, None])
        products = functional.conv2d(x, self.filters) * scales + self.offsets.to(scales)
        text, other = self.head(self.features((products.abs() - self.ALPHA).relu())).unbind(1)
        return (text - other).flatten() / 2


class BellDetectors(nn.Module):
    """Bell 4.1: HOG cells (n, h, w, 31) to each character's logit at each window's place.

    The output is (n, 2, characters, rows, columns): for light ink, then for dark. Changing the
    polarity swaps opposite gradients, so one pass over their sums and differences gives both.
    """

    widths: Tensor

    def __init__(self) -> None:
        super().__init__()
        count = len(BELL_CHARACTERS)
        self.register_buffer("widths", torch.zeros(len(BELL_CHARACTERS)))  # median, in cells
        self.even = nn.Conv2d(22, count, BELL_WINDOW, bias=False)
        self.odd = nn.Conv2d(9, count, BELL_WINDOW, bias=False)
        self.bias = nn.Parameter(torch.full((count,), -9.0))

    def kernels(self) -> tuple[Tensor, Tensor]:
        """Each is cut to its character's width, with a border that shows the neighbours (5.2)."""
        from_middle = (
            torch.arange(BELL_WINDOW[1]).to(self.widths) - BELL_WINDOW[1] / 2 + 0.5
        ).abs()
        reach = self.widths[:, None, None, None] / 2 + 2
        return self.even.weight * (from_middle < reach), self.odd.weight * (from_middle < reach)

    def forward(self, cells: Tensor) -> Tensor:
        x = cells.permute(0, 3, 1, 2).float() / 48
        one_way, other_way, unsigned = x[:, :9], x[:, 9:18], x[:, 18:]
        kernels = self.kernels()
        even = functional.conv2d(torch.cat([one_way + other_way, unsigned], 1) - 1, kernels[0])
        odd = functional.conv2d(one_way - other_way, kernels[1])
        even = even + self.bias.to(even)[:, None, None]
        return torch.stack([even + odd, even - odd], 1)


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
    "zhu": ZhuCnn,
    "bell": BellDetectors,
}

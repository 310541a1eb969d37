"""3D residual networks over (n, channels, components, lines, samples).

ResNet-18's parameters are named and shaped as in torchvision's r3d_18, so that weights pretrained on video load.
"""

import math
from collections.abc import Sequence

from torch import Tensor, nn

Sides = tuple[int, int, int]


class Block(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        self.conv1 = nn.Sequential(*_normalised(inputs, outputs, (3, 3, 3), (stride, stride, stride)), nn.ReLU())
        self.conv2 = nn.Sequential(*_normalised(outputs, outputs, (3, 3, 3), (1, 1, 1)))
        shortcut = _normalised(inputs, outputs, (1, 1, 1), (stride, stride, stride)) if stride > 1 else ()
        self.downsample = nn.Sequential(*shortcut)

    def forward(self, volume: Tensor) -> Tensor:
        summed: Tensor = self.conv2(self.conv1(volume)) + self.downsample(volume)
        return summed.relu()


class ResNet(nn.Sequential):
    """A stem, then a stage for each width. The stem halves lines and samples; each later stage, all three axes."""

    def __init__(self, channels: int, stem: Sides, widths: Sequence[int], blocks: int) -> None:
        super().__init__()
        self.channels, self.width, self.stride = channels, widths[-1], 1 << len(widths)
        self.add_module("stem", nn.Sequential(*_normalised(channels, widths[0], stem, (1, 2, 2)), nn.ReLU()))
        for stage, width in enumerate(widths):
            first = Block(widths[stage - 1], width, 2) if stage else Block(width, width, 1)
            rest = (Block(width, width, 1) for _ in range(blocks - 1))
            self.add_module(f"layer{stage + 1}", nn.Sequential(first, *rest))

    def features(self, components: int) -> int:
        """The last stage's channels, times what is left of the components' axis."""
        return self.width * math.ceil(2 * components / self.stride)


def _normalised(inputs: int, outputs: int, kernel: Sides, stride: Sides) -> tuple[nn.Module, ...]:
    padding = (kernel[0] // 2, kernel[1] // 2, kernel[2] // 2)
    return nn.Conv3d(inputs, outputs, kernel, stride, padding, bias=False), nn.BatchNorm3d(outputs)

"""The networks for images."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F


class CifarNet(nn.Module):
    """The paper's network: two blocks of two convolutions, 67,396 parameters, one logit.

    Each block's input is concatenated to its output, which is the one reading of "ResNet-like"
    that gives the paper's count. Weights are normal with a spread of ``init_std``; biases are 0.
    """

    def __init__(self, init_std: float = 0.05) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(3, 32, 3, padding=1)
        self.conv2 = nn.Conv2d(32, 32, 3, padding=1)
        self.conv3 = nn.Conv2d(35, 64, 3, padding=1)
        self.conv4 = nn.Conv2d(64, 64, 3, padding=1)
        self.head = nn.Linear(99, 1)
        for name, parameter in self.named_parameters():
            nn.init.normal_(parameter, std=init_std if name.endswith("weight") else 0.0)

    def forward(self, images: Tensor) -> Tensor:
        """Map (n, 3, 32, 32) to (n,); a positive logit means airplane."""
        # Pooling commutes with ReLU and with concatenation, and leaves them less to do.
        first = F.max_pool2d(self.conv2(self.conv1(images).relu_()), 2).relu()
        joined = torch.cat([first, F.max_pool2d(images, 2)], dim=1)
        second = self.conv4(self.conv3(joined).relu_()).relu_()
        # The gradient of a sum is a view; that of a mean is written out, in the slower layout.
        sums = torch.cat([second.sum(dim=(2, 3)), joined.sum(dim=(2, 3))], dim=1)
        return self.head(sums / joined.shape[2:].numel()).squeeze(1)


def digit_net(width: int, batch_norm: bool = True, dropout: float = 0.0) -> nn.Sequential:
    """Build four convolutions of 1, 2, 4 and 8 times ``width`` channels, for (n, 1, 16, 16)."""
    layers: list[nn.Module] = []
    for before, after in pairwise([1, width, 2 * width, 4 * width, 8 * width]):
        pool = nn.MaxPool2d(2) if layers else nn.Identity()
        norm = nn.BatchNorm2d(after) if batch_norm else nn.Identity()
        convolution = nn.Conv2d(before, after, 3, padding=1, bias=not batch_norm)
        layers += [convolution, norm, pool, nn.ReLU(), nn.Dropout(dropout)]
    return nn.Sequential(*layers, nn.MaxPool2d(2), nn.Flatten(), nn.Linear(8 * width, 10))

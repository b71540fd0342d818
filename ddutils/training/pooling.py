"""``F.max_pool2d``, by quicker ways for blocks of 2 × 2 on the CPU."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from ddutils.training.kernels import can_take, images

_LEAST = 40_000  # numbers; with fewer, the cost of calling a kernel takes most of the gain


def max_pool2d(input: Tensor, kernel_size: Any, **options: Any) -> Tensor:
    """Give what ``F.max_pool2d`` gives. That hands its options on by name."""
    twos = kernel_size, options.get("stride") or kernel_size
    if (
        all(size in (2, (2, 2)) for size in twos)
        and (options.get("padding", 0), options.get("dilation", 1)) == (0, 1)
        and input.is_cpu
        and input.ndim == 4
        and input.numel() >= _LEAST
        and not any(side % 2 for side in input.shape[2:])
    ):
        channels_last = input.is_contiguous(memory_format=torch.channels_last)
        if channels_last and _pays(input.shape[1]) and can_take(input):
            return _Maxima.apply(input)
        if not torch.is_grad_enabled():  # only a gradient needs the slow search for the places
            rows = torch.maximum(input[:, :, ::2], input[:, :, 1::2])
            return torch.maximum(rows[..., ::2], rows[..., 1::2])
    return F.max_pool2d(input, kernel_size, **options)


def _pays(channels: int) -> bool:
    """The kernel needs whole vectors to win, unless the channels are too few for PyTorch's too."""
    return channels < 4 or (channels >= 16 and channels % 8 == 0)


class _Maxima(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor) -> Tensor:
        from ddutils.training.kernels.maxima import find

        shape = *x.shape[:2], x.shape[2] // 2, x.shape[3] // 2
        y = torch.empty(shape, dtype=x.dtype, memory_format=torch.channels_last)
        found = images(y)
        ctx.save_for_backward(x)
        ctx.places = np.empty(found.shape, np.uint8)
        find(images(x), found, ctx.places)
        return y

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        from ddutils.training.kernels.maxima import send_back

        (x,) = ctx.saved_tensors
        if torch.is_grad_enabled():  # the gradient is itself to be differentiated
            return torch.autograd.grad(F.max_pool2d(x, 2), x, gradient, create_graph=True)[0]
        of_x = torch.empty_like(x)
        send_back(images(gradient), ctx.places, images(of_x))
        return of_x

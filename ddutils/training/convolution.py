"""``torch.conv2d``, by the kernels of ``kernels/winograd.py`` where they apply and are faster."""

from math import ceil, prod
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.grad import conv2d_input, conv2d_weight

from ddutils.training.kernels import can_take, images

FAST_HERE = torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
_PADS = {"valid": 0, (0, 0): 0, 0: 0, "same": 1, (1, 1): 1, 1: 1}


def conv2d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Any = 1,
    padding: Any = 0,
    dilation: Any = 1,
    groups: int = 1,
) -> Tensor:
    """Give what ``torch.conv2d`` gives, within float32 rounding."""
    plain = stride in (1, (1, 1)) and dilation in (1, (1, 1)) and groups == 1
    pad = next((pad for spelling, pad in _PADS.items() if padding == spelling), None)
    if plain and pad is not None and _applies(input, weight, bias) and _pays(input, weight, pad):
        return _Winograd.apply(input, weight, bias, pad)
    return torch.conv2d(input, weight, bias, stride, padding, dilation, groups)


def _applies(x: Tensor, weight: Tensor, bias: Tensor | None) -> bool:
    tensors = (x, weight) if bias is None else (x, weight, bias)
    return (
        can_take(*tensors)
        and x.ndim == 4
        and weight.shape[1:] == (x.shape[1], 3, 3)
        and (bias is None or bias.shape == weight.shape[:1])
        and min(weight.shape[:2]) >= 16
    )


def _pays(x: Tensor, weight: Tensor, pad: int) -> bool:
    """Say whether the saving outweighs the transforms, by limits measured on a Zen 3 core."""
    sides, pairs = [max(0, side + 2 * pad - 2) for side in x.shape[2:]], weight.shape[:2].numel()
    pixels, tiles = len(x) * prod(sides), len(x) * prod(ceil(side / 4) for side in sides)
    well_filled = tiles >= 32 and pixels >= 11 * tiles
    return FAST_HERE and well_filled and pairs * pixels >= 2e6 and pairs <= 256**2


class _Winograd(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor | None, pad: int) -> Tensor:
        ctx.save_for_backward(x, weight)
        ctx.pad = pad
        return _convolved(x, pad, weight.detach().numpy().transpose(2, 3, 1, 0), bias)[0]

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        (x, weight), pad = ctx.saved_tensors, ctx.pad
        if torch.is_grad_enabled():  # the gradient is itself to be differentiated
            of_x = conv2d_input(x.shape, weight, gradient, padding=pad)
            of_weight = conv2d_weight(x, weight.shape, gradient, padding=pad)
        else:
            # The way back is a convolution too, with the kernels turned around.
            turned = weight.detach().numpy().transpose(2, 3, 0, 1)[::-1, ::-1]
            of_x, found = _convolved(gradient, 2 - pad, turned, None, images(x))
            of_weight = torch.from_numpy(found[::-1, ::-1].copy()).permute(2, 3, 0, 1)
        return of_x, of_weight, gradient.sum((0, 2, 3)) if ctx.needs_input_grad[2] else None, None


def _convolved(
    x: Tensor, pad: int, kernels: np.ndarray, bias: Tensor | None, partner: np.ndarray | None = None
) -> tuple[Tensor, np.ndarray]:
    from ddutils.training.kernels.winograd import convolve

    (n, _, height, width), after = x.shape, kernels.shape[3]
    shape = n, after, height + 2 * pad - 2, width + 2 * pad - 2
    y = torch.empty(shape, dtype=x.dtype, memory_format=torch.channels_last)
    offset = np.zeros(after, np.float32) if bias is None else bias.detach().numpy().copy()
    return y, convolve(images(x), pad, kernels, offset, images(y), partner)

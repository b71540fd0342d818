"""``torch.conv2d``, by the kernels of ``winograd.py`` where they apply and are faster."""

from math import ceil, prod
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F
from torch.nn.grad import conv2d_input, conv2d_weight

FAST_HERE = torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
_PADS = {"valid": 0, (0, 0): 0, 0: 0, "same": 1, (1, 1): 1, 1: 1}
_BLOCK = 32  # tiles worked on together, which then stay in the cache; a multiple of 4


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
        all(tensor.is_cpu and tensor.dtype == torch.float32 for tensor in tensors)
        and x.ndim == 4
        and weight.shape[1:] == (x.shape[1], 3, 3)
        and (bias is None or bias.shape == weight.shape[:1])
        and min(weight.shape[:2]) >= 16
        and not torch.is_autocast_enabled("cpu")
        and not torch._C._are_functorch_transforms_active()
    )


def _pays(x: Tensor, weight: Tensor, pad: int) -> bool:
    """Say whether the saving outweighs the transforms, by limits measured on a Zen 3 core."""
    sides, pairs = [max(0, side + 2 * pad - 2) for side in x.shape[2:]], weight.shape[:2].numel()
    pixels, tiles = len(x) * prod(sides), len(x) * prod(ceil(side / 4) for side in sides)
    well_filled = tiles >= _BLOCK and pixels >= 11 * tiles
    return FAST_HERE and well_filled and pairs * pixels >= 2e6 and pairs <= 256**2


class _Winograd(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor | None, pad: int) -> Tensor:
        ctx.save_for_backward(x, weight)
        ctx.pad = pad
        return _convolved(x, weight, bias, pad)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        (x, weight), pad, needs = ctx.saved_tensors, ctx.pad, ctx.needs_input_grad
        if torch.is_grad_enabled():  # the gradient is itself to be differentiated
            of_x = conv2d_input(x.shape, weight, gradient, padding=pad)
            of_weight = conv2d_weight(x, weight.shape, gradient, padding=pad)
        else:
            gradient = gradient.contiguous(memory_format=torch.channels_last)
            of_weight = _weight_gradient(x, pad, gradient) if needs[1] else None
            turned = weight.transpose(0, 1).flip(2, 3)
            of_x = _convolved(gradient, turned, None, 2 - pad) if needs[0] else None
        return of_x, of_weight, gradient.sum((0, 2, 3)) if needs[2] else None, None


def _convolved(x: Tensor, weight: Tensor, bias: Tensor | None, pad: int) -> Tensor:
    from ddutils.training import winograd  # Numba takes most of a second to start

    (n, before, height, width), after = x.shape, len(weight)
    shape = n, after, height + 2 * pad - 2, width + 2 * pad - 2
    y = torch.empty(shape, dtype=x.dtype, memory_format=torch.channels_last)
    kernels = F.pad(weight.permute(2, 3, 1, 0), (0, _whole(after) - after)).reshape(9, -1)
    points = (torch.from_numpy(winograd.FROM_KERNEL) @ kernels).view(36, before, -1).numpy()
    offset = (x.new_zeros(after) if bias is None else bias).detach().contiguous().numpy()
    winograd.convolve(_images(x), pad, _images(y), points, offset, _room(x, y))
    return y


def _weight_gradient(x: Tensor, pad: int, gradient: Tensor) -> Tensor:
    from ddutils.training import winograd

    before, after = x.shape[1], gradient.shape[1]
    points = x.new_empty(36, ceil(before / 4) * 4, _whole(after))
    winograd.correlate(_images(x), pad, _images(gradient), points.numpy(), _room(x, gradient))
    kernels = torch.from_numpy(winograd.FROM_KERNEL).T @ points.view(36, -1)
    return kernels.view(3, 3, *points.shape[1:]).permute(3, 2, 0, 1)[:after, :before]


def _images(x: Tensor) -> np.ndarray:
    return x.detach().permute(0, 2, 3, 1).contiguous().numpy()


def _whole(channels: int) -> int:
    """Round up to whole pairs of vectors, on any processor."""
    return ceil(channels / 32) * 32


def _room(x: Tensor, y: Tensor) -> tuple[np.ndarray, ...]:
    """Make room to work in. What is computed from its unset margins is never read."""
    shapes = (36, _BLOCK + 1, _whole(x.shape[1])), (36, _BLOCK + 1, _whole(y.shape[1])), (36, 1, 16)
    return tuple(x.new_empty(shape).numpy() for shape in shapes)

"""Numba kernels for the CPU. Import one only when it is needed: Numba takes a second to start."""

import numpy as np
import torch
from torch import Tensor


def can_take(*tensors: Tensor) -> bool:
    """Say whether these are float32 on the CPU, outside autocast, vmap and forward-mode AD."""
    return (
        all(tensor.is_cpu and tensor.dtype == torch.float32 for tensor in tensors)
        and not torch.is_autocast_enabled("cpu")
        and not torch._C._are_functorch_transforms_active()
        and torch.autograd.forward_ad._current_level < 0
    )


def images(x: Tensor) -> np.ndarray:
    """Give (n, height, width, channels), which shares the memory of a channels-last tensor."""
    return np.ascontiguousarray(x.detach().numpy().transpose(0, 2, 3, 1))

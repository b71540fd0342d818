"""The PyTorch calls of a model that the training loop answers itself."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F
from torch.overrides import TorchFunctionMode

from ddutils.training.convolution import conv2d
from ddutils.training.pooling import max_pool2d

_DROPOUTS = {F.dropout: 0, F.dropout1d: 1, F.dropout2d: 2, F.dropout3d: 3}  # axes dropped as one
_DRAWS = {torch.rand, torch.randn, torch.randint, torch.randperm}
_LIKE: dict[Any, Any] = {torch.rand_like: torch.rand, torch.randn_like: torch.randn}
_FASTER: dict[Any, Any] = {torch.conv2d: conv2d, F.max_pool2d: max_pool2d}
_ANSWERED = {*_DROPOUTS, *_DRAWS, *_LIKE, *_FASTER}


def _may_be_repeated() -> bool:
    """Say whether the way back, which PyTorch answers alone, may make this call again."""
    if not torch._C._is_fwd_grad_enabled():  # inside an autograd.Function
        return True
    try:
        with torch.autograd.graph.disable_saved_tensors_hooks(""):
            return False
    except RuntimeError:  # inside torch.utils.checkpoint
        return True


class _PerRun(torch.autograd.Function):
    """Under ``vmap``, make one draw for each run. ``marker`` is any tensor that is batched."""

    @staticmethod
    def forward(marker: Tensor, draw: Callable[[int], Tensor]) -> Tensor:
        return draw(0)

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Any) -> None:
        """Keep nothing: a draw has no gradient."""

    @staticmethod
    def vmap(info: Any, in_dims: Any, marker: Tensor, draw: Any) -> tuple[Tensor, int]:
        return torch.stack([draw(run) for run in range(info.batch_size)]), 0


class OwnCalls(TorchFunctionMode):
    """Serve dropout and the ``torch.rand`` family from a generator per run, and two layers faster.

    It also makes up for what a model's author could not count on. ``Tensor.view`` may copy, since
    batching and channels-last change strides; and a constant on the CPU, such as class weights,
    follows the data to the GPU.
    """

    def __init__(self, seeds: Sequence[int], marker: Tensor) -> None:
        super().__init__()
        self.seeds, self.marker = seeds, marker
        self.generators: dict[tuple[int, str], torch.Generator] = {}

    def _draw(self, func: Any, *args: Any, **kwargs: Any) -> Tensor:
        device = torch.device(kwargs.get("device") or "cpu")

        def draw(run: int) -> Tensor:
            if (key := (run, device.type)) not in self.generators:
                self.generators[key] = torch.Generator(device).manual_seed(self.seeds[run])
            return func(*args, **kwargs | {"generator": self.generators[key]})

        return _PerRun.apply(self.marker, draw)

    def _dropout(
        self, axes: int, input: Tensor, p: float, training: bool, inplace: bool = False
    ) -> Tensor:
        if not training or p == 0:
            return input
        shape = (*input.shape[: input.ndim - axes], *[1] * axes)
        kept = self._draw(torch.rand, shape, device=input.device) >= p
        mask = kept.to(input.dtype) * (1 / (1 - p) if p < 1 else 0)
        return input.mul_(mask) if inplace else input * mask

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if func in _ANSWERED and _may_be_repeated():
            pass  # PyTorch must answer both times
        # Given one axis too few, PyTorch's channel dropouts follow rules of their own.
        elif func in _DROPOUTS and (func is F.dropout or args[0].ndim == _DROPOUTS[func] + 2):
            return self._dropout(_DROPOUTS[func], *args, **kwargs)
        elif func in _DRAWS:
            if kwargs.get("generator") is None:
                return self._draw(func, *args, **kwargs)
        elif func in _LIKE and args and not kwargs:
            return self._draw(
                _LIKE[func], args[0].shape, dtype=args[0].dtype, device=args[0].device
            )
        elif func is Tensor.view and not kwargs and not isinstance(args[-1], torch.dtype):
            func = Tensor.reshape
        elif func in _FASTER:
            func = _FASTER[func]
        try:
            return func(*args, **kwargs)
        except RuntimeError as error:
            # Some arguments, such as the lengths of sequences, belong on the CPU: so only now.
            writes_to_cpu = re.search(r"[^_]_$|setitem", func.__name__) and args[0].is_cpu
            if not re.search("(same|expected) device|be the same", str(error)) or writes_to_cpu:
                raise
        return func(*self._moved(args), **{k: self._moved(v) for k, v in kwargs.items()})

    def _moved(self, value: Any) -> Any:
        if type(value) in (list, tuple):
            return type(value)(map(self._moved, value))
        return value.to(self.marker.device) if isinstance(value, Tensor) else value

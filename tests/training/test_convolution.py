import os
import subprocess
import sys

import numpy as np
import pytest
import torch

from ddutils.training import convolution
from ddutils.training.convolution import conv2d
from ddutils.training.kernels import vectors


@pytest.fixture
def calls(monkeypatch):
    """Use the kernels wherever they apply, and give a list that grows with each use."""
    seen, apply = [], convolution._Winograd.apply
    monkeypatch.setattr(convolution, "_pays", lambda *_: True)
    monkeypatch.setattr(convolution._Winograd, "apply", lambda *a: seen.append(a) or apply(*a))
    return seen


def drawn(*shapes):
    torch.manual_seed(0)
    return [torch.randn(*shape, requires_grad=True) for shape in shapes]


def doubled(tensors):
    return [tensor.detach().double().requires_grad_(tensor.requires_grad) for tensor in tensors]


def assert_close(ours, exact):
    for one, other in zip(ours, exact, strict=True):
        assert one.shape == other.shape
        assert (one - other).abs().max() < 1e-5 * other.abs().max()


@pytest.mark.parametrize("seed", range(40))
def test_any_shape_gives_what_pytorch_gives_in_float64(seed, calls):
    rng = np.random.default_rng(seed)
    (before, after), n = rng.integers(16, 70, 2).tolist(), int(rng.integers(1, 9))
    padding = [0, 1, (1, 1), "same", "valid"][seed % 5]
    sides = rng.integers(3 if padding in (0, "valid") else 1, 19, 2).tolist()
    x, weight, bias = drawn((n, before, *sides), (after, before, 3, 3), (after,))
    if seed % 2:
        x = x.to(memory_format=torch.channels_last)
    tensors = [x, weight, bias] if seed % 3 else [x, weight]

    ours = conv2d(*tensors, padding=padding).relu_()
    exact = torch.conv2d(*(wide := doubled(tensors)), padding=padding) * (ours > 0)

    assert calls
    gradient = torch.randn(ours.shape)
    assert_close([ours], [torch.conv2d(*wide, padding=padding).relu()])
    assert_close(
        torch.autograd.grad(ours, tensors, gradient), torch.autograd.grad(exact, wide, gradient)
    )


def test_it_rounds_about_as_well_as_a_direct_sum(calls):
    tensors = drawn((4, 64, 16, 16), (64, 64, 3, 3))
    exact = torch.conv2d(*doubled(tensors))
    ours, direct = ((f(*tensors) - exact).norm() / exact.norm() for f in (conv2d, torch.conv2d))
    assert calls
    assert ours < min(5 * direct, 1e-6)


def test_a_gradient_can_be_differentiated(calls):
    def of_penalty(convolve, x, weight):
        (slope,) = torch.autograd.grad(convolve(x, weight).square().sum(), x, create_graph=True)
        return torch.autograd.grad(slope.square().sum(), (x, weight))

    tensors = drawn((2, 16, 7, 7), (16, 16, 3, 3))
    assert_close(of_penalty(conv2d, *tensors), of_penalty(torch.conv2d, *doubled(tensors)))
    assert calls


@pytest.mark.parametrize(
    ("x", "weight", "options"),
    [
        ((2, 16, 9, 9), (16, 16, 3, 3), {"stride": 2}),
        ((2, 16, 9, 9), (16, 16, 3, 3), {"stride": [1, 2]}),
        ((2, 16, 9, 9), (16, 16, 3, 3), {"dilation": 2}),
        ((2, 16, 9, 9), (16, 16, 3, 3), {"padding": 3}),
        ((2, 16, 9, 9), (16, 16, 3, 3), {"padding": [1, 0]}),
        ((2, 32, 9, 9), (32, 16, 3, 3), {"groups": 2}),
        ((2, 16, 9, 9), (16, 16, 3, 5), {}),
        ((2, 15, 9, 9), (16, 15, 3, 3), {}),
        ((2, 16, 9, 9), (15, 16, 3, 3), {}),
        ((16, 16, 9), (16, 16, 3, 3), {}),
    ],
)
def test_other_convolutions_are_left_to_pytorch(x, weight, options, calls):
    tensors = drawn(x, weight)
    assert torch.equal(conv2d(*tensors, **options), torch.conv2d(*tensors, **options))
    assert not calls


def test_other_precisions_and_batches_of_runs_are_left_to_pytorch(calls):
    x, weight = drawn((2, 16, 9, 9), (16, 16, 3, 3))
    assert conv2d(*doubled([x, weight])).dtype == torch.float64
    with torch.autocast("cpu", torch.bfloat16):
        assert conv2d(x, weight).dtype == torch.bfloat16
    assert_close(torch.vmap(conv2d)(x[None], weight[None]), [torch.conv2d(x, weight)])
    assert not calls


@pytest.mark.parametrize(
    "shapes",
    [
        [(8, 48, 32, 32), (32, 32, 3, 3)],
        [(8, 32, 32, 32), (32, 32, 3, 3), (31,)],
        [(999, 32, 2, 32), (32, 32, 3, 3)],
    ],
)
def test_a_mistake_gets_the_message_of_pytorch(shapes):
    with pytest.raises(RuntimeError, match=r"expected|Kernel size"):
        conv2d(*drawn(*shapes))


def test_the_kernels_are_right_at_the_other_vector_width(tmp_path):
    """The compiler splits a vector that is too wide, so any processor can try both."""
    script = f"""
import numba, pytest
from llvmlite import binding
real = binding.get_host_cpu_features
binding.get_host_cpu_features = lambda: {{"avx512f": {vectors.LANES == 8}}}
from ddutils.training.kernels import vectors
binding.get_host_cpu_features = real
assert vectors.LANES != {vectors.LANES}
raise SystemExit(pytest.main([{__file__!r}, "-q", "-k", "any_shape"]))
"""
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    subprocess.run([sys.executable, "-c", script], env=env, check=True)

from unittest.mock import Mock

import numpy as np
import pytest
import torch
from torch.autograd import forward_ad
from torch.nn import functional as F

from ddutils.training import pooling
from ddutils.training.calls import OwnCalls


@pytest.fixture
def kernel(monkeypatch):
    """Take the quicker ways at any size, and give a spy on the kernel."""
    monkeypatch.setattr(pooling, "_LEAST", 1)
    monkeypatch.setattr(pooling, "_pays", lambda _: True)
    monkeypatch.setattr(pooling._Maxima, "apply", spy := Mock(wraps=pooling._Maxima.apply))
    return spy


def pooled(x, *args, **kwargs):
    with OwnCalls([0], x):
        return F.max_pool2d(x, *args, **kwargs)


def drawn(*shape):
    torch.manual_seed(0)
    return torch.randn(shape).to(memory_format=torch.channels_last).requires_grad_()


def assert_same(ours, theirs):
    torch.testing.assert_close(ours, theirs, rtol=0, atol=0, equal_nan=True)


@pytest.mark.parametrize("seed", range(20))
def test_maxima_and_gradients_are_those_of_pytorch_with_ties_and_nan(seed, kernel):
    rng = np.random.default_rng(seed)
    shape = *rng.integers(1, [5, 70]), *2 * rng.integers(1, 6, 2)
    numbers = rng.choice([-np.inf, -1, 0, 0, 1, 1, 2, np.inf, np.nan], shape)
    x = torch.tensor(numbers).float().to(memory_format=torch.channels_last).requires_grad_()

    ours, theirs = pooled(x, [2, (2, 2)][seed % 2]).neg_(), F.max_pool2d(x, 2).neg()

    assert kernel.called
    gradient = drawn(*ours.shape).detach().contiguous()
    assert_same(ours, theirs)
    assert_same(*(torch.autograd.grad(y, x, gradient) for y in (ours, theirs)))


def test_a_gradient_can_be_differentiated(kernel):
    def of_penalty(pool):
        (slope,) = torch.autograd.grad(pool(x, 2).pow(3).sum(), x, create_graph=True)
        return torch.autograd.grad(slope.square().sum(), x)

    x = drawn(2, 5, 4, 6)
    assert_same(of_penalty(pooled), of_penalty(F.max_pool2d))
    assert kernel.called


def test_a_derivative_can_be_taken_forwards(kernel):
    x = drawn(2, 5, 4, 6).detach()
    with forward_ad.dual_level():
        dual = forward_ad.make_dual(x, x.cos())
        assert_same(*(forward_ad.unpack_dual(f(dual, 2)).tangent for f in (pooled, F.max_pool2d)))


@pytest.mark.parametrize("gradients", [True, False])
@pytest.mark.parametrize(
    ("x", "options"),
    [
        (drawn(2, 5, 6, 6), {"kernel_size": 3}),
        (drawn(2, 5, 6, 6), {"kernel_size": (2, 1)}),
        (drawn(2, 5, 6, 6), {"kernel_size": 2, "stride": 1}),
        (drawn(2, 5, 6, 6), {"kernel_size": 2, "padding": 1}),
        (drawn(2, 5, 6, 6), {"kernel_size": 2, "dilation": 2}),
        (drawn(2, 5, 6, 6), {"kernel_size": 2, "return_indices": True}),
        (drawn(2, 5, 6, 7), {"kernel_size": 2, "ceil_mode": True}),
        (drawn(2, 5, 7, 6), {"kernel_size": 2}),
        (drawn(2, 5, 6, 6)[0], {"kernel_size": 2}),
        (drawn(2, 5, 6, 6).contiguous(), {"kernel_size": 2}),
        (drawn(2, 5, 6, 6).bfloat16(), {"kernel_size": 2}),
    ],
)
def test_other_poolings_give_what_pytorch_gives(x, options, gradients, kernel):
    with torch.set_grad_enabled(gradients):
        assert_same(pooled(x, **options), F.max_pool2d(x, **options))
    assert not kernel.called

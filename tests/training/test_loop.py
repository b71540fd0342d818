import random
from dataclasses import replace
from functools import partial
from unittest.mock import Mock

import cloudpickle
import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional as F
from torch.utils.checkpoint import checkpoint

from ddutils.runs.run import Run
from ddutils.training import Probe, convolution
from ddutils.training.calls import OwnCalls
from ddutils.training.cohort import build
from ddutils.training.kernels import winograd
from ddutils.training.loop import advance
from ddutils.training.randomness import batches
from ddutils.training.workers import work

CPU = torch.device("cpu")
SETTINGS = {"updates": 30, "batch_size": 8, "learning_rate": 0.01, "eval_every": 5}


def fresh(seed=0, **settings):
    return Run("test", SETTINGS | settings, seed, "")


def plain_loop(task, run, dtype=torch.float32):
    """What anyone would write, on the same initial weights and batches."""
    s, model = run.settings, build(task, run.seed).to(dtype)
    optimizer = {
        "adam": lambda p: torch.optim.Adam(p, s["learning_rate"], eps=1e-7),
        "adadelta": lambda p: torch.optim.Adadelta(p, s["learning_rate"], rho=0.95, eps=1e-7),
        "sgd": lambda p: torch.optim.SGD(p, s["learning_rate"]),
    }[s.get("optimizer", "adam")](model.parameters())

    def evaluate():
        probe = task.probes[0]
        logits = model.eval()(probe.inputs.to(dtype))
        model.train()
        labels = probe.labels["val"]
        return F.cross_entropy(logits, labels).item(), (logits.argmax(1) != labels).float().mean()

    scores = [evaluate()]
    for t, rows in enumerate(batches(run.seed, 50, s["batch_size"], 0, s["updates"]), 1):
        loss = F.cross_entropy(model(task.inputs[rows].to(dtype)), task.labels[rows])
        for w in (p for p in model.parameters() if p.ndim > 1):
            loss = loss + s.get("l1", 0) * w.abs().sum() + s.get("l2", 0) / 2 * w.square().sum()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        if t % s["eval_every"] == 0:
            scores.append(evaluate())
    return np.array(scores).T, model


class Normalized(nn.Module):
    def __init__(self, dropout=0.0):
        super().__init__()
        self.conv, self.norm = nn.Conv2d(2, 4, 3, bias=False), nn.BatchNorm2d(4)
        self.channels, self.units = nn.Dropout2d(dropout), nn.Dropout(dropout)
        self.head, self.unused = nn.Linear(64, 3), nn.Linear(1, 1, bias=False)
        self.head.bias.requires_grad_(False)

    def forward(self, x):
        return self.head(self.units(self.channels(self.norm(self.conv(x)).tanh()).view(-1, 64)))


class Centred(nn.Linear):
    """It replaces its buffer instead of writing into it."""

    def __init__(self):
        super().__init__(72, 3)
        self.register_buffer("mean", torch.zeros(72))

    def forward(self, x):
        if self.training:
            self.mean = 0.5 * (self.mean + x.flatten(1).mean(0))
        return super().forward(x.flatten(1) - self.mean)


def wide():
    """Its middle layer is large enough for the Winograd kernels."""
    middle = nn.Conv2d(90, 90, 3, padding=1)
    first = nn.Conv2d(2, 90, 3, padding=2)
    return nn.Sequential(
        first, nn.Tanh(), middle, nn.Tanh(), nn.AvgPool2d(4), nn.Flatten(), nn.Linear(360, 3)
    )


def jitter(x):
    flip = torch.rand(len(x), 1, 1, 1, device=x.device) < 0.5
    return torch.where(flip, x.flip(3), x) + 0.1 * torch.randn_like(x)


def jitter_from_globals(x):
    noise = torch.empty_like(x).uniform_()
    return x * random.uniform(0.5, 1.5) + np.random.rand() + noise  # noqa: NPY002


@pytest.mark.parametrize("model", [None, Normalized])
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"optimizer": "adadelta", "learning_rate": 0.5},
        {"optimizer": "sgd", "learning_rate": 0.1},
        {"l1": 0.003, "l2": 0.05},
    ],
)
def test_curves_and_weights_equal_a_plain_loop(make_task, model, settings):
    task, run = make_task(model), fresh(3, keep_weights=True, **settings)
    (ours,) = advance([task], [run], CPU)
    (loss, error), trained = plain_loop(task, run)
    assert ours.steps.tolist() == list(range(0, 31, 5))
    assert np.ptp(loss) > 0.01
    np.testing.assert_allclose(ours.metrics["val_loss"], loss, atol=1e-5)
    np.testing.assert_allclose(ours.metrics["val_error"], error, atol=1e-6)
    assert list(ours.state) == list(trained.state_dict())
    for name, tensor in trained.state_dict().items():
        np.testing.assert_allclose(ours.state[name], tensor, atol=1e-4)


@pytest.mark.skipif(not convolution.FAST_HERE, reason="needs AVX2")
def test_fast_convolutions_equal_a_plain_loop_and_resume_to_the_bit(make_task, monkeypatch):
    task, run = make_task(wide), fresh(learning_rate=1e-3)
    (loss, _), _ = plain_loop(task, run)
    monkeypatch.setattr(winograd, "convolve", spy := Mock(wraps=winograd.convolve))
    (whole,) = advance([task], [run], CPU)
    assert spy.call_count > 2 * 30
    while run.status == "running":
        (run,) = advance([task], [run], CPU, seconds=0)
    assert np.ptp(loss) > 0.01
    np.testing.assert_allclose(whole.metrics["val_loss"], loss, atol=1e-5)
    np.testing.assert_array_equal(run.metrics["val_loss"], whole.metrics["val_loss"])


def test_updates_below_float32_spacing_add_up_as_in_float64(make_task):
    task = make_task()
    run = fresh(learning_rate=1e-9, updates=600, eval_every=600, keep_weights=True)
    (ours,) = advance([task], [run], CPU)
    start = build(task, 0)[0].weight.double()
    exact = plain_loop(task, run, torch.float64)[1][0].weight - start
    naive = plain_loop(task, run)[1][0].weight - start
    moved = torch.tensor(ours.state["0.weight"]) - start
    assert (naive - exact).norm() > 0.5 * exact.norm()
    assert (moved - exact).norm() < 0.05 * exact.norm()
    assert ours.status == "finished"


@pytest.mark.parametrize(("precision", "rate"), [("float32", 1e-12), ("bfloat16", 1e-7)])
def test_a_run_that_rounding_hides_is_marked(make_task, precision, rate):
    (run,) = advance([make_task()], [fresh(learning_rate=rate, precision=precision)], CPU)
    assert (run.status, run.precision) == ("stalled", precision)
    assert "rounding" in run.curve().notes[0]


@pytest.mark.parametrize("optimizer", ["adam", "adadelta"])
@pytest.mark.parametrize("shared_data", [True, False])
def test_a_batch_of_runs_equals_single_runs(make_task, optimizer, shared_data):
    tasks = [make_task(lambda: Normalized(0.3), seed, augment=jitter) for seed in range(3)]
    tasks = tasks[:1] * 3 if shared_data else tasks
    rates = np.array([0.003, 0.01, 0.02]) * (1 if optimizer == "adam" else 100)
    extra = {"optimizer": optimizer, "l1": 1e-4, "l2": 0.01}
    runs = [fresh(seed, learning_rate=rate, **extra) for seed, rate in enumerate(rates)]
    for task, run, batched in zip(tasks, runs, advance(tasks, runs, CPU), strict=True):
        (single,) = advance([task], [run], CPU)
        assert np.ptp(single.metrics["val_loss"]) > 0.005
        np.testing.assert_allclose(batched.metrics["val_loss"], single.metrics["val_loss"], 1e-4)


@pytest.mark.parametrize(("augment", "size"), [(jitter, 1), (jitter, 2), (jitter_from_globals, 1)])
def test_resuming_after_every_update_changes_no_bit(make_task, augment, size):
    tasks = [make_task(lambda: Normalized(0.3), augment=augment)] * size
    runs = [fresh(seed, updates=12) for seed in range(size)]
    whole, turns = advance(tasks, runs, CPU), 0
    while runs[0].status == "running":
        runs, turns = advance(tasks, runs, CPU, seconds=0), turns + 1
    assert turns == 13
    for resumed, unbroken in zip(runs, whole, strict=True):
        np.testing.assert_array_equal(resumed.metrics["val_loss"], unbroken.metrics["val_loss"])


def test_what_cannot_be_batched_is_refused(make_task):
    class Shuffled(nn.Linear):
        def __init__(self):
            super().__init__(72, 3)
            self.order = torch.randperm(72)  # no buffer, so a batch would share the first run's

        def forward(self, x):
            return super().forward(x.flatten(1)[:, self.order])

    for task in (make_task(Shuffled), make_task(Centred), make_task(augment=jitter_from_globals)):
        with pytest.raises(RuntimeError, match="cannot be batched"):
            advance([task] * 2, [fresh(0), fresh(1)], CPU)


class Redone(torch.autograd.Function):
    """It computes again on the way back, from the generator's state, as a reversible block does."""

    @staticmethod
    def forward(ctx, block, x):
        ctx.block, ctx.x, ctx.state = block, x.detach(), torch.get_rng_state()
        return block(x)

    @staticmethod
    def backward(ctx, gradient):
        with torch.enable_grad(), torch.random.fork_rng(devices=[]):
            torch.set_rng_state(ctx.state)
            return None, *torch.autograd.grad(ctx.block(ctx.x.requires_grad_()), ctx.x, gradient)


@pytest.mark.parametrize("twice", [partial(checkpoint, use_reentrant=False), Redone.apply])
def test_recomputed_activations_get_the_draws_of_the_first_pass(make_task, twice):
    seen = []

    def block(x):
        seen.append(x := F.dropout(x + torch.randn_like(x) + torch.rand(3), 0.5))
        return x.square()

    class Recomputing(nn.Linear):
        def forward(self, x):
            x = super().forward(x.flatten(1))
            return twice(block, x) if self.training else x

    task = make_task(lambda: Recomputing(72, 3))
    (once,) = advance([task], [fresh()], CPU)
    assert torch.equal(seen[-1], seen[-2])
    assert not torch.equal(seen[-1] == 0, seen[-3] == 0)
    assert_same_curves(advance([task], [fresh()], CPU), [once], 0)
    with pytest.raises(RuntimeError, match="cannot be batched"):
        advance([task] * 2, [fresh(0), fresh(1)], CPU)


def test_a_diverged_run_is_recorded_and_its_neighbour_is_unharmed(make_task):
    task = make_task(lambda: nn.Sequential(nn.Flatten(), nn.Linear(72, 9), nn.Linear(9, 3)))
    runs = [fresh(optimizer="sgd", learning_rate=rate) for rate in (1e20, 0.1)]
    bad, good = advance([task] * 2, runs, CPU)
    assert (bad.status, good.status) == ("diverged", "finished")
    assert bad.steps.tolist() == [0, 5]
    assert not np.isfinite(bad.curve().values[-1])
    np.testing.assert_allclose(good.metrics["val_loss"], plain_loop(task, runs[1])[0][0], 1e-5)


def test_evaluation_happens_where_asked_and_leaves_training_alone(make_task):
    task = make_task(lambda: Normalized(0.3))
    task = replace(task, probes=(*task.probes, Probe(task.inputs, {"train": task.labels}, every=3)))
    (sparse,) = advance([task], [fresh(eval_every=8, eval_at="1 13")], CPU)
    (dense,) = advance([task], [fresh(eval_every=1, eval_growth=0)], CPU)
    assert sparse.steps.tolist() == [0, 1, 8, 13, 16, 24, 30]
    assert sparse.curve("train_loss").steps.tolist() == [0, 13, 30]
    np.testing.assert_array_equal(sparse.curve().values, dense.curve().values[sparse.steps])


def test_batches_are_whole_shuffled_epochs_wherever_one_starts():
    rng = np.random.default_rng(0)
    for _ in range(30):
        n, size, cut = rng.integers(2, 40), rng.integers(1, 50), rng.integers(1, 60)
        rows = batches(5, n, size, 0, 80)
        np.testing.assert_array_equal(batches(5, n, size, cut, 80), rows[cut:])
        epochs = rows.ravel()[: rows.size // n * n].reshape(-1, n)
        assert (np.sort(epochs) == np.arange(n)).all()
        assert len(np.unique(epochs, axis=0)) > 1


def test_dropout_keeps_its_meaning():
    x = torch.ones(200, 50, 2, 2)
    with OwnCalls([0], x):
        units, channels, off = F.dropout(x, 0.2), F.dropout2d(x, 0.2), F.dropout(x, 0.2, False)
    assert units.unique().tolist() == channels.unique().tolist() == [0, 1.25]
    assert units.mean() == pytest.approx(1, abs=0.01)
    assert channels.mean() == pytest.approx(1, abs=0.02)
    assert (channels == channels[..., :1, :1]).all()
    assert torch.equal(off, x)


def test_a_constant_follows_the_data_to_its_device():
    x, constant = torch.ones(2, 3, device="meta"), torch.ones(3)
    with pytest.raises(RuntimeError, match="device"):
        constant * x
    with OwnCalls([0], x):
        assert (constant * x).device == torch.add(x, other=constant).device == x.device
        with pytest.raises(RuntimeError, match=r"broadcast|size"):
            x * torch.ones(4)


needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


def on_cuda(tasks, runs, seconds=np.inf):
    return work(cloudpickle.dumps(tasks), runs, "cuda", seconds)


def assert_same_curves(ours, theirs, atol):
    for one, other in zip(ours, theirs, strict=True):
        assert np.ptp(other.metrics["val_loss"]) > 20 * atol
        np.testing.assert_allclose(one.metrics["val_loss"], other.metrics["val_loss"], 0, atol)


@needs_cuda
@pytest.mark.parametrize("size", [1, 3])
@pytest.mark.parametrize(
    "settings",
    [
        {"l1": 0.003, "l2": 0.05},
        {"optimizer": "adadelta", "learning_rate": 0.5},
        {"optimizer": "sgd", "learning_rate": 0.1},
    ],
)
def test_cuda_agrees_with_the_cpu(make_task, size, settings):
    tasks = [make_task(Normalized, seed) for seed in range(size)]
    runs = [fresh(seed, **settings) for seed in range(size)]
    ours = on_cuda(tasks, runs)
    assert "cuda" in ours[0].hardware
    assert_same_curves(ours, advance(tasks, runs, CPU), 1e-4)


@needs_cuda
@pytest.mark.parametrize("size", [1, 3])
def test_cuda_draws_the_same_batched_or_resumed(make_task, size):
    tasks = [make_task(lambda: Normalized(0.3), augment=jitter)] * size
    runs = [fresh(seed) for seed in range(size)]
    stepwise = []
    for run in runs:
        while run.status == "running":
            (run,) = on_cuda(tasks[:1], [run], seconds=0)
        stepwise.append(run)
    assert_same_curves(on_cuda(tasks, runs), stepwise, 1e-5)


@needs_cuda
@pytest.mark.parametrize(
    ("change", "size"),
    [
        ({"model": Centred}, 1),
        ({"augment": lambda x: x * random.uniform(0.5, 1.5)}, 1),
        ({"augment": lambda x: x.flip(3) if torch.rand(()) < 0.5 else x}, 1),
        ({"augment": lambda x: x / 2 if x.mean() > 0 else x}, 1),
        ({"augment": lambda x: x[x.flatten(1).mean(1).argsort().tolist()]}, 1),
        *(
            (change, size)
            for size in (1, 2)
            for change in (
                {"augment": lambda x: x + 0.1 * torch.randn(x.shape)},
                {"augment": lambda x: x * torch.rand(())},
                {"augment": lambda x: torch.tensor([1.0, 3.0]).view(2, 1, 1) * x},
                {"loss": nn.CrossEntropyLoss(weight=torch.tensor([1.0, 2.0, 5.0]))},
            )
        ),
    ],
)
def test_code_written_for_a_cpu_gives_the_same_on_cuda(make_task, change, size):
    tasks, runs = [replace(make_task(), **change)] * size, [fresh(seed) for seed in range(size)]
    assert_same_curves(on_cuda(tasks, runs), advance(tasks, runs, CPU), 1e-4)

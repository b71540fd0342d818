"""One or more runs of the same network, held and trained as one batched model."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from copy import deepcopy
from functools import partial

import torch
from torch import Tensor, nn
from torch.func import functional_call, vmap

from ddutils.runs.run import Arrays, Run
from ddutils.training.calls import OwnCalls
from ddutils.training.hardware import has_bfloat16
from ddutils.training.randomness import seeded, update_seed
from ddutils.training.recipe import Recipe, unit_step
from ddutils.training.task import Task


class Cohort:
    """The weights and optimizer state of runs that differ only in seed, data and learning rate.

    Every tensor has a row per run. The weights are ``start + rate * travel``, and the optimizer
    moves ``travel`` at rate 1. So each run has a rate of its own, and updates far below the
    weights' float32 spacing add up instead of being rounded away one by one.
    """

    def __init__(self, tasks: Sequence[Task], runs: Sequence[Run], device: torch.device) -> None:
        self.task, self.recipe, self.device = tasks[0], Recipe.of(runs[0].settings), device
        self.precision = self.recipe.precision
        if self.precision == "auto":
            fast = self.task.tolerates_bfloat16 and has_bfloat16(device)
            self.precision = "bfloat16" if fast else "float32"
        self.seeds = [run.seed for run in runs]
        rates = [[Recipe.of(run.settings).learning_rate] for run in runs]
        self.rates = torch.tensor(rates, dtype=torch.float32, device=device)
        models = [build(task, run.seed).to(device) for task, run in zip(tasks, runs, strict=True)]
        self.model = models[0]
        self.shapes = {k: p.shape for k, p in self.model.named_parameters() if p.requires_grad}
        self.channels_last = len(runs) == 1 and any(len(s) == 4 for s in self.shapes.values())

        size = sum(shape.numel() for shape in self.shapes.values())
        self.start, self.weights, self.gradient, self.travel = (
            torch.zeros(len(runs), size, device=device) for _ in range(4)
        )
        self.moments = torch.zeros(2, len(runs), size, device=device)
        self.gradients = list(self._views(self.gradient).values())
        named = [dict(m.named_parameters()) | dict(m.named_buffers()) for m in models]
        stacked = {k: torch.stack([each[k].detach() for each in named]) for k in named[0]}
        for name, view in self._views(self.start).items():
            view.copy_(stacked.pop(name))
        self.buffers = stacked  # and the parameters that are frozen
        self.weights.copy_(self.start)

        views = self._views(self.weights)
        if len(runs) == 1:  # the model itself reads the rows, with no batching in between
            for name, rows in (views | self.buffers).items():
                named[0][name].data = rows[0]
            self.parameters = {name: named[0][name] for name in views}
        else:
            self.parameters = {name: rows.requires_grad_() for name, rows in views.items()}
        self.uses_global_generators = self._rehearse(models)
        self.model.train()
        if runs[0].state:
            self._restore([run.state for run in runs])

    def _views(self, flat: Tensor) -> dict[str, Tensor]:
        """Cut (runs, size) into named (runs, *shape), with convolution kernels channels-last."""
        parts = flat.split([shape.numel() for shape in self.shapes.values()], dim=1)
        return {
            name: (
                part.view(len(flat), shape[0], *shape[2:], shape[1]).movedim(-1, 2)
                if len(shape) == 4
                else part.view(len(flat), *shape)
            ).detach()
            for (name, shape), part in zip(self.shapes.items(), parts, strict=True)
        }

    def _rehearse(self, models: Sequence[nn.Module]) -> bool:
        """Say whether the model draws from a global generator; refuse a batch that would differ."""
        task, trial = self.task, deepcopy(self.model).train()
        inputs, labels = (
            part[: self.recipe.batch_size].to(self.device) for part in (task.inputs, task.labels)
        )
        buffers = list(trial.buffers())
        with seeded(0, self.device) as drawn:
            with OwnCalls([0], inputs):
                self._loss(partial(self._forward, trial), inputs.clone(), labels.clone())
            if len(models) == 1:
                return drawn()
            replaces_buffers = list(map(id, buffers)) != list(map(id, trial.buffers()))
            if drawn() or replaces_buffers:
                raise RuntimeError("This model's random draws or buffers cannot be batched.")
            self.uses_global_generators = False
            together = self.outputs(inputs.repeat(len(models), *[1] * inputs.ndim), 0)
            for model, seed, batched in zip(models, self.seeds, together, strict=True):
                with torch.no_grad(), OwnCalls([update_seed(seed, 0)], inputs):
                    alone = self._forward(model.eval(), inputs.clone())
                if (alone - batched).abs().max() > 0.02 * alone.abs().max():
                    raise RuntimeError("This model keeps state that cannot be batched.")
        return False

    def _loss(self, forward: Callable[[Tensor], Tensor], x: Tensor, y: Tensor) -> Tensor:
        return self.task.loss(forward(self.task.augment(x) if self.task.augment else x), y)

    def _forward(self, model: Callable[[Tensor], Tensor], x: Tensor) -> Tensor:
        if self.channels_last and x.ndim == 4:
            x = x.contiguous(memory_format=torch.channels_last)
        exact = self.precision == "float32"
        with nullcontext() if exact else torch.autocast(self.device.type, torch.bfloat16):
            return model(x).float()

    def _map(self, each: Callable[..., Tensor], update: int, *rows: Tensor) -> Tensor:
        """Call ``each(forward, *row)`` for every run, where ``forward`` is that run's model."""
        seeds = [update_seed(seed, update) for seed in self.seeds]

        def one(state: dict[str, Tensor] | None, *row: Tensor) -> Tensor:
            model = self.model if state is None else partial(functional_call, self.model, state)
            with OwnCalls(seeds, row[0]):
                return each(partial(self._forward, model), *row)

        if len(seeds) > 1:
            return vmap(one)(self.parameters | self.buffers, *rows)
        with seeded(seeds[0], self.device) if self.uses_global_generators else nullcontext():
            return one(None, *(row[0] for row in rows))[None]

    def outputs(self, inputs: Tensor, update: int) -> Tensor:
        """Evaluate each run's model on its row of ``inputs``, in pieces that fit the cache."""
        budget = 200_000 if self.device.type == "cpu" else 400_000
        piece = max(self.recipe.batch_size, budget // inputs[0, 0].numel())
        self.model.eval()
        with torch.no_grad():
            parts = [
                self._map(lambda forward, x: forward(x), update, part.clone())
                for part in inputs.split(piece, dim=1)
            ]
        self.model.train()
        return torch.cat(parts, dim=1)

    def update(self, inputs: Tensor, labels: Tensor, done: int) -> None:
        """Make update number ``done + 1`` of each run, on its row of ``inputs`` and ``labels``."""
        recipe = self.recipe
        total = self._map(self._loss, done, inputs, labels).sum()
        weights = list(self.parameters.values())
        found = torch.autograd.grad(total, weights, materialize_grads=True)
        with torch.no_grad():
            for shape, weight, kept, new in zip(
                self.shapes.values(), weights, self.gradients, found, strict=True
            ):
                kept.copy_(new)
                if len(shape) > 1 and recipe.l2:  # biases and normalization scales go free
                    kept.add_(weight, alpha=recipe.l2)
                if len(shape) > 1 and recipe.l1:
                    kept.add_(weight.sign(), alpha=recipe.l1)
            unit_step(recipe.optimizer, self.travel, self.gradient, self.moments, done)
            torch.addcmul(self.start, self.rates, self.travel, out=self.weights)

    def stalled(self, row: int) -> bool:
        """Say whether rounding hides most of the way that a run's weights have come."""
        dtype = getattr(torch, self.precision)
        meant = self.rates[row] * self.travel[row]
        seen = self.weights[row].to(dtype).float() - self.start[row].to(dtype).float()
        return bool((seen - meant).norm() > 0.5 * meant.norm())

    def checkpoint(self, row: int) -> Arrays:
        """Give all that one run needs to go on."""
        state = {"start": self.start[row], "travel": self.travel[row]}
        state["moments"] = self.moments[:, row]
        state |= {f"buffer/{name}": rows[row] for name, rows in self._buffers().items()}
        return {name: tensor.cpu().numpy() for name, tensor in state.items()}

    def state_dict(self, row: int) -> Arrays:
        """Give one run's weights, named as ``Module.load_state_dict`` expects."""
        rows = self._views(self.weights) | self._buffers()
        held = dict(self.model.named_parameters()) | dict(self.model.named_buffers())
        first_name = {id(tensor): name for name, tensor in held.items()}  # weights may be tied
        return {
            name: rows[first_name[id(tensor)]][row].contiguous().cpu().numpy()
            for name, tensor in self.model.state_dict(keep_vars=True).items()
        }

    def _buffers(self) -> dict[str, Tensor]:
        if len(self.seeds) > 1:
            return self.buffers
        # A model may have replaced a buffer instead of writing into it.
        return self.buffers | {k: b.detach()[None] for k, b in self.model.named_buffers()}

    def _restore(self, states: Sequence[Arrays]) -> None:
        for row, arrays in enumerate(states):
            state = {name: torch.tensor(array) for name, array in arrays.items()}
            self.start[row], self.travel[row] = state["start"], state["travel"]
            self.moments[:, row] = state["moments"]
            for name, rows in self.buffers.items():
                rows[row] = state[f"buffer/{name}"]
        torch.addcmul(self.start, self.rates, self.travel, out=self.weights)


def build(task: Task, seed: int) -> nn.Module:
    """Give the untrained model of a seed. It is drawn on the CPU, and so is the same on a GPU."""
    with seeded(update_seed(seed, -1), torch.device("cpu")):
        model = task.model()
        if any(nn.parameter.is_lazy(p) for p in model.parameters()):
            model.eval()(task.inputs[:2].clone())
    return model.float().train()

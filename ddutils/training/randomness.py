"""Random draws that follow from a run's seed and update alone.

Nothing random is carried from one update to the next. So a run is the same whether it is trained
in one go or resumed, alone or in a batch with others.
"""

import random
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

_GLOBALS = threading.RLock()  # a cluster's worker may train in several threads


def batches(seed: int, n: int, size: int, start: int, stop: int) -> NDArray[np.int64]:
    """Give the rows that updates ``start`` to ``stop - 1`` train on, one batch a line.

    Shuffled epochs follow each other without a break, so that every batch has the same size.
    """
    size = min(size, n)
    first, last = start * size // n, (stop * size - 1) // n
    epochs = [np.random.default_rng([seed, 0, k]).permutation(n) for k in range(first, last + 1)]
    return np.concatenate(epochs)[start * size - first * n :][: (stop - start) * size].reshape(
        -1, size
    )


def update_seed(seed: int, update: int) -> int:
    """Give the seed of the draws in one update; update -1 draws the initial weights."""
    return (seed * 2_654_435_761 + (update + 1) * 40_503) % 2**32


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[Callable[[], bool]]:
    """Seed the global generators for a while. The callable says whether any was drawn from."""
    gpu = None if device.type == "cpu" else torch.get_device_module(device)

    def states() -> tuple[Any, ...]:
        torches = [torch.get_rng_state(), *([gpu.get_rng_state()] if gpu else [])]
        return random.getstate(), np.random.get_state(), torches  # noqa: NPY002

    with _GLOBALS:
        python, numpy, torches = states()
        random.seed(seed)
        np.random.seed(seed)  # noqa: NPY002
        torch.default_generator.manual_seed(seed)
        if gpu:
            gpu.manual_seed(seed)
        fresh = states()

        def drawn() -> bool:
            now = states()
            same = now[0] == fresh[0] and all(map(np.array_equal, now[1], fresh[1]))
            return not (same and all(map(torch.equal, now[2], fresh[2])))

        try:
            yield drawn
        finally:
            random.setstate(python)
            np.random.set_state(numpy)  # noqa: NPY002
            torch.set_rng_state(torches[0])
            if gpu:
                gpu.set_rng_state(torches[1])

"""Whole sweeps, each in a fresh process with its start-up, against plain PyTorch and skorch."""

import os
import subprocess
import sys
from collections.abc import Iterator
from statistics import median

import loky
import torch

from benchmarks import Row, best_time

ROUNDS = 3  # ours and plain PyTorch take turns, since a shared machine's speed drifts
# Multiply-adds in one sample's forward pass; samples trained on and validated in an epoch.
WORK = {
    "cifar": (9 * (1024 * (3 * 32 + 32 * 32) + 256 * (35 * 64 + 64 * 64)), 288, 300),
    "perceptron": (380 * 512 + 512 * 1024 + 1024, 3200, 1000),
}
# The fastest float32 arithmetic that PyTorch reaches: one large, well-shaped convolution.
PEAK = """
import time, torch
torch.set_num_threads(1)
torch.backends.cudnn.allow_tf32 = False
device, n = ("cuda", 2048) if torch.cuda.is_available() else ("cpu", 8)
x, w = (torch.randn(*shape, device=device).to(memory_format=torch.channels_last)
        for shape in ((n, 128, 34, 34), (128, 128, 3, 3)))
times, end = [], time.perf_counter() + 4
while (start := time.perf_counter()) < end:
    torch.conv2d(x, w)[0, 0, 0, 0].item()
    times.append(time.perf_counter() - start)
print(2 * n * 32 * 32 * w.numel() / sorted(times)[len(times) // 2])
"""


def peak_flops() -> float:
    count = 1 if torch.cuda.is_available() else loky.cpu_count(only_physical_cores=True)
    command, env = [sys.executable, "-c", PEAK], os.environ | {"MALLOC_TOP_PAD_": str(2**28)}
    started = [subprocess.Popen(command, stdout=subprocess.PIPE, env=env) for _ in range(count)]
    return sum(float(process.communicate()[0]) for process in started)


def timed(peer: str, task: str, runs: int, epochs: int) -> float:
    command = [sys.executable, "-m", "benchmarks.baselines", peer, task, str(runs), str(epochs)]
    env = {name: value for name, value in os.environ.items() if not name.endswith("_NUM_THREADS")}
    return best_time(lambda: subprocess.run(command, check=True, env=env), repeats=1)


def run() -> Iterator[Row]:
    peak = peak_flops()
    scale = 8 if torch.cuda.is_available() else 1
    for task, runs, epochs in (("cifar", 2, 10), ("cifar", 4, 100), ("perceptron", 4, 40)):
        sweep = task, runs * scale, epochs
        job = f"{task}, {runs * scale} runs of {epochs} epochs"
        forward, trained, validated = WORK[task]
        flops = 2 * forward * (3 * trained + validated) * runs * scale * epochs
        ours = ["float32", "default"] if task == "cifar" else ["float32"]
        rounds = [{who: timed(who, *sweep) for who in ("plain", *ours)} for _ in range(ROUNDS)]
        typical = {who: median(each[who] for each in rounds) for who in rounds[0]}
        for who in ours:
            remark = "rounds: " + ", ".join(f"{each['plain'] / each[who]:.2f}" for each in rounds)
            if who == "float32":
                remark += f"; {flops / typical[who] / peak:.0%} of {peak / 1e9:.0f} GFLOP/s"
            yield Row(f"{job}, {who}", typical[who], "plain PyTorch", typical["plain"], remark)
        if epochs > 10:
            peer = timed("skorch", *sweep)
            yield Row(f"{job}, float32", typical["float32"], "skorch", peer, "skorch timed once")

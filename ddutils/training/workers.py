"""The processes that train, on this machine or on a Dask cluster, behind one interface."""

import gc
import os
import pickle
import signal
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass

import loky
import psutil
import torch

from ddutils.runs.run import Run
from ddutils.training.hardware import pick_device
from ddutils.training.loop import advance

_ENVIRONMENT = {
    # One thread each: threads that share a busy core are slower by a factor of ten.
    **dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1"),
    # glibc would hand each activation back to the system, and fault it in again at the next update.
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
    "MALLOC_TRIM_THRESHOLD_": str(2**30),
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",  # ask for large pages, which are quicker to look up
}


@dataclass(frozen=True)
class Workers:
    """An executor, how many calls it can work on at this moment, and its kind of device."""

    executor: Executor
    count: Callable[[], int]
    device: str


def work(tasks: bytes, runs: list[Run], device: str | None, seconds: float) -> list[Run]:
    """Train for a while, in a worker. Everything comes and goes with the call: no disk is used."""
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)  # the moments of dead units would otherwise slow each update
    torch.backends.cudnn.allow_tf32 = False  # float32 means float32
    torch.backends.cudnn.deterministic = True
    return advance(pickle.loads(tasks), runs, pick_device(device), seconds)


@contextmanager
def local_workers(count: int | None, device: str | None, jobs: int) -> Iterator[Workers]:
    """Start a process for the GPU, or one for each core that this process may use.

    loky starts fresh interpreters and never imports the user's script into them, so it is safe
    after CUDA and threads have started, and needs no ``__main__`` guard.
    """
    kind = pick_device(device).type
    cores = loky.cpu_count(only_physical_cores=True)
    size = min(count or (cores if kind == "cpu" else 1), loky.cpu_count(), jobs)
    pool = loky.ProcessPoolExecutor(
        size, initializer=_follow, initargs=(os.getpid(),), env=_ENVIRONMENT
    )
    try:
        yield Workers(pool, lambda: size, kind)
        pool.shutdown()
    except loky.BrokenProcessPool as error:
        raise ChildProcessError(
            "A worker died, most often for lack of memory. Run again, with fewer workers, to go on."
        ) from error
    finally:
        pool.shutdown(kill_workers=True)


@contextmanager
def this_process(device: str | None) -> Iterator[Workers]:
    """Train in a thread, which spares the time and memory of loading PyTorch again."""
    cudnn, pool = torch.backends.cudnn, ThreadPoolExecutor(1)
    before = torch.get_num_threads(), cudnn.allow_tf32, cudnn.deterministic
    try:
        yield Workers(pool, lambda: 1, pick_device(device).type)
    finally:
        pool.shutdown(cancel_futures=True)
        threads, cudnn.allow_tf32, cudnn.deterministic = before
        torch.set_num_threads(threads)


@contextmanager
def cluster_workers(scheduler: str, device: str | None) -> Iterator[Workers]:
    """Connect to a Dask scheduler, which gives a lost worker's calls to another."""
    from distributed import Client

    with Client(scheduler, set_as_default=False) as client, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")  # the data has no other way there
        executor = client.get_executor(pure=False)
        kind = executor.submit(pick_device, device).result().type
        yield Workers(executor, lambda: max(1, sum(client.nthreads().values())), kind)


def _follow(parent_id: int) -> None:
    """Leave Ctrl-C to the parent, and end when it does, even if it is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.freeze()  # else each full collection, and the exit, would go through all of PyTorch

    def watch() -> None:
        try:
            parent = psutil.Process(parent_id)
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        finally:
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()

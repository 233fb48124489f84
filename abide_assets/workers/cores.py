"""This machine's pool of worker processes, which is kept between steps."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from typing import Any

import loky

from abide_assets.errors import StudyError, TrainingError
from abide_assets.import_path import guarded_import_path
from abide_assets.workers.gpus import VISIBLE, WORKERS_PER_GPU, close_gpu_pools, gpu_pools
from abide_assets.workers.processes import Lane, pool_options

# A small study never needs more workers, and each that has imported PyTorch holds 300 MB.
_MOST_WARMED = 8


def worker_count() -> int:
    """`ABIDE_WORKERS`, or the cores that affinity and a container's quota allow."""
    setting = os.environ.get("ABIDE_WORKERS")
    if not setting:
        return loky.cpu_count()
    if not setting.isdecimal() or int(setting) < 1:
        raise StudyError(f"ABIDE_WORKERS is {setting!r}; set it to a whole number from 1.")
    return int(setting)


def lane_pools(cores: Executor, gpus: list[Executor], workers: int, at_once: int) -> list[Executor]:
    """The pool of each lane."""
    if gpus:
        return (gpus * WORKERS_PER_GPU)[: min(workers, at_once)]
    # With one more lane than workers, a worker finds its next task waiting.
    return [cores] * (at_once if at_once < workers else workers + 1)


@contextmanager
def on_cores(
    function: Callable[[Any], Any], work: str, at_once: int | None, device: str
) -> Iterator[list[Lane]]:
    workers = worker_count()
    # loky starts a worker with `python -m`, and then gives it this process's import path.
    with guarded_import_path():
        cores = _cores(workers)
        try:
            found = [] if device == "cpu" else gpu_pools(device, cores)
            gpus = [pool for pool in found if pool]
            if found and not gpus:
                # Or each worker would try the failed cards again, and hold their memory.
                cores = _cores(workers, **{VISIBLE: ""})
            pools: list[Any] = lane_pools(cores, gpus, workers, at_once or workers)
            yield [partial(pool.submit, function) for pool in pools]
        except loky.BrokenProcessPool as error:
            close_gpu_pools()
            raise TrainingError(
                f"A worker was killed during {work}, most often for lack of memory. "
                "Finished work is kept; lower ABIDE_WORKERS and run again."
            ) from error
        except BaseException:
            close_gpu_pools()
            cores.shutdown(kill_workers=True)
            raise


def warm_up(modules: Sequence[str]) -> None:
    """Starts the workers, and has them import these modules. It does not wait."""
    workers = worker_count()
    with guarded_import_path():
        cores = _cores(workers)
        for _ in range(min(workers, _MOST_WARMED)):
            cores.submit(_import_all, modules)


def _import_all(modules: Sequence[str]) -> None:
    for name in modules:
        import_module(name)


def _cores(workers: int, **environment: str) -> Any:
    try:
        return loky.get_reusable_executor(workers, **pool_options(**environment))
    except OSError as error:
        raise TrainingError(
            f"Cannot start the workers: {error.strerror}. Make room in /dev/shm, and run again."
        ) from error

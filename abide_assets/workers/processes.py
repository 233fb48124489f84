"""How this machine's worker processes start, and how they end with the run."""

import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

import psutil

from abide_assets.workers.garbage import collect_seldom
from abide_assets.workers.hardware import ONE_THREAD

# Starts a task. There is one lane for each task that may be under way at once.
Lane = Callable[[Any], Future[Any]]

ENVIRONMENT = {
    **ONE_THREAD,
    # loky would take a worker that has imported PyTorch for a leaking one, and restart it.
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e15",
    # Fresh memory from the system costs a third of an autoencoder's time. So glibc keeps some of
    # what is freed, and PyTorch asks for large pages.
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
    "MALLOC_TRIM_THRESHOLD_": str(2**27),
    "THP_MEM_ALLOC_ENABLE": "1",
}
_IDLE_SECONDS = 300


def pool_options(**environment: str) -> dict[str, Any]:
    """The keywords for one of loky's executors."""
    return {
        "timeout": _IDLE_SECONDS,
        "env": ENVIRONMENT | environment,
        "initializer": _start_worker,
        "initargs": (os.getpid(),),
    }


def _start_worker(driver: int) -> None:
    _exit_with(driver)
    collect_seldom()


def _exit_with(driver: int) -> None:
    """Without this, a killed run's workers would go on fitting beside the next run.

    The driver names itself, as it may be dead by the time that a worker has started.
    """

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(driver)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()

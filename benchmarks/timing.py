"""What every benchmark shares: the cohort it is given and the rows it reports."""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np

Result = TypeVar("Result")


@dataclass(frozen=True)
class Cohort:
    """One entry per subject, in one parcellation."""

    files: list[Path]
    series: list[np.ndarray]
    connectivity: np.ndarray
    labels: np.ndarray
    sites: np.ndarray


@dataclass(frozen=True)
class Row:
    """One piece of work done by this package and by a peer, on the same input and cores."""

    work: str
    ours_seconds: float
    peer: str
    peer_seconds: float
    extrapolated: bool = False
    # In GiB, for work that ran in processes of its own.
    peak: float | None = None
    note: str = ""


def timed(work: Callable[[], Result]) -> tuple[float, Result]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """As Markdown, each row as soon as it is measured."""
    print(f"| {' | '.join(header)} |\n{'|---' * len(header)}|", flush=True)
    for cells in rows:
        print(f"| {' | '.join(cells)} |", flush=True)

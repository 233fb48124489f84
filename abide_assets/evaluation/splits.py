"""Who trains and who is held out. Splits hold positions in the table of subjects."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components


@dataclass(frozen=True)
class Split:
    name: str
    scheme: str
    repeat: int
    train: np.ndarray
    test: np.ndarray
    skipped: str | None = None
    # The test cohort that it holds out, if any.
    cohort: str | None = None


def link_units(groups: Sequence[object], same_person: Iterable[tuple[int, int]]) -> np.ndarray:
    """Number the subjects so that relatives, and the two of a pair, share a number.

    `groups` has one value per subject, such as a family, or None.
    """
    size = len(groups)
    first: dict[object, int] = {}
    pairs = [
        (row if group is None else first.setdefault(group, row), row)
        for row, group in enumerate(groups)
    ]
    pairs += same_person
    graph = coo_matrix((np.ones(len(pairs)), tuple(zip(*pairs, strict=True))), (size, size))
    return connected_components(graph, directed=False)[1].astype(np.int64)


def hold_out(
    name: str, scheme: str, repeat: int, held: np.ndarray, pool: np.ndarray, units: np.ndarray
) -> Split:
    """Train on the `pool`, less the `held` subjects and everyone who shares a unit with one."""
    train = np.flatnonzero(pool & ~np.isin(units, units[held]))
    return Split(name, scheme, repeat, train, np.flatnonzero(held))

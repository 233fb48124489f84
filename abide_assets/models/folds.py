"""Stratified folds that keep groups whole, for a study's splits and for searches inside one."""

import numpy as np

from abide_assets.models.numbering import codes


def stratified_folds(
    labels: np.ndarray,
    folds: int,
    seed: int,
    groups: np.ndarray | None = None,
    sites: np.ndarray | None = None,
) -> np.ndarray:
    """Each subject's fold, from 0, balanced over diagnosis and over site by diagnosis.

    Groups are placed largest first, each in the fold that holds the fewest of its strata.
    """
    size = len(labels)
    label = codes(labels)
    stratum = label if sites is None else codes(label * size + codes(sites))
    group = np.arange(size) if groups is None else codes(groups)
    members = np.split(np.argsort(group, kind="stable"), np.cumsum(np.bincount(group))[:-1])

    generator = np.random.default_rng(seed)
    shuffled = [members[index] for index in generator.permutation(len(members))]
    shuffled.sort(key=lambda rows: (-len(rows), label[rows[0]], stratum[rows[0]]))

    by_stratum = np.zeros((stratum.max() + 1, folds), dtype=int)
    by_label = np.zeros((label.max() + 1, folds), dtype=int)
    assigned = np.empty(size, dtype=int)
    for rows in shuffled:
        crowding = (by_label.sum(0), by_label[label[rows]].sum(0), by_stratum[stratum[rows]].sum(0))
        assigned[rows] = fold = np.lexsort(crowding)[0]
        for row in rows:
            by_stratum[stratum[row], fold] += 1
            by_label[label[row], fold] += 1
    return assigned


def quartiles(values: np.ndarray) -> np.ndarray:
    """Strata for a number: each value's quarter, from 0. Equal values share one."""
    return np.searchsorted(np.quantile(values, [0.25, 0.5, 0.75], method="lower"), values)

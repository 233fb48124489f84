"""Windows of one length, which show nothing of how long a scan is or of how many runs it has."""

from collections.abc import Sequence

import numpy as np

from abide_assets.features.connectivity import standardize

_ROUNDING = 1e-3


def runs_of(scan: np.ndarray) -> list[np.ndarray]:
    """The runs of a (volumes, regions) scan that were standardized one by one, and joined.

    Such a run ends where every region's sum is back at zero, with a variance of one.
    """
    sums = np.abs(np.cumsum(scan[:-1], axis=0, dtype=np.float64))
    runs, start = [], 0
    for end in (np.flatnonzero(sums.max(axis=1, initial=0) < _ROUNDING) + 1).tolist():
        variances = scan[start:end].var(axis=0, dtype=np.float64)
        if variances.any() and np.allclose(variances[variances > 0], 1, atol=_ROUNDING):
            runs.append(scan[start:end])
            start = end
    return [*runs, scan[start:]]


def longest_window(runs: Sequence[np.ndarray]) -> int:
    """A window stays inside one run, since a join would show."""
    return max(map(len, runs))


def window(runs: Sequence[np.ndarray], length: int, place: float = 0.0) -> np.ndarray:
    """The first window at `place` 0, and the last just below 1.

    It is standardized anew: the mean and the spread of a longer scan would give its length away.
    """
    counts = [max(len(run) - length + 1, 0) for run in runs]
    start = int(place * sum(counts))
    for run, count in zip(runs, counts, strict=True):
        if start < count:
            return standardize(run[start : start + length]).astype(np.float32)
        start -= count
    raise ValueError(f"No run has {length} volumes.")


def first_windows(scans: Sequence[np.ndarray]) -> np.ndarray:
    """(scans, volumes, regions): each scan cut to the length of the shortest."""
    runs = [runs_of(scan) for scan in scans]
    length = min(map(longest_window, runs))
    return np.stack([window(own, length) for own in runs])


def least_volumes(length: int) -> int:
    """The shortest scan that a model of windows of this length may be adjusted for."""
    return (length + 1) // 2

"""What a user's module is given: vectors, matrices or windows of time series, a batch at a time."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from abide_assets.features.matrices import Matrices
from abide_assets.features.windows import longest_window, runs_of, window
from abide_assets.models.checks import UnusableInput, checked_table


class Windows:
    """Reads like a (subjects, volumes, regions) array of each scan's first window."""

    def __init__(self, scans: Sequence[Any], length: int | None = None) -> None:
        """Without a `length`, it is that of the shortest scan."""
        tables = [checked_table(scan) for scan in scans]
        if len(widths := {table.shape[1] for table in tables}) > 1:
            raise UnusableInput(f"The scans differ in their number of regions: {sorted(widths)}.")
        if any(len(table) == table.shape[1] and np.allclose(table, table.T) for table in tables):
            raise UnusableInput(
                "A list is read as time series, and this one holds a symmetric matrix. "
                "Give matrices as one (subjects, regions, regions) array."
            )
        self._runs = [runs_of(table) for table in tables]
        self.lengths = np.array([longest_window(runs) for runs in self._runs])
        self.shape = (len(tables), length or int(self.lengths.min()), *widths)

    def __len__(self) -> int:
        return len(self._runs)

    def __getitem__(self, subjects: np.ndarray) -> np.ndarray:
        return np.stack([self.first(subject, self.shape[1]) for subject in subjects])

    def first(self, subject: int, length: int) -> np.ndarray:
        return window(self._runs[subject], length)

    def drawn(self, subjects: np.ndarray, generator: np.random.Generator) -> np.ndarray:
        """One window of each, from anywhere, so that training uses the whole of a long scan."""
        length = self.shape[1]
        return np.stack([window(self._runs[row], length, generator.random()) for row in subjects])


Inputs = np.ndarray | Matrices | Windows


def checked_tensors(X: Any) -> np.ndarray | Matrices:
    """Subjects who each have two axes, of the same sizes."""
    if isinstance(X, Matrices):
        return X
    if isinstance(X, list | tuple) and len({np.shape(subject) for subject in X}) > 1:
        raise UnusableInput("The subjects differ in shape, which they did not in `fit`.")
    values = np.asarray(X)
    return checked_table(values.reshape(len(values), -1), dtype=np.float32).reshape(values.shape)

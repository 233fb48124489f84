"""A subject's scan, and the numbers of one file before they are understood."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from abide_assets.features.connectivity import correlation, unconnected_regions
from abide_assets.study.reading import Layout, MatrixKind

Labels = tuple[str, ...]


class KindGuess(NamedTuple):
    """A matrix's diagonal fits correlations and a `rival` kind. Its values may show a `kind`."""

    file: Path
    rival: MatrixKind
    kind: MatrixKind | None
    certain: bool = False


class Nuisance(NamedTuple):
    """What has yet to be removed from an image's series. `confounds` is (volumes, signals)."""

    confounds: np.ndarray
    detrend: bool
    # In seconds. None if the confounds include the cosines of a high-pass filter.
    repetition_time: float | None


@dataclass(frozen=True, eq=False)
class Scan:
    """One subject in one parcellation.

    `values` is float32: standardized (volumes, regions) series, in which a missing region is all
    zero, or a (regions, regions) correlation matrix, in which it correlates 0 with every other.
    `unsettled_rows` has the length of each run whose rows were only assumed to be volumes;
    `align_cohort` and `align_to` confirm that or refuse the scan. `runs` counts the files that
    contributed to it, and `run_headers` has their labels in their own orders, if there are
    several. A matrix with `kind_guesses` holds only if `settle_kinds` confirms them. `faint`
    marks the regions of a series that hold next to nothing in some run.
    """

    regions: Labels | None
    values: np.ndarray
    is_matrix: bool = False
    unsettled_rows: tuple[int, ...] = ()
    runs: int = 1
    run_headers: tuple[Labels, ...] = ()
    kind_guesses: tuple[KindGuess, ...] = ()
    faint: np.ndarray | None = None

    @property
    def width(self) -> int:
        return self.values.shape[1]

    @property
    def correlations(self) -> np.ndarray:
        return self.values if self.is_matrix else correlation(self.values)

    @property
    def missing(self) -> np.ndarray:
        """Which regions have no signal."""
        if self.is_matrix:
            return unconnected_regions(self.values)
        return np.logical_not(self.values.any(axis=0))

    @property
    def lacking(self) -> np.ndarray:
        """Which regions are missing, or hold only faint noise, as outside the field of view."""
        return self.missing if self.faint is None else self.missing | self.faint


@dataclass(frozen=True, eq=False)
class Grid:
    """A file's two-dimensional float64 `values` as it has them, with NaN for blanks.

    `columns` and `rows` are its header and index. `layout` and `matrix` are set where the content
    proves them.
    """

    values: np.ndarray
    columns: Labels | None = None
    rows: Labels | None = None
    layout: Layout | None = None
    nuisance: Nuisance | None = None
    matrix: MatrixKind | None = None

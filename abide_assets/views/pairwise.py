"""Label-free quantities of a pair of subjects: Gram matrices and the diagram kernels."""

import math
from itertools import combinations_with_replacement
from typing import TYPE_CHECKING

import numpy as np

from abide_assets.catalog import DIAGRAM_KERNELS
from abide_assets.features.gram import gram
from abide_assets.store.feature_parts import Part

if TYPE_CHECKING:
    from abide_assets.features.kernels.families import KernelFamily

_SUBJECTS_PER_TILE = 2048

# The rows and columns of a part of a matrix.
Tile = tuple[slice, slice]


def family(view: str) -> "KernelFamily":
    return DIAGRAM_KERNELS[view].family


def layer_count(view: str) -> int:
    return family(view).layers if view in DIAGRAM_KERNELS else 1


def tiles(view: str, subjects: int) -> list[Tile]:
    """The parts of one triangle that are computed side by side. Diagrams are prepared only once."""
    count = 1 if view in DIAGRAM_KERNELS else math.ceil(subjects / _SUBJECTS_PER_TILE)
    size = math.ceil(subjects / count)
    bands = [slice(start, start + size) for start in range(0, subjects, size)]
    return list(combinations_with_replacement(bands, 2))


def pairwise(view: str, part: Part, layer: int, others: np.ndarray | None = None) -> np.ndarray:
    """The (subjects, subjects or others) matrix of one layer, such as one bandwidth, of a view."""
    if view in DIAGRAM_KERNELS:
        return family(view).pairwise(
            list(part), None if others is None else list(others), layer=layer
        )
    return gram(np.asarray(part), others)

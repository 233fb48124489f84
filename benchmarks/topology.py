"""Diagrams, images, landscapes and diagram kernels against ripser, persim and gudhi.

Ours is timed on the whole cohort. A peer is timed on subjects spread evenly through it.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
from ripser import ripser

from abide_assets.features.connectivity import to_matrices
from abide_assets.features.diagrams import Diagrams, correlation_distances, persistence_diagrams
from abide_assets.features.images import persistence_images
from abide_assets.features.kernels.families import FAMILIES
from abide_assets.features.landscapes import persistence_landscapes
from benchmarks.gudhi_peers import GUDHI_LAYERS, gudhi_landscapes
from benchmarks.persim_peer import persim_images
from benchmarks.timing import Cohort, Row, timed

# Family: name, and how many diagrams gudhi gets.
KERNELS = {
    "ks": ("Scale-space kernel", 24),
    "kg": ("Weighted Gaussian kernel", 30),
    "kw": ("Sliced Wasserstein distance", 200),
    "kf": ("Fisher distance", 20),
}


def run(cohort: Cohort) -> Iterator[Row]:
    matrices = to_matrices(cohort.connectivity)
    persistence_diagrams(matrices[0])
    seconds, diagrams = timed(lambda: [persistence_diagrams(matrix) for matrix in matrices])
    peer_seconds = _per_subject(_ripser_diagrams, list(matrices), 200)
    yield Row("Diagrams, H0 and H1", seconds, "ripser", peer_seconds, extrapolated=True)

    both = [diagram for pair in zip(*diagrams, strict=True) for diagram in pair]
    for work, ours, peer, theirs in (
        ("Images, H0 and H1", persistence_images, "persim", persim_images),
        ("Landscapes, H0 and H1", persistence_landscapes, "gudhi", gudhi_landscapes),
    ):
        ours(both[:1])
        seconds, _ = timed(partial(ours, both))
        yield Row(work, seconds, peer, _per_subject(theirs, both, 100), extrapolated=True)

    loops = [h1 for _, h1 in diagrams]
    for family in KERNELS:
        yield _kernel_row(family, loops)


def _kernel_row(family: str, diagrams: Diagrams) -> Row:
    name, peer_count = KERNELS[family]
    ours = partial(FAMILIES[family].pairwise, layer=0)
    ours(diagrams[:2])
    seconds, matrix = timed(partial(ours, diagrams))

    chosen = _spread(len(diagrams), peer_count)
    part = [diagrams[index] for index in chosen]
    peer_seconds, expected = timed(partial(GUDHI_LAYERS[family][0].fit_transform, part))
    # gudhi computes one triangle, and leaves out the diagonal of a matrix of distances.
    diagonal = -1 if FAMILIES[family].scale_factors else 1
    peer_seconds *= len(diagrams) * (len(diagrams) + diagonal) / len(part) / (len(part) + diagonal)

    nonzero = expected > 1e-6
    error = np.abs(matrix[np.ix_(chosen, chosen)][nonzero] / expected[nonzero] - 1).max()
    note = f"largest relative difference {error:.0e}"
    if FAMILIES[family].layers > 1:
        note = f"narrowest bandwidth, our slowest; {note}"
    return Row(f"{name}, H1", seconds, "gudhi", peer_seconds, extrapolated=True, note=note)


def _per_subject(work: Callable[[list], object], inputs: Sequence, count: int) -> float:
    part = [inputs[index] for index in _spread(len(inputs), count)]
    seconds, _ = timed(partial(work, part))
    return seconds * len(inputs) / len(part)


def _spread(total: int, count: int) -> np.ndarray:
    return np.linspace(0, total - 1, min(count, total), dtype=int)


def _ripser_diagrams(matrices: list[np.ndarray]) -> list[dict]:
    return [ripser(correlation_distances(matrix), distance_matrix=True) for matrix in matrices]

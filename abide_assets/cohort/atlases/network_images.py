"""Finds the network that each region lies in, from an image of numbered networks."""

from itertools import product
from pathlib import Path

import numpy as np

from abide_assets.cohort.scans.images import load_atlas

# With less of it in any network, a region is in none.
_LEAST_COVERED = 1 / 3
_RADIUS_MM = 6


def voxels_of(atlas: Path) -> dict[str, np.ndarray]:
    """Each label's (voxels, 3) positions in millimetres."""
    labels, affine = load_atlas(atlas)
    inside = np.argwhere(labels)
    own = labels[tuple(inside.T)]
    order = np.argsort(own, kind="stable")
    found, starts = np.unique(own[order], return_index=True)
    points = inside[order] @ affine[:3, :3].T + affine[:3, 3]
    return dict(zip(map(str, found), np.split(points, starts[1:]), strict=True))


def around(centre: np.ndarray) -> np.ndarray:
    """A ball of points, which stands in for a region of which only the centre is known."""
    steps = np.array(list(product(range(-_RADIUS_MM, _RADIUS_MM + 1, 2), repeat=3)))
    return centre + steps[np.linalg.norm(steps, axis=1) <= _RADIUS_MM]


def networks_at(image: Path, regions: list[np.ndarray]) -> list[int]:
    """The network that holds most of each region's points, or 0."""
    networks, affine = load_atlas(image)
    inverse, found = np.linalg.inv(affine), []
    for points in regions:
        voxels = np.rint(points @ inverse[:3, :3].T + inverse[:3, 3])
        voxels = voxels[((voxels >= 0) & (voxels < networks.shape)).all(axis=1)].astype(int)
        held = networks[tuple(voxels.T)]
        numbers, counts = np.unique(held[held > 0], return_counts=True)
        covered = counts.sum() >= max(_LEAST_COVERED * len(points), 1)
        found.append(int(numbers[counts.argmax()]) if covered else 0)
    return found

"""The names and positions of an atlas's regions, from its table of labels and its image."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from abide_assets.cohort.atlases.label_tables.numbering import by_label, region_count
from abide_assets.cohort.atlases.label_tables.read import read_label_table
from abide_assets.cohort.atlases.label_tables.table import UNKNOWN, Point, Region
from abide_assets.cohort.scans.cifti import cifti_kind, load_surface_atlas
from abide_assets.cohort.scans.images import atlas_labels, load_atlas
from abide_assets.cohort.scans.labels import (
    DOSENBACH_WITH_OVERLAP,
    are_integers,
    counting_stem,
    spelt_as,
)
from abide_assets.cohort.scans.maps import count_maps, map_peaks
from abide_assets.errors import InputError

if TYPE_CHECKING:
    import pandas as pd


def describe_regions(
    regions: Sequence[str], image: Path | None, labels: Path | None
) -> "pd.DataFrame":
    """One row per region: region, name, and x, y, z in millimetres (NaN where unknown)."""
    return described(regions, image, labels).drop(columns=["key", "network"])


def described(
    regions: Sequence[str], image: Path | None, labels: Path | None, networks: str | None = None
) -> "pd.DataFrame":
    """With each region's `key` in the image, and its `network` in that column of the table."""
    import pandas as pd

    names = _surface_names(image) if image and cifti_kind(image) else {}
    centres: dict[str, Point] = dict.fromkeys(names, UNKNOWN)
    if image and not names:
        centres = _read_centres(image)
    table = _read_labels(labels, regions, list(centres), networks) if labels else {}
    for key, name in names.items():
        listed = table.get(key, Region(name))
        table[key] = listed._replace(aliases=(*listed.aliases, name))
    keys = _atlas_keys(regions, table, centres, labels)
    for path, known in ((labels, table), (image, centres)):
        # An image has no names, so regions with names can be found in it only through a table.
        findable = path and (path == labels or labels or are_integers(regions))
        if findable and 2 * sum(key in known for key in keys) <= len(keys):
            raise InputError(
                f"{path} lacks most of the scans' {len(regions)} regions, such as "
                f"{next(r for r, key in zip(regions, keys, strict=True) if key not in known)!r}. "
                f"Set `{'labels' if path == labels else 'image'}` to the scans' own atlas."
            )
    rows = []
    for region, key in zip(regions, keys, strict=True):
        name, centre, _, network = table.get(key, Region(""))
        if np.isnan(centre).any():
            centre = centres.get(key, UNKNOWN)
        rows.append((region, name or region, *centre, key, network))
    return pd.DataFrame(rows, columns=["region", "name", "x", "y", "z", "key", "network"])


def atlas_size(image: Path | None, labels: Path | None) -> int | None:
    """How many regions the atlas has, if one is given. The image decides, as tables omit some."""
    path = image or labels
    if path is None:
        return None
    return _count_regions(path, path == image, path.stat().st_mtime_ns if path.exists() else 0)


@lru_cache(maxsize=16)
def _count_regions(path: Path, is_image: bool, modified: int) -> int:
    """`modified` is only for the cache, so that an edited file is read again."""
    if not is_image:
        return region_count(read_label_table(path))
    if cifti_kind(path):
        return len(_surface_names(path))
    if maps := count_maps(path):
        return maps
    labels = tuple(map(str, atlas_labels(load_atlas(path)[0])))
    return len(labels) - (labels == DOSENBACH_WITH_OVERLAP)


def _atlas_keys(
    regions: Sequence[str], table: dict[str, Region], centres: dict[str, Point], path: Path | None
) -> list[str]:
    """The atlas's label for each region: its own, that of its name, or that at its position."""
    by_name = {alias: key for key, region in table.items() for alias in region.aliases}
    by_name |= {region.name: key for key, region in table.items()}
    ordered = sorted(centres or table, key=int)
    keys = [
        region if region in table else by_name.get(name, region)
        for region, name in zip(regions, spelt_as(regions, by_name), strict=True)
    ]
    counted = counting_stem(regions) is not None and len(regions) == len(ordered)
    if counted and set(keys) != set(ordered):
        if not centres and ordered != list(table):
            raise InputError(
                f"{path} is not in the order of its labels, and the scans only count their "
                "regions. Number its rows from 1 in the order of the scans' regions."
            )
        return ordered
    # Scans that count from 0, where the atlas keeps that for its background.
    if "0" in keys and "0" not in ordered and are_integers(keys):
        moved = [str(int(key) + 1) for key in keys]
        return moved if set(moved) <= set(ordered) else keys
    return keys


def _surface_names(image: Path) -> dict[str, str]:
    """A surface atlas names its regions, but does not say where they lie."""
    return {str(label): name for label, name in load_surface_atlas(image).names.items()}


def _read_centres(image: Path) -> dict[str, Point]:
    """Each region's centre of mass, or each map's peak."""
    if count_maps(image):
        return {str(label): tuple(peak) for label, peak in enumerate(map_peaks(image), start=1)}
    voxels, affine = load_atlas(image)
    inside = np.nonzero(voxels)
    labels, region, sizes = np.unique(voxels[inside], return_inverse=True, return_counts=True)
    means = np.column_stack([np.bincount(region, axis) / sizes for axis in inside])
    centres = means @ affine[:3, :3].T + affine[:3, 3]
    found = {str(label): tuple(centre) for label, centre in zip(labels, centres, strict=True)}
    if tuple(found) == DOSENBACH_WITH_OVERLAP:
        found.popitem()
    return found


def _read_labels(
    path: Path, regions: Sequence[str], drawn: Sequence[str], networks: str | None
) -> dict[str, Region]:
    """The table's regions by label: by those `drawn` in the image, or else by the scans'."""
    table = read_label_table(path, networks)
    if drawn:
        labels = sorted(map(int, drawn))
    elif are_integers(regions):
        labels = sorted(map(int, regions))
    else:
        named = {name for region in table.regions for name in (region.name, *region.aliases)}
        listed = named.issuperset(spelt_as(regions, named))
        counts = counting_stem(regions) is not None and not listed
        labels = list(range(1, len(regions) + 1)) if counts else []
    rows = by_label(path, table, labels, "`image`" if drawn else "the scans")
    return {str(label): region for label, region in rows.items()}

"""Which new subjects are in a model's training cohort, and which are one person."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from abide_assets.cohort.scans.scan import Scan
from abide_assets.features import identity
from abide_assets.features.connectivity import to_vectors
from abide_assets.scoring.training_scans import KEPT
from abide_assets.views.sample import scan_digests

_SCANS_AT_ONCE = 1024


class Mark(NamedTuple):
    """What tells a scan's very numbers, and what tells its person."""

    digest: int
    signature: np.ndarray


# A subject's mark in each parcellation that they have.
Marks = Mapping[str, Mark]


def mark_of(scan: Scan) -> Mark:
    (signature,) = identity.signatures(to_vectors(scan.correlations)[None])
    return Mark(int(scan_digests([scan])[0]), signature)


def is_training_scan(about: Mapping[str, Any], parcellation: str, mark: Mark) -> bool:
    return mark.digest in about.get(KEPT, {}).get(parcellation, ())


def in_training(
    about: Mapping[str, Any], galleries: Mapping[str, identity.Gallery], subjects: Sequence[Marks]
) -> pd.arrays.BooleanArray:
    """Missing for a subject who was not recognized, but was not compared with everyone either."""
    seen = np.array(
        [any(is_training_scan(about, *item) for item in own.items()) for own in subjects]
    )
    for name, gallery in galleries.items():
        rows = _having(name, subjects)
        for start in range(0, len(rows), _SCANS_AT_ONCE):
            some = rows[start : start + _SCANS_AT_ONCE]
            signed = np.array([subjects[row][name].signature for row in some])
            seen[some[identity.match_against(signed, gallery).first]] = True

    def compared_with_everyone(own: Marks) -> bool:
        names = own.keys() & galleries.keys()
        whole = any(len(about[KEPT][name]) == about["training_subjects"] for name in names)
        return whole or (bool(names) and names == about["regions"].keys())

    compared = np.array([compared_with_everyone(own) for own in subjects])
    return pd.arrays.BooleanArray(seen, mask=~(seen | compared))


def same_people(subjects: Sequence[Marks]) -> list[tuple[int, int]]:
    """The positions of each two subjects who are one person."""
    pairs: list[tuple[int, int]] = []
    for name in sorted({name for own in subjects for name in own}):
        rows = _having(name, subjects)
        marks = [subjects[row][name] for row in rows]
        matches = identity.match_within(np.array([mark.signature for mark in marks]))[1]
        pairs += zip(rows[matches.first], rows[matches.second], strict=True)
        # Too few scans to match by connectome can still be copies.
        first: dict[int, int] = {}
        for row, mark in zip(rows, marks, strict=True):
            if first.setdefault(mark.digest, row) != row:
                pairs.append((first[mark.digest], row))
    return pairs


def _having(parcellation: str, subjects: Sequence[Marks]) -> np.ndarray:
    return np.flatnonzero([parcellation in own for own in subjects])

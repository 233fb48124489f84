"""Finds the subjects of a study who are one person under two names."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from abide_assets.catalog import FEATURES
from abide_assets.catalog.views.connectivity import CORRELATIONS
from abide_assets.features import identity
from abide_assets.store.entry import Entry
from abide_assets.views.feature_store import Content, FeatureStore
from abide_assets.views.sample import read_parts

_KIND = "same_person"
_SCANS_PER_TASK = 128
# In a smaller site, one person's visits could be most of the pairs.
_FEWEST_AT_A_SITE = 5


def find_same_person(
    stores: Mapping[str, FeatureStore],
    rows: Mapping[str, np.ndarray],
    subjects: Sequence[str],
    sites: Sequence[str] | None = None,
) -> pd.DataFrame:
    """A row per pair that matches in any parcellation: subject, other and similarity.

    `rows` has each subject's position in each store, or ABSENT. With `sites`, a small site whose
    scans are all alike is not taken for one person.
    """
    found = []
    for name, store in stores.items():
        arrays = stored_gallery(store).arrays
        owners = np.full(len(arrays["bounds"]), -1)
        present = np.flatnonzero(rows[name] >= 0)
        owners[rows[name][present]] = present
        ends = np.sort([owners[arrays["first"]], owners[arrays["second"]]], axis=0)
        pairs = pd.DataFrame(
            {"subject": ends[0], "other": ends[1], "similarity": arrays["similarity"].astype(float)}
        )
        pairs = pairs[pairs["subject"] >= 0]
        if sites is not None:
            margin = identity.margin(arrays["spread"], len(owners))
            pairs = pairs[~_alike_by_site(pairs, np.asarray(sites), present, margin)]
        found.append(pairs)
    best = pd.concat(found).groupby(["subject", "other"], as_index=False)["similarity"].max()
    names = np.asarray(subjects, dtype=object)
    return best.assign(subject=names[best["subject"]], other=names[best["other"]])


def gallery_path(store: FeatureStore) -> Path:
    return store.derived_path(_KIND, _version())


def stored_gallery(store: FeatureStore) -> Entry:
    """The arrays of the `Gallery` of all of the store's scans, and of their `Matches`."""

    def compute() -> Content:
        tasks = [(store.feature(CORRELATIONS), chunk) for chunk in store.chunks(_SCANS_PER_TASK)]
        signed = np.concatenate(store.spread(_signatures, tasks, "same person"))
        gallery, matches = identity.match_within(signed)
        return {**vars(gallery), **vars(matches)}, {}

    return store.derived(_KIND, _version(), compute)


def _signatures(task: tuple[Path, slice]) -> np.ndarray:
    return identity.signatures(read_parts(*task)[0])


def _version() -> list[int]:
    return [FEATURES[CORRELATIONS].version, identity.VERSION]


def _alike_by_site(
    pairs: pd.DataFrame, sites: np.ndarray, present: np.ndarray, margin: float
) -> np.ndarray:
    """Where most of a site's pairs match, the site is the cause, but for any far above those."""
    likeness = np.arctanh(pairs["similarity"].to_numpy())
    first, second = sites[pairs["subject"]], sites[pairs["other"]]
    explained = np.zeros(len(pairs), dtype=bool)
    for site, size in pd.Series(sites[present]).value_counts().items():
        within = (first == site) & (second == site)
        if size >= _FEWEST_AT_A_SITE and within.sum() > size * (size - 1) / 4:
            explained |= within & (likeness < np.median(likeness[within]) + margin)
    return explained

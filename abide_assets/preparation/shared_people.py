"""Finds the people who are in two cohorts of a study."""

from __future__ import annotations

from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from abide_assets.cohort.names import loose
from abide_assets.features import identity
from abide_assets.preparation.same_measures import same_rows_across
from abide_assets.preparation.same_person import gallery_path, stored_gallery
from abide_assets.views.feature_store import Content, FeatureStore

if TYPE_CHECKING:
    from abide_assets.preparation.inputs import StudyInputs

_KIND = "shared_people"
_MATCH = ("first", "second", "similarity")


def shared_people(first: StudyInputs, second: StudyInputs) -> pd.DataFrame:
    """A row per pair: positions in each one's subjects, and a similarity if scans showed it."""
    pairs = [_by_id(first, second), _by_measures(first, second)]
    pairs += [scans[scans["sure"]] for scans in _in_each_parcellation(first, second)]
    return pd.concat(pairs).groupby(["first", "second"], as_index=False)["similarity"].max()


def lookalikes(first: StudyInputs, second: StudyInputs, known: pd.DataFrame) -> np.ndarray:
    """Pairs of positions that may be one person too, beside the `known` `shared_people`."""
    each = _in_each_parcellation(first, second)
    if not each:
        return np.empty((0, 2), int)
    # A coarse atlas doubts what a finer one has settled.
    pairs = max(each, key=lambda scans: (scans["sure"].sum(), -len(scans)))
    placed = pairs["first"].isin(known["first"]) | pairs["second"].isin(known["second"])
    return pairs.loc[~placed, ["first", "second"]].to_numpy(int)


def shared_families(first: StudyInputs, second: StudyInputs) -> list[tuple[int, int]]:
    """Two tables may give strangers one family's name. That only costs training subjects."""
    theirs = {loose(name): row for row, name in second.subjects["group"].dropna().items()}
    own = first.subjects["group"].dropna().map(loose)
    return [(row, theirs[name]) for row, name in own.items() if name in theirs]


def matches_path(first: FeatureStore, second: FeatureStore) -> Path:
    return second.derived_path(_KIND, _version(first))


def _by_id(first: StudyInputs, second: StudyInputs) -> pd.DataFrame:
    """An id stands for one person only in one table, such as ABIDE's."""
    tables = {one.study.cohort.form(one.home.downloads).table.resolve() for one in (first, second)}
    position = pd.Index(second.subjects["subject"]).get_indexer(first.subjects["subject"])
    both = np.flatnonzero((position >= 0) & (len(tables) == 1))
    return pd.DataFrame({"first": both, "second": position[both], "similarity": np.nan})


def _by_measures(first: StudyInputs, second: StudyInputs) -> pd.DataFrame:
    theirs = second.measure_rows
    pairs = [
        pair
        for name, rows in first.measure_rows.items()
        for pair in same_rows_across(rows, theirs[name])
    ]
    return pd.DataFrame(pairs, columns=["first", "second"], dtype=int).assign(similarity=np.nan)


def _in_each_parcellation(first: StudyInputs, second: StudyInputs) -> list[pd.DataFrame]:
    """`_by_scan`, with positions in each one's subjects."""
    tables = []
    for name in sorted(first.features.keys() & second.features.keys()):
        pairs = _by_scan(first.features[name], second.features[name])
        for end, inputs in (("first", first), ("second", second)):
            # A scan that is left out still tells who someone is.
            owners = pd.Index(inputs.subjects["subject"]).get_indexer(
                list(inputs.located[name].files)
            )
            pairs[end] = owners[pairs[end]]
        tables.append(pairs.query("first >= 0 and second >= 0"))
    return tables


def _by_scan(first: FeatureStore, second: FeatureStore) -> pd.DataFrame:
    """Pairs of positions in the two stores: matches, which are `sure`, and near misses."""

    def compute() -> Content:
        # The larger cohort knows better how alike strangers are.
        swap = len(second.subjects) > len(first.subjects)
        large, small = (second, first) if swap else (first, second)
        if len(large.subjects) < identity.FEWEST_SCANS:
            return {name: np.empty(0, int) for name in (*_MATCH, "sure")}, {}
        stored = stored_gallery(large).arrays
        gallery = identity.Gallery(
            **{one.name: stored[one.name] for one in fields(identity.Gallery)}
        )
        signed = identity.signatures(small.connectivity)
        found = identity.match_across(signed, gallery)
        near = identity.near_misses(signed, gallery, found)
        pairs = {name: np.append(getattr(found, name), getattr(near, name)) for name in _MATCH}
        if not swap:
            pairs["first"], pairs["second"] = pairs["second"], pairs["first"]
        return pairs | {"sure": np.arange(len(pairs["first"])) < len(found.first)}, {}

    alike = pd.DataFrame(dict(second.derived(_KIND, _version(first), compute).arrays))
    digests = [
        store.quality["digest"].rename_axis(end).reset_index()
        for end, store in (("first", first), ("second", second))
    ]
    copies = pd.merge(*digests, on="digest").drop(columns="digest")
    alike = alike.astype({"similarity": float, "sure": bool})
    return pd.concat([alike, copies.assign(similarity=1.0, sure=True)], ignore_index=True)


def _version(first: FeatureStore) -> list[object]:
    return [gallery_path(first).stem, identity.ACROSS_VERSION]

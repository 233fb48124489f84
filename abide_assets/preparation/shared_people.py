"""Finds the people who are in two cohorts of a study."""

from __future__ import annotations

from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from abide_assets.cohort.names import loose
from abide_assets.features import identity
from abide_assets.preparation.same_person import gallery_path, stored_gallery
from abide_assets.views.feature_store import Content, FeatureStore

if TYPE_CHECKING:
    from abide_assets.preparation.inputs import StudyInputs

_KIND = "shared_people"


def shared_people(first: StudyInputs, second: StudyInputs) -> pd.DataFrame:
    """A row per pair: positions in each one's subjects, and a similarity if scans showed it."""
    pairs = [_by_id(first, second)]
    for name in first.features.keys() & second.features.keys():
        pairs.append(_by_scan(first.features[name], second.features[name]))
        for end, inputs in (("first", first), ("second", second)):
            # A scan that is left out still tells who someone is.
            owners = pd.Index(inputs.subjects["subject"]).get_indexer(
                list(inputs.located[name].files)
            )
            pairs[-1][end] = owners[pairs[-1][end]]
    found = pd.concat(pairs).query("first >= 0 and second >= 0")
    return found.groupby(["first", "second"], as_index=False)["similarity"].max()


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


def _by_scan(first: FeatureStore, second: FeatureStore) -> pd.DataFrame:
    """Pairs of positions in the two stores."""

    def compute() -> Content:
        # The larger cohort knows better how alike strangers are.
        swap = len(second.subjects) > len(first.subjects)
        large, small = (second, first) if swap else (first, second)
        if len(large.subjects) < identity.FEWEST_SCANS:
            return {name: np.empty(0, int) for name in ("first", "second", "similarity")}, {}
        stored = stored_gallery(large).arrays
        gallery = identity.Gallery(
            **{one.name: stored[one.name] for one in fields(identity.Gallery)}
        )
        found = identity.match_across(identity.signatures(small.connectivity), gallery)
        ends = (found.first, found.second) if swap else (found.second, found.first)
        return {"first": ends[0], "second": ends[1], "similarity": found.similarity}, {}

    alike = pd.DataFrame(dict(second.derived(_KIND, _version(first), compute).arrays))
    digests = [
        store.quality["digest"].rename_axis(end).reset_index()
        for end, store in (("first", first), ("second", second))
    ]
    copies = pd.merge(*digests, on="digest").drop(columns="digest").assign(similarity=1.0)
    return pd.concat([alike.astype({"similarity": float}), copies], ignore_index=True)


def _version(first: FeatureStore) -> list[object]:
    return [gallery_path(first).stem, identity.ACROSS_VERSION]

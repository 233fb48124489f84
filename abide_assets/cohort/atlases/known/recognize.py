"""Tells whether a cohort's regions are those of a known atlas. In doubt, they are not."""

import re
from functools import cache
from importlib import resources

import numpy as np
import pandas as pd

from abide_assets.cohort.atlases.known import ATLASES
from abide_assets.cohort.scans.labels import counting_stem, positions

AXES = ["x", "y", "z"]
# A parcellation may be named `cc200`, `CC200_noglobal` or `harvard_oxford`.
_NAMES = {
    "cc200": r"(cc|craddock)[-_]?200",
    "cc400": r"(cc|craddock)[-_]?400",
    "aal": r"aal([-_]?116)?",
    "ho": r"ho|harvard[-_]?oxford",
}
_SAME_PLACE_MM = 6
_NEARLY_ALL = 0.98


@cache
def known_atlas(atlas: str) -> pd.DataFrame:
    """By region: name, x, y, z and network."""
    with resources.files(__package__).joinpath(f"{atlas}.csv").open(encoding="utf-8") as file:
        return pd.read_csv(file, dtype={"region": str}, index_col="region")


def recognized(regions: pd.DataFrame, name: str, declared: str | None) -> pd.DataFrame | None:
    """The known atlas's row for each of `regions`, which is all that the study itself says of them.

    `name` is the parcellation's, and `declared` its `atlas`.
    """
    for atlas in [declared] if declared in ATLASES else [] if declared else ATLASES:
        known = known_atlas(atlas)
        rows, by_position = _by_label(regions, known), False
        if rows is None and len(regions) == len(known) and _only_count(regions):
            rows, by_position = known, True
        if rows is None:
            continue
        apart = np.linalg.norm(regions[AXES].to_numpy() - rows[AXES].to_numpy(), axis=1)
        if not np.isnan(apart).all():
            agrees = np.mean(apart < _SAME_PLACE_MM) >= _NEARLY_ALL
        else:
            # Any atlas of this size counts 1, 2, 3; one with names of its own is not this one.
            named = re.match(rf"({_NAMES[atlas]})(?![a-z0-9])", name.lower())
            unnamed = regions["name"].equals(regions["region"])
            agrees = not by_position or declared or (named and unnamed)
        if agrees:
            return rows.reset_index(drop=True)
    return None


def _by_label(regions: pd.DataFrame, known: pd.DataFrame) -> pd.DataFrame | None:
    """If the labels or names are the atlas's, and such as no other atlas would have."""
    if len(regions) < _NEARLY_ALL * len(known):
        return None
    labels = regions["region"].str.replace(r"(?i)^(nz)?mean[_ ]", "", regex=True)
    if tuple(known.index) != positions(len(known)) and labels.isin(known.index).all():
        return known.loc[labels]
    names = regions["name"]
    if known["name"].is_unique and names.is_unique and names.isin(known["name"]).all():
        return known.set_index("name", drop=False).loc[names]
    return None


def _only_count(regions: pd.DataFrame) -> bool:
    return counting_stem(regions["region"].tolist()) is not None

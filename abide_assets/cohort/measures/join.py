"""Joins tables of measures: side by side where they differ in columns, and stacked where not."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations, compress
from pathlib import Path

import numpy as np
import pandas as pd

from abide_assets.cohort.measures.freesurfer import is_whole_brain
from abide_assets.cohort.names import listing, loose, one_spelling
from abide_assets.errors import InputError

# Tables round one value to more or fewer digits.
_ROUNDING = 1e-4
# Releases of FreeSurfer differ in a few columns. More means that a table is missing.
_MOST_LACKING = 0.1


def join_tables(tables: Mapping[Path, pd.DataFrame]) -> pd.DataFrame:
    """Each is indexed by subject. Only those whom no table leaves out are kept.

    Filling in a whole table's row would show a model who lacks it.
    """
    tables = _told_apart(_spelt_alike({path: _once(path, one) for path, one in tables.items()}))
    subjects = pd.Index(sorted({subject for one in tables.values() for subject in one.index}))
    columns = pd.Index(sorted({name for one in tables.values() for name in one}, key=loose))
    values = np.full((len(subjects), len(columns)), np.nan)
    for path, one in tables.items():
        place = np.ix_(subjects.get_indexer(one.index), columns.get_indexer(one.columns))
        known, new = values[place], one.to_numpy()
        for row, column in np.argwhere(_differ(known, new, one.columns))[:1]:
            subject, name = one.index[row], one.columns[column]
            first = next(p for p, t in tables.items() if subject in t.index and name in t)
            raise InputError(
                f"{subject!r} has different values of {name!r} in {first} and in {path}. "
                "Keep one row for each subject, or narrow `files`."
            )
        values[place] = np.where(np.isnan(known), new, known)
    joined = pd.DataFrame(values.astype(np.float32), subjects, columns)
    whole = np.ones(len(subjects), dtype=bool)
    for names in {tuple(one.columns) for one in tables.values()}:
        own = [name for name in names if not is_whole_brain(name)] or list(names)
        whole &= joined[own].notna().mean(axis="columns").to_numpy() > 0.5
    return joined[whole]


def in_columns(values: pd.DataFrame, columns: Sequence[str], where: str) -> pd.DataFrame:
    """Another cohort's measures, in the columns that a model is trained on."""
    spelt = {loose(name): name for name in columns}
    values = values.rename(columns=lambda name: spelt.get(loose(name), name))
    kinds = defaultdict(list)
    for name in columns:
        kinds[name.rpartition("/")[0]].append(name)
    for names in kinds.values():
        lacking = [name for name in names if name not in values]
        if len(lacking) > _MOST_LACKING * len(names) and not all(map(is_whole_brain, lacking)):
            raise InputError(
                f"{where} lacks {len(lacking):,} of the study's measures: {listing(lacking, 3)}. "
                "Give the same tables as in training, with their columns named alike."
            )
    return values.reindex(columns=list(columns)).astype(np.float32)


def _differ(first: np.ndarray, second: np.ndarray, names: Sequence[str]) -> np.ndarray:
    """Tables may disagree on the whole brain's size. The first then holds."""
    apart = np.abs(first - second) > _ROUNDING * np.abs(first)
    return apart & ~np.array([is_whole_brain(name) for name in names], dtype=bool)


def _once(path: Path, table: pd.DataFrame) -> pd.DataFrame:
    if table.index.is_unique:
        return table
    rows = table.groupby(level=0)
    apart = _differ(rows.min().to_numpy(), rows.max().to_numpy(), table.columns).any(axis=1)
    if apart.any():
        raise InputError(
            f"{path} has several rows, with different values, for "
            f"{listing(rows.min().index[apart], 3)}. Keep one row for each subject."
        )
    return rows.first()


def _spelt_alike(tables: dict[Path, pd.DataFrame]) -> dict[Path, pd.DataFrame]:
    """Letter case counts only where it tells two columns of a table apart."""
    names = [name for one in tables.values() for name in one]
    spelling = dict(zip(names, one_spelling(names), strict=True))
    renamed = {path: one.rename(columns=spelling) for path, one in tables.items()}
    return renamed if all(one.columns.is_unique for one in renamed.values()) else tables


def _told_apart(tables: dict[Path, pd.DataFrame]) -> dict[Path, pd.DataFrame]:
    """Puts the file's name before columns that mean two things, as in area.csv and volume.csv."""
    twofold: set[str] = set()
    subjects = {path: set(one.index) for path, one in tables.items()}
    for (path, one), (other_path, other) in combinations(tables.items(), 2):
        both = list(subjects[path] & subjects[other_path])
        if path.stem == other_path.stem or len(both) <= max(len(one), len(other)) / 2:
            continue
        if shared := [name for name in one if name in other and not is_whole_brain(name)]:
            first, second = (table.loc[both, shared].to_numpy() for table in (one, other))
            twofold.update(compress(shared, _differ(first, second, shared).mean(axis=0) > 0.5))
    return {
        path: one.rename(columns={name: f"{path.stem}/{name}" for name in twofold})
        for path, one in tables.items()
    }

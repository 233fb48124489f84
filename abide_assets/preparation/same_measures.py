"""Finds the subjects who have one row of measures, and so one anatomical scan."""

from itertools import combinations

import numpy as np
import pandas as pd

# A row of a few scores, or of one code for "missing", is nobody's own.
_FEWEST_VALUES = 5
# More subjects than this share a row through their site, or because it stands in for theirs.
_MOST_COPIES = 13
# A row that was filled in with means lies this near them, in standard deviations.
_FILLED_IN = 0.1
# That any two strangers agree, were the columns independent. It is tiny because they are not.
_CHANCE = 1e-5


def same_rows(values: np.ndarray) -> list[tuple[int, int]]:
    """The positions, lower first, of equal rows on which strangers could not agree by chance."""
    rows = pd.DataFrame(values).dropna(how="all")
    if rows.empty:
        return []
    copies = rows.groupby(pd.util.hash_pandas_object(rows, index=False)).groups.values()
    shared = [group for group in copies if 1 < len(group) <= _MOST_COPIES]
    if not shared:
        return []
    distinct = rows.drop_duplicates()
    # Such a column tells subjects apart, unlike a flag or an item of a questionnaire.
    distinct = distinct.loc[:, distinct.nunique() >= min(20, len(rows) / 4)]
    mean, median, spread = distinct.mean(), distinct.median(), distinct.std()
    pairs: list[tuple[int, int]] = []
    for group in shared:
        row = rows.loc[group[0], distinct.columns].dropna()
        if row.nunique() < _FEWEST_VALUES:
            continue
        filled = min(((row - usual).abs() / spread).median() for usual in (mean, median))
        chance = (distinct[row.index] == row).mean().prod() * len(rows) ** 2 / 2
        if filled > _FILLED_IN and chance < _CHANCE:
            pairs += combinations(group.tolist(), 2)
    return sorted(pairs)


def same_rows_across(first: np.ndarray, second: np.ndarray) -> list[tuple[int, int]]:
    """A position in each of two tables, by the columns that both have."""
    both = ~(np.isnan(first).all(axis=0) | np.isnan(second).all(axis=0))
    pairs, size = same_rows(np.vstack([first, second])[:, both]), len(first)
    return [(one, other - size) for one, other in pairs if one < size <= other]

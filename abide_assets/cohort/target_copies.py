"""Finds the columns that are a study's target in another form, such as age in months.

A model that read one would be handed the answer, and adjusting for one would remove any finding.
"""

import numpy as np
import pandas as pd

from abide_assets.cohort.names import name_words
from abide_assets.evaluation.columns import COVARIATE
from abide_assets.study.cohort import TableForm

# How closely a column's ranks must follow the target's: under any name, and under a like name.
_COPY, _NAMESAKE = 0.995, 0.7
_FEWEST_VALUES = 10
_OF_AGE = {"age", "birth", "born", "dob", "yob"}
_OF_MOTION = {"motion", "fd", "displacement"}
_PLAIN_WORDS = {"total", "score", "mean", "raw", "at", "of", "in", "scan", "sum", "func", "std"}


def target_copies(form: TableForm, target: pd.Series, columns: pd.DataFrame) -> list[str]:
    """Those of `columns`, which are named as in the table of subjects, that hold the target."""
    wanted = _topic(form.columns.target or "")
    for role in ("age", "motion"):
        if (getattr(form.columns, role) or "").casefold() == (form.columns.target or "").casefold():
            wanted |= _topic(role)
    copies = []
    for name, column in columns.items():
        topic = _topic(name.removeprefix(COVARIATE))
        if name in ("age", "motion"):
            topic |= _topic(getattr(form.columns, name) or "")
        # Whatever follows motion closely is the very thing that a verdict must catch.
        has_many = pd.api.types.is_numeric_dtype(column) and column.nunique() >= _FEWEST_VALUES
        may_be_copy = has_many and not topic & _OF_MOTION
        if not name.startswith("site") and (topic & wanted or may_be_copy):
            likeness = _likeness(column, target)
            if likeness >= (_NAMESAKE if topic & wanted else _COPY):
                copies.append(name)
    return copies


def _topic(name: str) -> set[str]:
    words = {word for word in name_words(name) if not word.isdecimal()} - _PLAIN_WORDS
    return words.union(*(kin for kin in (_OF_AGE, _OF_MOTION) if words & kin))


def _likeness(column: pd.Series, target: pd.Series) -> float:
    """Spearman's correlation, unsigned. Categories, such as age bands, count by their mean rank."""
    column, rank = column.dropna(), target[column.notna()].rank()
    if column.nunique() < 2 or rank.nunique() < 2:
        return 0.0
    is_amount = pd.api.types.is_numeric_dtype(column)
    other = column.rank() if is_amount else rank.groupby(column).transform("mean")
    return float(abs(np.corrcoef(rank, other)[0, 1])) if other.nunique() > 1 else 0.0

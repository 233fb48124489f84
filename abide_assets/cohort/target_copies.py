"""Finds the columns that are a study's target in another form, such as age in months.

A model that read one would be handed the answer, and adjusting for one would remove any finding.
But to take a confound for one would let a false finding through, so the rules are narrow.
"""

import numpy as np
import pandas as pd

from abide_assets.cohort.names import loose, name_words
from abide_assets.evaluation.columns import COVARIATE
from abide_assets.study.cohort import TableForm

ROLES = ("age", "motion")
# How closely a column's ranks must follow the target's: under any name, and under the same one.
_COPY, _NAMESAKE = 0.995, 0.7
_FEWEST_VALUES = 10
_SYNONYMS = dict.fromkeys(("birth", "born", "dob", "yob"), "age")
_SYNONYMS |= dict.fromkeys(("fd", "displacement"), "motion")
# These give a quantity's unit or form. Any other word makes it another one, as in `age_of_onset`.
_OF_FORM = {"years", "year", "yrs", "yr", "y", "months", "month", "mos", "mo", "m", "weeks", "days"}
_OF_FORM |= {"group", "band", "bin", "category", "rounded", "z", "log", "std", "scaled", "raw"}
_OF_FORM |= {"at", "of", "in", "scan", "mri", "interview", "func", "mean", "total", "score", "mm"}
_OF_FORM |= {"framewise", "head", "date"}


def target_roles(form: TableForm) -> list[str]:
    """The roles, such as age, that the target itself has in this table."""
    target = form.columns.target or ""
    return [
        role
        for role in ROLES
        if _quantity(target) == role or loose(getattr(form.columns, role) or "") == loose(target)
    ]


def target_copies(form: TableForm, target: pd.Series, columns: pd.DataFrame) -> list[str]:
    """Those of `columns`, which are named as in the table of subjects, that hold the target."""
    wanted = {_quantity(form.columns.target or ""), *target_roles(form)} - {""}
    copies = []
    for name, column in columns.items():
        role = name.partition(":")[0]
        quantity = role if role in (*ROLES, "site") else _quantity(name.removeprefix(COVARIATE))
        has_many = pd.api.types.is_numeric_dtype(column) and column.nunique() >= _FEWEST_VALUES
        if quantity in wanted:
            least = _NAMESAKE
        elif has_many and quantity not in ("site", "motion"):
            least = _COPY
        else:
            continue
        if _likeness(column, target) >= least or column.equals(target):
            copies.append(name)
    return copies


def _quantity(name: str) -> str:
    """`AGE_AT_SCAN`, `age (months)` and `birth year` all give `age`."""
    words = {_SYNONYMS.get(word, word) for word in name_words(name)} - _OF_FORM
    return " ".join(sorted(words))


def _likeness(column: pd.Series, target: pd.Series) -> float:
    """Spearman's correlation, unsigned. Categories, such as age bands, count by their mean rank."""
    column, rank = column.dropna(), target[column.notna()].rank()
    if column.nunique() < 2 or rank.nunique() < 2:
        return 0.0
    is_amount = pd.api.types.is_numeric_dtype(column)
    other = column.rank() if is_amount else rank.groupby(column).transform("mean")
    return float(abs(np.corrcoef(rank, other)[0, 1])) if other.nunique() > 1 else 0.0

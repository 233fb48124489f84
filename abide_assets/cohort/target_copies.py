"""Finds the columns that are a study's target in another form, such as age in months.

A model that read one would be handed the answer, and adjusting for one would remove any finding.
But to take a confound for one would let a false finding through, so the rules are narrow.
"""

import numpy as np
import pandas as pd
from scipy import stats

from abide_assets.cohort.names import loose, name_words
from abide_assets.evaluation.columns import COVARIATE
from abide_assets.study.cohort import TableForm

ROLES = ("age", "motion")
# Under a kindred name: the least correlation of ranks, which bands lower, and the greatest share
# of pairs of subjects in another order, which only the day of a birthday or a scan may raise.
_NAMESAKE, _OUT_OF_ORDER = 0.7, 0.02
# Under any other name, a straight line may leave only this share of the variance.
_EXACT = 1e-10
_FEWEST_VALUES = 10
_SYNONYMS = dict.fromkeys(("birth", "born", "dob", "yob"), "age")
_SYNONYMS |= dict.fromkeys(("fd", "displacement"), "motion")
# These give a quantity's unit or form. Any other word makes it another one, as in `age_of_onset`.
_OF_FORM = {"years", "year", "yrs", "yr", "y", "months", "month", "mos", "mo", "m", "weeks", "days"}
_OF_FORM |= {"group", "band", "bin", "category", "rounded", "z", "log", "std", "scaled", "raw"}
_OF_FORM |= {"at", "of", "in", "scan", "mri", "interview", "func", "mean", "total", "score", "mm"}
_OF_FORM |= {"framewise", "head", "date"}
_UNITS_OF_AGE = {"years", "yrs", "months", "weeks", "days"}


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
    wanted = {_kin(form.columns.target or ""), *target_roles(form)} - {""}
    copies = []
    for name, column in columns.items():
        role = name.partition(":")[0]
        quantity = role if role in (*ROLES, "site") else _kin(name.removeprefix(COVARIATE))
        known = column.notna() & target.notna()
        if quantity in wanted:
            is_copy = column.equals(target) or _in_one_order(column[known], target[known])
        else:
            is_copy = quantity not in ("site", "motion") and _on_a_line(
                column[known], target[known]
            )
        if is_copy:
            copies.append(name)
    return copies


def _kin(name: str) -> str:
    """A bare `months` may be an age."""
    return _quantity(name) or ("age" if _UNITS_OF_AGE & set(name_words(name)) else "")


def _quantity(name: str) -> str:
    """`AGE_AT_SCAN`, `age (months)` and `birth year` all give `age`."""
    words = {_SYNONYMS.get(word, word) for word in name_words(name)} - _OF_FORM
    return " ".join(sorted(words))


def _on_a_line(column: pd.Series, target: pd.Series) -> bool:
    if not pd.api.types.is_numeric_dtype(column) or column.nunique() < _FEWEST_VALUES:
        return False
    return target.nunique() > 1 and 1 - column.corr(target) ** 2 < _EXACT


def _in_one_order(column: pd.Series, target: pd.Series) -> bool:
    """A change of unit or a rounding swaps nobody. Categories count by their mean rank."""
    rank = target.rank()
    is_amount = pd.api.types.is_numeric_dtype(column)
    other = column.rank() if is_amount else rank.groupby(column).transform("mean")
    if other.nunique() < 2 or rank.nunique() < 2 or abs(likeness := rank.corr(other)) < _NAMESAKE:
        return False
    # With ties put in the other's order, Kendall's tau counts only the pairs that disagree.
    ranks = rank.to_numpy(), np.sign(likeness) * other.to_numpy()
    tau = stats.kendalltau(np.lexsort(ranks).argsort(), np.lexsort(ranks[::-1]).argsort())[0]
    return bool((1 - tau) / 2 <= _OUT_OF_ORDER)

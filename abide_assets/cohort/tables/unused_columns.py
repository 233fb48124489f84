"""The participant table's columns that the study file does not name. They may hide a confound."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

import pandas as pd

from abide_assets.cohort.names import loose, name_words, one_spelling
from abide_assets.cohort.tables.cells import is_missing
from abide_assets.cohort.tables.connection_columns import connection_columns
from abide_assets.cohort.tables.covariates import FEW_CODES, Value, read_covariate
from abide_assets.cohort.tables.giveaways import CONFOUND_ROLES
from abide_assets.cohort.tables.read import Table
from abide_assets.cohort.tables.roster import open_table
from abide_assets.cohort.tables.usual_names import METHOD_WORDS, SITE_WORDS, usual_columns
from abide_assets.cohort.tables.visits import over_visits
from abide_assets.errors import InputError
from abide_assets.evaluation.columns import COVARIATE
from abide_assets.study.cohort import TableForm
from abide_assets.wording import CLINICAL_NAME

# Dates and free text have fewer subjects for each of their values.
_SUBJECTS_PER_CATEGORY = 4


class UnusedColumns(NamedTuple):
    """Each has a row per subject. `families` stands in for a `group` that is not set."""

    likely_confounds: pd.DataFrame
    others: pd.DataFrame
    families: pd.Series | None


def unused_columns(form: TableForm, subjects: Sequence[str]) -> UnusedColumns:
    """Free text, connections and what cannot be read are left out."""
    table = open_table(form)
    named = [*form.columns.by_role().values(), *form.covariates]
    used = {table.columns[at] for name in named for at in table.positions(name)}
    rows = defaultdict(list)
    for row, subject in enumerate(table.column(form.columns.subject)):
        rows[subject].append(row)
    visits = [rows[subject] for subject in subjects]

    families = None
    for name in [] if form.columns.group else usual_columns(table, "group"):
        if not table.problem_with(name):
            first = [min(known, default=None) for known in _names(table, name, visits)]
            if are_families(first):
                families, used = pd.Series(first, dtype=object), used | {name}
                break

    columns = {}
    for name in sorted(set(table.columns) - used - {"", *connection_columns(table)}):
        with suppress(ValueError, InputError):
            values = read_covariate(table.column(name))
            columns[name] = typed([over_visits(values[at] for at in own) for own in visits])
    likely = _take_likely_confounds(form, table, columns, visits)
    # A subject's `site` is only where most of their visits were.
    sites = _names(table, form.columns.site, visits) if form.columns.site else []
    if any(len(own) > 1 for own in sites):
        likely["site:every visit"] = typed(list(map(over_visits, sites)))
    index = pd.RangeIndex(len(subjects))
    return UnusedColumns(pd.DataFrame(likely, index), pd.DataFrame(columns, index), families)


def are_families(names: Sequence[str | None]) -> bool:
    """Whether the subjects fall into many small groups, and not, say, into yes and no."""
    sizes = Counter(filter(None, names))
    is_answer = sizes.keys() <= {"0", "1"} or {"yes", "y", "true"} & set(map(loose, sizes))
    return not is_answer and max(sizes.values()) <= max(12, len(names) / 10)


def likely_diagnoses(form: TableForm, table: Table) -> list[str]:
    """Beside a target: the columns of a few codes that are named like a diagnosis."""
    if not form.target or form.columns.diagnosis == "":
        return []
    used = {at for name in form.columns.by_role().values() for at in table.positions(name)}
    return [
        name
        for name in usual_columns(table, "diagnosis")
        if not table.problem_with(name)
        and used.isdisjoint(table.positions(name))
        and len({loose(cell) for cell in table.column(name) if not is_missing(cell)}) <= FEW_CODES
    ]


def _take_likely_confounds(
    form: TableForm, table: Table, columns: dict[str, pd.Series], visits: list[list[int]]
) -> dict[str, pd.Series]:
    """Removes from `columns` those named for a usual confound, or for how a scan was made."""
    likely = {}
    for role in CONFOUND_ROLES:
        for rank, name in enumerate(name for name in usual_columns(table, role) if name in columns):
            stands_in = rank == 0 and getattr(form.columns, role) is None
            likely[f"{role}:{name}" if stands_in else COVARIATE + name] = columns.pop(name)
    for name in likely_diagnoses(form, table):
        if name in columns:
            likely[COVARIATE + name] = columns.pop(name)
    for name in list(columns):
        words = set(name_words(name))
        if words & (SITE_WORDS | METHOD_WORDS) and not CLINICAL_NAME.search(name):
            kinds = typed(list(map(over_visits, _names(table, name, visits))))
            if _SUBJECTS_PER_CATEGORY * kinds.nunique() <= kinds.count() > 0:
                is_site = words & SITE_WORDS and form.columns.site is None
                likely[("site:" if is_site else COVARIATE) + name] = kinds
                del columns[name]
    return likely


def _names(table: Table, column: str, visits: Iterable[list[int]]) -> list[set[str]]:
    """What each subject's visits have in the column, as text."""
    cells = one_spelling(table.column(column))
    return [{cells[at] for at in own if not is_missing(cells[at])} for own in visits]


def typed(values: Sequence[Value]) -> pd.Series:
    words = any(isinstance(value, str) for value in values)
    return pd.Series(values, dtype=object if words else float)

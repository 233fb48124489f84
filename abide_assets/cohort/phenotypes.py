"""The cohort as a typed table, and everyone left out of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pandera.pandas as pa

from abide_assets.cohort.exclusions import exclusion_table
from abide_assets.cohort.participants import require_something_to_predict
from abide_assets.cohort.tables.unused_columns import typed, unused_columns
from abide_assets.cohort.target_copies import ROLES, target_copies, target_roles
from abide_assets.evaluation.columns import COVARIATE
from abide_assets.study.participant import Participant
from abide_assets.study.source import Cohort

SCHEMA = pa.DataFrameSchema(
    {
        "subject": pa.Column(str, unique=True),
        "label": pa.Column(
            "int64",
            [
                pa.Check.isin([0, 1]),
                pa.Check(lambda labels: labels.nunique() > 1, error="has cases and controls"),
            ],
        ),
        "site": pa.Column(str),
        "age": pa.Column("float64", pa.Check.ge(0), nullable=True),
        "sex": pa.Column(str, pa.Check.isin(["male", "female"]), nullable=True),
        "motion": pa.Column("float64", pa.Check.ge(0), nullable=True),
        "severity": pa.Column("float64", nullable=True),
        "group": pa.Column(str, nullable=True),
        "fold": pa.Column(str, nullable=True),
        "file_id": pa.Column(str, unique=True),
        f"^{COVARIATE}": pa.Column(regex=True, nullable=True, required=False),
    },
    strict=True,
    name="phenotypes",
)
_OF_A_NUMBER = SCHEMA.update_column(
    "label",
    dtype="float64",
    checks=[pa.Check(lambda values: values.nunique() > 2, error="has three values or more")],
)
_NUMBERS = {"label": "float64", "age": "float64", "motion": "float64", "severity": "float64"}


@dataclass(frozen=True)
class Phenotypes:
    """`table` follows SCHEMA and `exclusions` has subject and reason, both in subject order.

    The others have `table`'s rows. `likely_confounds` and `unused` are the columns that the study
    file does not name. `same_as_target` holds what was taken from the rest for being the target.
    """

    table: pd.DataFrame
    exclusions: pd.DataFrame
    likely_confounds: pd.DataFrame
    unused: pd.DataFrame
    same_as_target: pd.DataFrame


def schema_of(cohort: Cohort) -> pa.DataFrameSchema:
    return _OF_A_NUMBER if cohort.target else SCHEMA


def load_phenotypes(cohort: Cohort, downloads: Path) -> Phenotypes:
    people = cohort.people(downloads)
    require_something_to_predict(cohort, people)
    kept = [person for person in people if not person.excluded]
    covariates = {
        COVARIATE + name: typed([person.covariates[at] for person in kept])
        for at, name in enumerate(cohort.covariates)
    }
    form = cohort.form(downloads)
    unused = unused_columns(form, [person.subject for person in kept])
    table = _typed(kept).assign(**covariates)
    # Keeping relatives together is always safe, so it waits for no setting.
    if unused.families is not None:
        table["group"] = unused.families.astype(str).where(unused.families.notna())
    exclusions = exclusion_table({p.subject: p.excluded for p in people if p.excluded})
    likely, others = unused.likely_confounds, unused.others
    if not cohort.target:
        return Phenotypes(table.astype({"label": "int64"}), exclusions, likely, others, table[[]])

    if form.columns.diagnosis and form.columns.diagnosis not in cohort.covariates:
        table[f"{COVARIATE}diagnosis"] = typed([person.diagnosis for person in kept])
    known = pd.concat([table[[*ROLES, *covariates]], likely], axis=1)
    copies = target_copies(form, table["label"], known)
    # Without a column of its own, age is the target all the same, and not "not recorded".
    copies += [role for role in target_roles(form) if table[role].isna().all()]
    return Phenotypes(
        table.assign(**{name: float("nan") for name in copies if name in table}),
        exclusions,
        likely.drop(columns=copies, errors="ignore"),
        others.drop(columns=target_copies(form, table["label"], others)),
        known[copies],
    )


def _typed(people: Sequence[Participant]) -> pd.DataFrame:
    names = [name for name, column in SCHEMA.columns.items() if column.required]
    table = pd.DataFrame(map(vars, people), columns=names, dtype=object)
    # pandas 2 would turn a missing name into the text "None".
    return table.astype({name: _NUMBERS.get(name, str) for name in names}).where(table.notna())

"""Columns that are what a study predicts under another role, as far as their names tell."""

from abide_assets.cohort.tables.read import Table
from abide_assets.study.cohort import TableForm
from abide_assets.wording import CLINICAL_NAME

CONFOUND_ROLES = ("site", "age", "sex", "motion")


def find_giveaways(table: Table, cohort: TableForm) -> list[str]:
    if cohort.target:
        return [
            f"`columns.{role}` is the target's column. Point it at the one that holds the {role}."
            for role in ("subject", "site", "sex", "group", "fold", "diagnosis")
            if (name := getattr(cohort.columns, role))
            and table.positions(name) == table.positions(cohort.target)
        ]
    diagnosis, problems = table.positions(cohort.columns.diagnosis or ""), []
    for role in (*CONFOUND_ROLES, "group", "fold"):
        if (name := getattr(cohort.columns, role)) is None:
            continue
        if table.positions(name) == diagnosis:
            cause = "it is the diagnosis column"
        elif role in CONFOUND_ROLES and CLINICAL_NAME.search(name):
            cause = "it is a clinical assessment"
        else:
            continue
        problems.append(
            f"{name!r} gives the diagnosis away: {cause}. "
            f"Point `columns.{role}` at the column that holds the {role}."
        )
    return problems + [
        f"`covariates` lists {name!r}, which is the diagnosis column."
        for name in cohort.covariates
        if table.positions(name) == diagnosis
    ]

"""From a table's rows to one record per participant."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from difflib import get_close_matches
from functools import cache, partial
from typing import Any

from abide_assets.cohort.names import listing, loose, natural, one_spelling, report
from abide_assets.cohort.tables import cells
from abide_assets.cohort.tables.covariates import Value, read_covariate
from abide_assets.cohort.tables.read import Table, read_table
from abide_assets.cohort.tables.target_column import require_amounts
from abide_assets.cohort.tables.visits import LASTING, over_visits, usual_site
from abide_assets.errors import InputError, StudyError
from abide_assets.study.cohort import SexCodes, TableForm, each_code
from abide_assets.study.participant import Participant

FOOTER = re.compile(r"(totals?|sum|mean|average|sd)?\W*", re.I)
# A table with these columns is one of ABIDE's, which publishes its codes for sex.
_ABIDE_COLUMNS = ("SUB_ID", "SITE_ID", "DX_GROUP", "SEX")
_ABIDE_SEXES = SexCodes(male=1, female=2)


def open_table(cohort: TableForm) -> Table:
    names = cohort.columns.by_role().values()
    return read_table(cohort.table, [*names, *cohort.covariates], cohort.encoding, cohort.sheet)


def subjects_by_row(form: TableForm) -> list[str]:
    """As the table has them: unsorted, with those who are left out, and without a row of totals."""
    table = open_table(form)
    subjects = table.column(form.columns.subject)
    filled = [sum(map(bool, cells)) for _, cells in table.rows]
    while subjects and FOOTER.fullmatch(subjects[-1]) and filled[len(subjects) - 1] < max(filled):
        subjects.pop()
    return subjects


def read_roster(table: Table, cohort: TableForm, both_groups: bool = True) -> list[Participant]:
    """Everyone in the table, in the natural order of their names."""
    names = cohort.columns.by_role()
    wrong = {
        role: f"{problem} (`columns.{role}`)"
        for role, name in names.items()
        if (problem := table.problem_with(name))
    }
    columns = {role: table.column(name) for role, name in names.items() if role not in wrong}
    settings = list(wrong.values())
    settings += [f"{p} (`covariates`)" for p in map(table.problem_with, cohort.covariates) if p]
    if both_groups and "diagnosis" in columns:
        settings += _absent_groups(cohort, columns["diagnosis"])
    problems: list[str] = []
    values = _read_columns(table, cohort, columns, problems)
    if settings:
        raise StudyError(report(table.path, settings + problems))

    covariates = _read_covariates(table, cohort, problems)
    visits: dict[str, dict[int, dict[str, Any]]] = defaultdict(dict)
    for at, (line, _) in enumerate(table.rows):
        row = {role: column[at] for role, column in values.items()}
        # A row of totals may add up the codes of the diagnosis too, and a target.
        in_a_group = _label(cohort, row.get("diagnosis", "")) is not None
        if row["subject"] is None:
            blank = cells.is_missing(columns["subject"][at])
            has_target = row.get("target") is not None and at < len(table.rows) - 1
            if (in_a_group or has_target) and blank:
                problems.append(f"line {line} has no {names['subject']!r}. Fill it in.")
            continue
        if FOOTER.fullmatch(row["subject"]) and not in_a_group:
            continue
        visits[row["subject"]][line] = row | {"covariates": [values[at] for values in covariates]}
    for subject, rows in visits.items():
        problems += _contradictions(cohort, subject, rows)
    if problems:
        raise InputError(report(table.path, problems))
    return [_participant(cohort, [*visits[name].values()]) for name in sorted(visits, key=natural)]


def _contradictions(cohort: TableForm, subject: str, rows: dict[int, dict[str, Any]]) -> list[str]:
    """`rows` are the subject's visits, by line."""
    if len(rows) == 1:
        return []
    stated: dict[str, set[Any]] = {
        role: {row.get(role) for row in rows.values()} - {None} for role in LASTING
    }
    # Two codes for a case, say, do not contradict each other.
    diagnoses = [code for code in stated["diagnosis"] if not cells.is_missing(code)]
    stated["diagnosis"] = {_label(cohort, code) for code in diagnoses}
    return [
        f"subject {subject!r} is on lines {', '.join(map(str, list(rows)[:6]))}, as visits of one "
        f"person, but they differ in {getattr(cohort.columns, role)!r}. Make them agree."
        for role in LASTING
        if len(stated[role]) > 1
    ]


def _absent_groups(cohort: TableForm, diagnoses: list[str]) -> list[str]:
    controls = set(map(loose, each_code(cohort.control)))
    if both := [code for code in each_code(cohort.case) if loose(code) in controls]:
        return [f"`case` and `control` are both {both[0]!r}."]
    present = {loose(value): value for value in sorted(set(diagnoses))}
    unclaimed = present.keys() - controls - set(map(loose, each_code(cohort.case)))
    if not cohort.needs_both_groups and all(cells.is_missing(present[key]) for key in unclaimed):
        return []
    problems = []
    for setting in ("case", "control"):
        codes = each_code(getattr(cohort, setting))
        absent = [code for code in codes if loose(code) not in present]
        # Part of a cohort may lack a code, but a misspelt one would silently lose its subjects.
        problems += [
            f"`{setting}` has {code!r}, but column {cohort.columns.diagnosis!r} holds only "
            f"{listing(present.values())}."
            for code in absent
            if len(absent) == len(codes) or get_close_matches(loose(code), unclaimed)
        ]
    return problems


def _read_columns(
    table: Table, cohort: TableForm, columns: dict[str, list[str]], problems: list[str]
) -> dict[str, list[Any]]:
    """Typed values by role. Each column with unreadable cells adds one entry to `problems`."""
    readers: dict[str, Callable[[str], Any]] = {
        "diagnosis": str,
        "age": cells.read_amount,
        "motion": cells.read_amount,
        "severity": cells.read_number,
        "target": cells.read_number,
        "sex": partial(cells.read_sex, codes=cohort.sex_codes or _published_sex_codes(table)),
    }
    values: dict[str, list[Any]] = {}
    for role, column in columns.items():
        read = cache(readers.get(role, cells.read_name))
        if role in ("site", "group", "fold") or (role == "diagnosis" and cohort.target):
            column = one_spelling(column)
        values[role], faults = [], []
        for (line, _), cell in zip(table.rows, column, strict=True):
            try:
                values[role].append(read(cell))
            except ValueError as error:
                values[role].append(None)
                faults.append((line, f"{cell[:40]!r} {error}."))
        if role == "target" and (problem := _unusable_target(column)):
            problems.append(f"{cohort.columns.target!r} {problem}.")
        elif faults:
            name = getattr(cohort.columns, role)
            others = ", ".join(str(line) for line, _ in faults[1:6])
            if len(faults) > 6:
                others += ", ..."
            also = f" Also on line {others}" if others else ""
            problems.append(f"line {faults[0][0]} of {name!r}: {faults[0][1]}{also}")
        elif role in ("age", "motion", "severity") and column != columns.get("target"):
            try:
                cells.require_no_stand_in(values[role])
            except ValueError as error:
                problems.append(f"{getattr(cohort.columns, role)!r} {error}.")
    return values


def _unusable_target(column: list[str]) -> str | None:
    try:
        require_amounts(column)
    except ValueError as error:
        return str(error)
    return None


def _published_sex_codes(table: Table) -> SexCodes | None:
    if not all(map(table.positions, _ABIDE_COLUMNS)) or table.problem_with("SEX"):
        return None
    return _ABIDE_SEXES if {"1", "2"} & set(map(loose, table.column("SEX"))) else None


def _read_covariates(table: Table, cohort: TableForm, problems: list[str]) -> list[list[Value]]:
    covariates = []
    for name in cohort.covariates:
        try:
            covariates.append(read_covariate(table.column(name)))
        except ValueError as error:
            problems.append(f"{name!r} {error}.")
    return covariates


def _label(cohort: TableForm, diagnosis: str) -> int | None:
    for label, codes in ((1, cohort.case), (0, cohort.control)):
        if loose(diagnosis) in map(loose, each_code(codes)):
            return label
    return None


def _participant(cohort: TableForm, visits: list[dict[str, Any]]) -> Participant:
    values = {role: [visit[role] for visit in visits] for role in visits[0]}
    diagnosis = min(values.pop("diagnosis", [""]), key=lambda code: (cells.is_missing(code), code))
    covariates = tuple(map(over_visits, zip(*values.pop("covariates"), strict=True)))
    row: dict[str, Any] = {
        role: (usual_site if role == "site" else over_visits)(values[role]) for role in values
    }
    group = _label(cohort, diagnosis)
    label = row.pop("target", None) if cohort.target else group
    person = Participant(file_id=row["subject"], label=label, covariates=covariates, **row)
    if cohort.target:
        person = replace(person, diagnosis=None if cells.is_missing(diagnosis) else diagnosis)
        if cohort.only and group != int(cohort.only == "cases"):
            return replace(person, label=None).without(f"not among the {cohort.only}")
        if label is None:
            return person.without(f"no {cohort.columns.target or cohort.target}")
    elif label is None:
        if cells.is_missing(diagnosis):
            return person.without("no diagnosis")
        return person.without(f"diagnosis {diagnosis!r} is neither case nor control")
    blank = [role for role in ("site", "fold") if role in row and row[role] is None]
    return person.without(f"no {blank[0]}" if blank else None)

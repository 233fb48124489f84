"""Whose each new file is, and what a table says of them."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from abide_assets.cohort.names import listing, suggestion
from abide_assets.cohort.scans.file_patterns import Step
from abide_assets.cohort.scans.stacks.members import is_member
from abide_assets.cohort.subjects import SubjectIndex
from abide_assets.cohort.tables.roster import open_table, read_roster
from abide_assets.cohort.tables.unused_columns import likely_diagnoses
from abide_assets.errors import InputError, StudyError
from abide_assets.scoring.final_model import FinalModel
from abide_assets.study.cohort import Codes, Columns, SexCodes, TableForm
from abide_assets.study.parcellation import SUBJECT
from abide_assets.study.participant import Participant
from abide_assets.study.source import Cohort

_SET_SUBJECT = "Say where in a path the subject's name is, as in --subject 'sub-[^_/]+'."


@dataclass(frozen=True)
class OutsideTable:
    """The new subjects' table. What is not given here is as in the study's own table."""

    path: str | Path
    columns: Mapping[str, str] = field(default_factory=dict)
    case: Codes | None = None
    control: Codes | None = None
    # As {"male": 1, "female": 2}.
    sex_codes: Mapping[str, str | int] | None = None


def read_outside_table(
    outside: OutsideTable, cohort: Cohort, model: FinalModel
) -> tuple[list[Participant], TableForm]:
    """Everyone in it, and its form. Only the subject and what the model reads must be there."""
    for role in outside.columns.keys() - Columns.model_fields.keys():
        raise StudyError(f"--column {role}: {suggestion(role, list(Columns.model_fields))}")
    form, path = cohort.form(), Path(outside.path)
    predicted = "target" if form.target else "diagnosis"
    if "target" in outside.columns and not form.target:
        raise StudyError("--column target: this model tells two groups apart. Name the diagnosis.")
    required = {"subject", *model.covariates, *outside.columns}
    usual = form.columns.model_dump(
        include={predicted, "diagnosis", "site", "group", "age", "sex", "motion", *required},
        exclude_none=True,
    )
    names = {**usual, **outside.columns}
    form = form.model_copy(
        update={
            "table": path,
            "sheet": form.sheet if path.resolve() == form.table.resolve() else None,
            "columns": Columns(**names),
            "case": form.case if outside.case is None else outside.case,
            "control": form.control if outside.control is None else outside.control,
            "sex_codes": _sex_codes(outside.sex_codes) if outside.sex_codes else form.sex_codes,
            "covariates": tuple(model.further_covariates),
        }
    )
    table = open_table(form)
    for role in names.keys() & required:
        if problem := table.problem_with(names[role]):
            raise InputError(f"{path}: {problem} Name it with --column {role}=NAME.")
    for problem in filter(None, map(table.problem_with, form.covariates)):
        raise InputError(f"{path}: {problem} The model was trained with that covariate.")

    absent: dict[str, str | None] = {
        role: None for role, name in names.items() if not (name and table.positions(name))
    }
    # The study adjusts for such a column too, though its file does not name it.
    if "diagnosis" not in names and (likely := likely_diagnoses(form, table)):
        absent["diagnosis"] = likely[0]
    if predicted in absent:
        del absent[predicted]
        rows = [(line, [*cells, ""]) for line, cells in table.rows]
        table = replace(table, columns=[*table.columns, names[predicted]], rows=rows)
    columns = form.columns.model_copy(update=absent)
    form = form.model_copy(update={"columns": columns, "only": columns.diagnosis and form.only})
    people = read_roster(table, form, both_groups=False)
    return [replace(person, site=_site(person, form, cohort)) for person in people], form


def find_owners(
    files: Sequence[Path],
    pattern: str | None,
    listed: Sequence[Participant],
    stacked: Mapping[Path, str],
) -> list[Participant]:
    """Each file's subject, by `pattern` or by a name in `listed`. Any other file stands alone.

    `stacked` has the subjects of the scans that come from a file of several.
    """
    known = {person.subject: person for person in listed}
    index = SubjectIndex(known)
    anywhere = Step(f"*{SUBJECT}*", index)

    def owner(file: Path) -> str:
        if is_member(file):
            return stacked.get(file) or str(file.resolve())
        if pattern is not None:
            name = _named(file, pattern)
            return found[0] if (found := index.find(name)) else name
        try:
            claim = anywhere.owner(file, None) if known else None
        except InputError:
            raise InputError(f"{file} is named like several subjects. {_SET_SUBJECT}") from None
        return claim.subject if claim else str(file.resolve())

    names = [owner(file) for file in files]
    if known and known.keys().isdisjoint(names):
        raise InputError(
            f"No file is named after a subject of the table ({listing(known, 3)}). {_SET_SUBJECT}"
        )
    stranger = Participant("", "", label=None, site=None, excluded="not in the table")
    return [known.get(name) or replace(stranger, subject=name) for name in names]


def unlabelled_reasons(people: Sequence[Participant]) -> str:
    reasons = Counter(person.excluded for person in people if person.label is None)
    return "; ".join(f"{reason}: {count}" for reason, count in reasons.most_common(4))


def _sex_codes(codes: Mapping[str, str | int]) -> SexCodes:
    try:
        return SexCodes(**codes)
    except ValueError:
        raise StudyError("Give a code for each sex, as in --sex-codes male=1,female=2.") from None


def _site(person: Participant, form: TableForm, cohort: Cohort) -> str | None:
    if form.columns.site is None or person.site is None:
        return None
    return cohort.site_of(person.site)


def _named(file: Path, pattern: str) -> str:
    try:
        matches = list(re.finditer(pattern, file.as_posix()))
    except re.error as error:
        raise StudyError(f"--subject {pattern!r} is no regular expression: {error}.") from None
    if not matches or not (name := matches[-1][min(1, matches[-1].re.groups)]):
        raise InputError(f"{file} does not match --subject {pattern!r}.")
    return name

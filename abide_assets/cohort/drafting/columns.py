"""Which columns hold the site, age, sex, motion and family, and which are worth adjusting for."""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from abide_assets.cohort.drafting.groups import Groups, count_codes
from abide_assets.cohort.drafting.questions import Questions
from abide_assets.cohort.drafting.table import readable
from abide_assets.cohort.names import listing, name_words
from abide_assets.cohort.participants import read_participants
from abide_assets.cohort.tables.cells import is_missing
from abide_assets.cohort.tables.covariates import read_covariate
from abide_assets.cohort.tables.giveaways import CONFOUND_ROLES
from abide_assets.cohort.tables.read import Table
from abide_assets.cohort.tables.unused_columns import are_families
from abide_assets.cohort.tables.usual_names import USUAL_NAMES, usual_columns
from abide_assets.errors import AbideError
from abide_assets.study.cohort import UNKNOWN_CODES, Columns, TableForm
from abide_assets.wording import CLINICAL_NAME

# Matched against a column's name in lower-case words: "AgeAtScan (y)" is "age at scan y".
_LOOSER_NAMES = {
    "site": r"\b(site|centre|center|scanner)( (id|name|code))?$",
    "age": r"^((interview|scan|mri|current) )?age( (at )?(scan|mri))?( in)?( (y|yr|yrs|years))?$",
    "sex": r"\b(sex|gender)\b",
    "motion": r"\bmean (fd|framewise)|\b(fd|displacement) mean|^meanfd|^framewise displacement$",
    "group": r"^(family|fam|twin|twin pair|sibling|household) (id|no|number|code)$",
}
_FULL_IQ = r"^(fs|f|full ?\d?( scale)? ?)?iq( (total|full|score))?$|^(wasi|wisc|wais) (fs|f)?iq$"
# Of the columns of each kind the fullest is proposed. Symptoms and medication never are: they
# follow from the condition, and adjusting for them would remove it.
_COVARIATES = (
    (_FULL_IQ, r"^(v|p|nv|verbal |performance |nonverbal )iq$"),
    (r"^handedness( (category|scores?))?$|^hand$",),
    (r"^(years (of )?)?edu(cation)?( years)?$",),
    (r"^(scanner|manufacturer|vendor)( (model|type|name))?$",),
    (r"^(head )?coil$",),
    (r"^eyes?( (status|open|closed))",),
)
_PERSON = r"^(subject|subj|sub|participant|person|patient|individual)( (id|no|number|code))?$"


@dataclass
class ColumnGuess:
    roles: dict[str, str]
    covariates: list[str] = field(default_factory=list)
    sex_codes: str | dict[str, str] | None = None


def guess_columns(
    table: Table, required: dict[str, str], groups: Groups, questions: Questions
) -> ColumnGuess:
    """`required` has the subject's and the diagnosis's columns, as far as they are known."""
    guess = ColumnGuess(dict(required))
    for role in USUAL_NAMES:
        if role in ("subject", "diagnosis"):
            continue
        named = [*usual_columns(table, role), *_matching(table, _LOOSER_NAMES.get(role))]
        if role == "group":
            named = _relatives(table, named, required.get("subject"))
        if named := [name for name in named if name not in guess.roles.values()]:
            guess.roles[role] = named[0]
    _try_columns(table, guess, groups, questions)
    for kinds in _COVARIATES:
        named = [name for kind in kinds for name in _fullest(table, _matching(table, kind))]
        taken = [*guess.roles.values(), *guess.covariates]
        usable = [name for name in named if name not in taken and _is_covariate(table, name)]
        guess.covariates += usable[:1]
    return guess


def _matching(table: Table, pattern: str | None) -> list[str]:
    names = [name for name in readable(table) if not CLINICAL_NAME.search(name)]
    return [name for name in names if pattern and re.search(pattern, " ".join(name_words(name)))]


def _fullest(table: Table, names: list[str]) -> list[str]:
    return sorted(names, key=lambda name: sum(map(is_missing, table.column(name))))


def _is_covariate(table: Table, name: str) -> bool:
    try:
        known = [value for value in read_covariate(table.column(name)) if value is not None]
    except (ValueError, AbideError):
        return False
    return len(set(known)) > 1 and 2 * len(known) >= len(table.rows)


def _relatives(table: Table, families: list[str], subject: str | None) -> list[str]:
    """The family, or the person where each row is a visit with a name of its own."""
    families = [
        name
        for name in families
        if name in readable(table)
        and are_families(list(count_codes(table.column(name)).elements()))
    ]
    if subject is None:
        return families
    scans = len(set(table.column(subject)))
    named = [*usual_columns(table, "subject"), *_matching(table, _PERSON)]
    counts = {name: count_codes(table.column(name)) for name in named if name in readable(table)}
    people = [name for name, count in counts.items() if 2 < len(count) < min(scans, count.total())]
    if not people:
        return families
    repeated = {person for person, visits in counts[people[0]].items() if visits > 1}
    # A family will do only if it also keeps every person's visits together.
    for family in families:
        rows = zip(table.column(people[0]), table.column(family), strict=True)
        homes = {(person, home) for person, home in rows if person in repeated}
        if len(homes) == len(repeated) and not any(is_missing(home) for _, home in homes):
            return [family]
    return people


def _try_columns(table: Table, guess: ColumnGuess, groups: Groups, questions: Questions) -> None:
    """Each is read as a study would read it. One that may be a confound is never dropped."""
    predicted = "target" if "target" in guess.roles else "diagnosis"
    if not {"subject", predicted} <= guess.roles.keys():
        return
    required = {role: guess.roles[role] for role in ("subject", predicted)}
    settings: dict[str, Any] = {"table": table.path, "target": required.get("target")}
    if predicted == "diagnosis":
        codes: Counter[str] = count_codes(table.column(required["diagnosis"]))
        groups = groups if all(groups) else Groups(list(codes)[:1], list(codes)[1:])
        if not all(groups):
            return
        settings |= groups._asdict()

    def problem(**optional: str) -> str | None:
        try:
            read_participants(TableForm(columns=Columns(**required, **optional), **settings))
        except AbideError as error:
            return str(error).removeprefix(str(table.path)).lstrip(": ")
        return None

    if fault := problem():
        questions.mark("table", fault)
        return
    for role, name in list(guess.roles.items()):
        if role in required or not (fault := problem(**{role: name})):
            continue
        if "`sex_codes" in fault:
            guess.sex_codes = _ask_sex_codes(table, name, questions)
            continue
        questions.mark(f"columns.{role}", f"How to use {name!r} as the {role}: {fault}")
        if role == "severity":
            del guess.roles[role]
        elif role in CONFOUND_ROLES and _is_covariate(table, name):
            guess.covariates.append(guess.roles.pop(role))


def _ask_sex_codes(table: Table, name: str, questions: Questions) -> str | dict[str, str]:
    codes = sorted(count_codes(table.column(name)))
    text = f"Which of {listing(codes)} in {name!r} is male."
    if len(codes) == 2 and (male := questions.ask("sex_codes", text, codes)):
        return {"male": male, "female": next(code for code in codes if code != male)}
    questions.open["sex_codes"] = f"{text} Write {{ male = ..., female = ... }}."
    return UNKNOWN_CODES

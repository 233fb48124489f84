"""Finds each new subject's measures, in the columns that a model was trained on."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from abide_assets.cohort.measures.join import in_columns, join_tables
from abide_assets.cohort.measures.one_table import read_one_table
from abide_assets.cohort.measures.owners import Owners, spellings
from abide_assets.cohort.measures.read import about_measures, by_owner, measure_files
from abide_assets.cohort.measures.unlike import unlike_rows
from abide_assets.cohort.names import listing
from abide_assets.cohort.scans.file_patterns import Step
from abide_assets.cohort.scans.stacks.members import is_member
from abide_assets.cohort.subjects import SubjectIndex, bare
from abide_assets.errors import InputError
from abide_assets.scoring.final_model import FinalModel
from abide_assets.study.parcellation import SUBJECT
from abide_assets.study.participant import Participant
from abide_assets.study.study import Study
from abide_assets.wording import joined

# A table, a folder of them or a pattern, or several. `NAME=` in front names a set of measures.
Patterns = str | Path | Sequence[str | Path]


class NewMeasures(NamedTuple):
    # For each of the model's sets of measures, those of whoever has them, by subject.
    values: dict[str, pd.DataFrame]
    notes: list[str]


def find_measures(
    study: Study,
    final: FinalModel,
    patterns: Patterns,
    files: Sequence[Path],
    people: Sequence[Participant],
    option: str = "--measure-files",
) -> NewMeasures:
    """`people` has each file's owner. `option` is how the user gives `patterns`."""
    given, model = _by_name(patterns, final.recipe.measures, option), final.about["model"]
    subjects = list(dict.fromkeys(person.subject for person in people))
    found = NewMeasures({}, [])
    for name, columns in final.about.get("measures", ()):
        values = pd.DataFrame(columns=columns, dtype=np.float32)
        if name in given:
            with about_measures(option):
                values = _of_people(_read(study, name, given[name], columns), files, people)
                for reason in unlike_rows(values, *final.about["usual_measures"][name])[:1]:
                    raise InputError(reason)
        lacking = [subject for subject in subjects if subject not in values.index]
        whose = f"of {listing(lacking, 3)}"
        if lacking and not final.learner.adds_measures:
            mend = f"The tables lack those {whose}." if name in given else f"Give {option}."
            raise InputError(f"{model} needs each subject's measures {name!r}. {mend}")
        if lacking:
            found.notes.append(
                f"{len(lacking)} of {len(subjects)} subjects are scored without the measures "
                f"{name!r}, so the model's figures do not hold for them. "
                + (f"The tables lack those {whose}." if name in given else f"Give {option}.")
            )
        found.values[name] = values
    return found


def people_in_tables(
    study: Study, final: FinalModel, tables: Sequence[str | Path], listed: Sequence[Participant]
) -> list[Participant]:
    """For a model of one set of measures and no scans: everyone who has them."""
    ((name, columns),) = final.about["measures"]
    with about_measures(f"{final.about['model']} reads tables of measures"):
        names = _read(study, name, list(map(str, tables)), columns).index
        if names.empty:
            raise InputError("nobody has a row in all of them.")
    known = {person.subject: person for person in listed}
    owner = Owners({subject: subject for subject in known})
    stranger = Participant("", "", label=None, site=None, excluded="not in the table")
    return [known.get(owner(name) or "") or replace(stranger, subject=name) for name in names]


def _by_name(patterns: Patterns, names: Sequence[str], option: str) -> dict[str, list[str]]:
    given: dict[str, list[str]] = {}
    for text in map(str, [patterns] if isinstance(patterns, str | Path) else patterns):
        name, _, pattern = text.partition("=")
        if not names:
            raise InputError(f"This model reads no measures. Remove {option}.")
        if name not in names and len(names) > 1:
            raise InputError(
                f"This model reads the measures {joined(list(names))}. Say which {text} holds, "
                f"as in {names[0]}={text}."
            )
        name, pattern = (name, pattern) if name in names and pattern else (names[0], text)
        given.setdefault(name, []).append(pattern)
    return given


def _read(study: Study, name: str, patterns: list[str], columns: list[str]) -> pd.DataFrame:
    """Indexed by the names in the tables, each in one spelling."""
    trained, spelt = study.measures[name], dict[str, str]()
    section = trained.model_copy(update={"subject": None})
    subject = trained.subject or study.cohort.form().columns.subject

    def owner(written: str) -> str:
        return spelt.setdefault(bare(spellings(written)[-1]), spellings(written)[-1])

    files = [file for one in patterns for file in measure_files(str(Path(one).expanduser()))]
    tables = {
        file: by_owner(file, read_one_table(file, section, subject, skip_text=True), owner)
        for file in files
    }
    # A table that the model has no use for must not leave out those whom it lacks.
    wanted = {column.rpartition("/")[2].casefold() for column in columns}
    tables = {
        file: table
        for file, table in tables.items()
        if any(column.rpartition("/")[2].casefold() in wanted for column in table)
    }
    return in_columns(join_tables(tables), columns, joined(patterns))


def _of_people(
    values: pd.DataFrame, files: Sequence[Path], people: Sequence[Participant]
) -> pd.DataFrame:
    """A subject's row has their name, or else a name that is in one of their files' names."""
    by_name = Owners({name: name for name in values.index})
    anywhere = Step(f"*{SUBJECT}*", SubjectIndex(values.index))
    rows: dict[str, str] = {}
    for file, person in zip(files, people, strict=True):
        is_named = person.subject != str(file.resolve())
        row = by_name(person.subject) if is_named else None
        if row is None and not is_member(file) and (claim := anywhere.owner(file, None)):
            # As where subject 50003 is Pitt_0050003 in its files.
            is_theirs = bare(person.subject) in map(bare, claim.subject.split("_"))
            row = claim.subject if is_theirs or not is_named else None
        if row is not None:
            rows.setdefault(person.subject, row)
    if not rows:
        raise InputError(
            f"the tables are of {listing(values.index, 3) or 'nobody'}, and no file is named "
            "after one of them. Say where in a path the subject's name is, with --subject."
        )
    return values.loc[list(rows.values())].set_axis(list(rows))


def rows_of(measures: Mapping[str, pd.DataFrame], subjects: list[str]) -> dict[str, np.ndarray]:
    """As a sample holds them."""
    return {name: one.reindex(subjects).to_numpy(np.float32) for name, one in measures.items()}

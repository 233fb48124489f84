"""A first study file for a folder of data, saying what was found and what was not."""

from collections.abc import Callable, Sequence
from pathlib import Path

from abide_assets.cohort.drafting.columns import guess_columns
from abide_assets.cohort.drafting.draft import Draft
from abide_assets.cohort.drafting.files import could_be_scan, list_files
from abide_assets.cohort.drafting.groups import (
    CASES,
    CONTROLS,
    Groups,
    count_codes,
    diagnosis_columns,
    guess_diagnosis,
    guess_groups,
)
from abide_assets.cohort.drafting.name_patterns import find_owners
from abide_assets.cohort.drafting.named_groups import (
    group_codes,
    groups_of,
    sites_by_name,
    subjects_by_name,
)
from abide_assets.cohort.drafting.parcellations import find_parcellations
from abide_assets.cohort.drafting.questions import Questions, as_choices, each_word
from abide_assets.cohort.drafting.side_tables import write_side_table
from abide_assets.cohort.drafting.site_folders import apart_by_site
from abide_assets.cohort.drafting.split_tables import joined_rows
from abide_assets.cohort.drafting.table import (
    TableGuess,
    examine_table,
    guess_id_column,
    guess_table,
    readable,
    subject_names,
)
from abide_assets.cohort.names import listing, natural
from abide_assets.cohort.simulate import is_simulated
from abide_assets.cohort.tables.cells import is_missing
from abide_assets.cohort.tables.read import Table, read_table
from abide_assets.errors import InputError


def draft_study(
    folder: Path,
    study_file: Path,
    case: Sequence[str] = (),
    control: Sequence[str] = (),
    prompt: Callable[[str], str] | None = None,
    target: str | None = None,
) -> str:
    """Commented TOML, with paths relative to `study_file`. Tables that it needs are put beside it.

    What the folder does not tell is put to `prompt`, and without an answer is marked TODO.
    """
    draft = Draft(folder.resolve(), study_file.resolve(), Questions(prompt))
    files, given = list_files(draft.folder), Groups(case, control)
    guess, faults = guess_table(draft.folder, files, given, draft.questions, target)
    if target:
        draft.target = _target_column(folder, guess, faults, target)
    table, subject = None, None
    if (not guess or not guess.has_diagnosis) and (rows := joined_rows(draft.folder, files, given)):
        guess = examine_table(_new_table(draft, rows, "A table in several parts"), files, given)
        table, subject = guess.table, guess_id_column(guess, draft.questions)
    elif guess:
        table, subject = guess.table, guess_id_column(guess, draft.questions)
        draft.simulated = is_simulated(table.path.parent)
        draft.findings.append(
            f"{table.path.relative_to(draft.folder)}, with {_count(table, subject)}."
        )
        if subject and not guess.has_diagnosis:
            table = _with_groups_of_paths(draft, files, given, table, subject)
    elif faults:
        draft.questions.mark("table", f"Which file is the participant table. {faults[0]}")
    elif table := _table_of_paths(draft, files, given):
        subject = table.columns[0]

    if table and subject:
        find_parcellations(draft, files, table, subject)
        table = _those_with_scans(draft, table, subject)
    if table:
        (_describe_target if target else _describe_table)(draft, table, subject, given)
    return draft.text()


def _target_column(folder: Path, guess: TableGuess | None, faults: list[str], target: str) -> str:
    if guess is None:
        why = f" {faults[0]}" if faults else ""
        raise InputError(f"--target names a column, but {folder} has no participant table.{why}")
    if problem := guess.table.problem_with(target):
        raise InputError(f"{guess.table.path}: {problem} (--target)")
    return guess.table.columns[guess.table.positions(target)[0]]


def _describe_target(draft: Draft, table: Table, subject: str | None, given: Groups) -> None:
    """A diagnosis is only a confound here, so it is named if it is plain, and never asked for."""
    draft.table = table.path
    names = [name for name in readable(table) if name not in (subject, draft.target)]
    known = {"subject": subject, "target": draft.target}
    if len(likely := diagnosis_columns(table, names, given)) == 1:
        known["diagnosis"] = likely[0]
        draft.groups = Groups(*(as_choices(typed, table.column(likely[0])) for typed in given))
    values = table.column(str(draft.target))
    rated = {
        who
        for who, cell in zip(table.column(subject or str(draft.target)), values, strict=True)
        if not is_missing(cell)
    }
    draft.findings.append(f"The target {draft.target!r}, for {len(rated):,} subjects.")
    draft.rated = len(rated & set(draft.used[0].runs) if draft.used else rated)
    required = {role: name for role, name in known.items() if name}
    draft.columns = guess_columns(table, required, draft.groups, draft.questions)


def _count(table: Table, subject: str | None) -> str:
    if subject is None:
        return f"{len(table.rows):,} rows"
    return f"{len(subject_names(table, subject)):,} subjects"


def _new_table(draft: Draft, rows: list[list[str]], what: str) -> Table:
    path = write_side_table(draft.study_file, "participants", rows)
    draft.findings.append(f"{what}: wrote {path.name}, with {len(rows) - 1:,} subjects.")
    return read_table(path, rows[0])


def _table_of_paths(draft: Draft, files: list[Path], given: Groups) -> Table | None:
    scans = list(filter(could_be_scan, files))
    codes = group_codes(scans, given)
    if scans and not codes and not any(given) and draft.questions.prompt:
        text = f"There is no table. Which words in paths such as {str(scans[0])!r} are the groups."
        codes = each_word(draft.questions.ask("table", text) or "")
    groups = groups_of(scans, codes or sorted(CASES | CONTROLS))
    if len(groups) == len(set(groups.values())) > 1:
        draft.questions.open["table"] = (
            f"Each group has one file ({listing(map(str, groups), 4)}), but a study reads a file "
            "for each subject or one for everyone. Join them along the subjects' axis, write a "
            "table with a subject and a diagnosis for each scan in that order, and run "
            "`abide init` again."
        )
        return None
    owners = subjects_by_name(groups) if codes and groups else {}
    owners = apart_by_site(draft.folder, owners, draft.questions)
    subjects = {name: groups[file] for file, name in owners.items()}
    typed = set(each_word(" ".join([*given.case, *given.control])))
    if not typed <= set(subjects.values()):
        raise InputError(
            f"{draft.folder} has no participant table, and the scans' paths do not show the groups "
            f"{listing([*given.case, *given.control])}. Correct --case and --control."
        )
    if len(set(subjects.values())) < 2:
        draft.questions.open["table"] = (
            "Which file is the participant table. If the scans' paths hold the groups, name them "
            "to `abide init` with --case and --control."
        )
        return None
    columns = {"diagnosis": subjects}
    if sites := sites_by_name(owners, groups):
        columns["site"] = sites
    rows = [
        [name, *(of[name] for of in columns.values())] for name in sorted(subjects, key=natural)
    ]
    return _new_table(draft, [["subject", *columns], *rows], "The groups, in the scans' paths")


def _with_groups_of_paths(
    draft: Draft, files: list[Path], given: Groups, table: Table, subject: str
) -> Table:
    """A table without the diagnosis gets it from the paths, if each subject has one there."""
    owned = find_owners(filter(could_be_scan, files), subject_names(table, subject))
    codes = [code for code in group_codes(list(owned), given) if not code.isdecimal()]
    pairs = {(owned[file][0], code) for file, code in groups_of(owned, codes).items()}
    groups = dict(pairs)
    if len(set(groups.values())) < 2 or len(groups) < len(pairs) or table.positions("diagnosis"):
        return table
    rows = zip(table.column(subject), table.rows, strict=True)
    body = [[*cells, groups.get(name, "")] for name, (_, cells) in rows]
    return _new_table(
        draft, [[*table.columns, "diagnosis"], *body], "The groups, in the scans' paths"
    )


def _those_with_scans(draft: Draft, table: Table, subject: str) -> Table:
    """A study refuses a table most of whose subjects have no file, as a sign of a wrong pattern."""
    scanned = {name for guess in draft.used for name in guess.runs}
    if not scanned or all(
        2 * len(guess.runs) >= len(subject_names(table, subject)) for guess in draft.used
    ):
        return table
    rows = zip(table.column(subject), table.rows, strict=True)
    kept = [cells for name, (_, cells) in rows if name in scanned]
    return _new_table(draft, [table.columns, *kept], "Scans of under half of them")


def _describe_table(draft: Draft, table: Table, subject: str | None, given: Groups) -> None:
    draft.table = table.path
    names = [name for name in readable(table) if name != subject]
    diagnosis = guess_diagnosis(table, names, given, draft.questions)
    if diagnosis:
        codes = count_codes(table.column(diagnosis))
        draft.groups = guess_groups(diagnosis, codes, given, draft.questions)
        found = [f"{name!r} ({count:,})" for name, count in codes.most_common(8)]
        draft.findings.append(f"Groups in {diagnosis!r}: {', '.join(found)}.")
        people = dict(zip(table.column(subject or diagnosis), table.column(diagnosis), strict=True))
        scanned = [people[name] for name in draft.used[0].runs] if draft.used else []
        draft.counts = count_codes(scanned) or codes
    required = {"subject": subject, "diagnosis": diagnosis}
    known = {role: name for role, name in required.items() if name}
    draft.columns = guess_columns(table, known, draft.groups, draft.questions)

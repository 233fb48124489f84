"""Reads a `[measures.NAME]` table of the study file into a row for each subject."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from abide_assets.cohort.measures.giveaways import require_no_giveaway
from abide_assets.cohort.measures.join import join_tables
from abide_assets.cohort.measures.one_table import read_one_table
from abide_assets.cohort.measures.owners import Owners
from abide_assets.cohort.names import listing, loose
from abide_assets.cohort.scans.file_patterns import anyones_files
from abide_assets.cohort.tables.read import WORKBOOKS
from abide_assets.errors import InputError
from abide_assets.study.cohort import TableForm
from abide_assets.study.measures import Measures

MAX_FILES = 1000
_TABLES = (".tsv", ".csv", ".txt", *WORKBOOKS)


class MeasureTable(NamedTuple):
    # Indexed by subject, with only those who have the measures.
    values: pd.DataFrame
    files: list[Path]
    # What a user should verify.
    notes: list[str]

    @property
    def key(self) -> list[Any]:
        """What to fingerprint: the contents as they are read, whichever files they came in."""
        return [list(self.values.index), list(self.values.columns), self.values.to_numpy()]


def measure_files(pattern: str) -> list[Path]:
    """A folder stands for all the tables below it."""
    files = anyones_files(pattern)
    if Path(pattern).is_dir():
        files = [file for file in anyones_files(f"{pattern}/**/*") if file.suffix in _TABLES]
    # Excel keeps a file such as ~$table.xlsx beside one that is open.
    files = [file for file in files if not file.name.startswith("~$")]
    if not files:
        raise InputError(f"no file matches {pattern}. Put the tables there, or mend the path.")
    if len(files) > MAX_FILES:
        raise InputError(
            f"{len(files):,} files match {pattern}, and the limit is {MAX_FILES:,}. "
            "Give tables with a row per subject."
        )
    return files


def read_measures(
    name: str, section: Measures, people: pd.DataFrame, left_out: list[str], form: TableForm
) -> MeasureTable:
    """`people` has subject, file_id and label. Those `left_out` still own their rows."""
    names = {subject: subject for subject in left_out}
    for column in ("file_id", "subject"):
        names |= dict(zip(people[column], people["subject"], strict=True))
    owner, label = Owners(names), people.set_index("subject")["label"]
    with about_measures(f"[measures.{name}]"):
        files = measure_files(section.files)
        for file in files:
            if form.table.exists() and file.samefile(form.table):
                raise InputError(
                    f"`files` matches the participant table, {file}, which holds what is to be "
                    "predicted. Narrow `files`, or keep the measures in a table of their own."
                )
        tables = {file: read_one_table(file, section, form.columns.subject) for file in files}
        owned = {file: by_owner(file, table, owner) for file, table in tables.items()}
        used = {file: one[one.index.isin(label.index)] for file, one in owned.items()}
        used = {file: one for file, one in used.items() if one.size}
        if not used:
            raise InputError(_nobody(tables, owner))
        for file, table in used.items():
            require_no_giveaway(table, label, form, file)
        values = join_tables(used)
        # Each site's table may be too small to show it.
        require_no_giveaway(values, label, form, section.files)
        if len(values) < len(label) / 4:
            file = min(used, key=lambda file: len(used[file].dropna(how="all")))
            raise InputError(
                f"only {len(values):,} of {len(label):,} subjects have all of the measures, and "
                f"{file} has the fewest. Add their rows, or narrow `files`."
            )
    notes = []
    if unused := [file.name for file, one in owned.items() if not one.size]:
        notes.append(f"Tables of {name} with no measures of anyone listed: {listing(unused, 6)}.")
    written = {loose(column) for table in used.values() for column in table}
    if twofold := [column for column in values if loose(column) not in written]:
        notes.append(
            f"Tables of {name} share columns but not their values, so each counts as a measure "
            f"of its own: {listing(twofold, 4)}."
        )
    if absent := list(label.index.difference(values.index, sort=False)):
        notes.append(f"No {name}, as a table has no row or only zeros: {listing(absent, 6)}.")
    return MeasureTable(values, files, notes)


def by_owner(file: Path, table: pd.DataFrame, owner: Callable[[str], str | None]) -> pd.DataFrame:
    """Without the rows that are nobody's."""
    try:
        owners = [owner(written) if written else None for written in table.index]
    except InputError as error:
        raise InputError(f"{file}: {error}") from None
    return table.set_axis(pd.Index(owners, dtype=object))[[name is not None for name in owners]]


@contextmanager
def about_measures(place: str) -> Iterator[None]:
    """The table reader's advice is for a participant table, whose keys are in `[cohort]`."""
    try:
        yield
    except InputError as error:
        message = str(error).replace("`table` in [cohort]", "`files`").replace(" in [cohort]", "")
        raise InputError(f"{place}: {message}") from None


def _nobody(tables: dict[Path, pd.DataFrame], owner: Owners) -> str:
    file, table = max(tables.items(), key=lambda item: item[1].size)
    if not table.size:
        return f"{file} has no column of numbers."
    return (
        f"no subject matches. {file} has {listing(table.index, 3)}, and the participant table "
        f'has {owner.examples()}. Spell them alike, or name their column with `subject = "..."`.'
    )

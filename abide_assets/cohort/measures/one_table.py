"""Reads one table of measures, with its subjects as it spells them."""

from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np
import pandas as pd

from abide_assets.cohort.measures import freesurfer
from abide_assets.cohort.measures.numbers import doubtful_comma, read_column
from abide_assets.cohort.names import loose, report
from abide_assets.cohort.tables.read import Table, read_table
from abide_assets.cohort.tables.usual_names import USUAL_NAMES
from abide_assets.errors import InputError
from abide_assets.study.measures import Measures

_SUBJECT_NAMES = (*USUAL_NAMES["subject"], "subjid", "file_id", "eid", "fsid")
# With fewer, a row of zeros may be what was measured.
_MANY_COLUMNS = 5


def read_one_table(
    path: Path, section: Measures, subject: str | None, skip_text: bool = False
) -> pd.DataFrame:
    """`subject` is the participant table's column of subjects, which this one may have too."""
    named = [section.subject] if section.subject else [*filter(None, [subject]), *_SUBJECT_NAMES]
    table = read_table(path, named, section.encoding, section.sheet)
    columns = list(zip(*(cells for _, cells in table.rows), strict=True))
    corner, header = next(filter(freesurfer.is_corner, table.columns), ""), table.columns
    if freesurfer.is_corner(header[0]) and freesurfer.is_transposed(list(columns[0])):
        header = [corner, *columns[0]]
        columns = [tuple(table.columns[1:]), *(tuple(cells[1:]) for _, cells in table.rows)]
        of_subjects = [0]
    else:
        of_subjects = _subject_columns(table, named, required=bool(section.subject))
    subjects = columns[of_subjects[0]]

    values: dict[str, np.ndarray] = {}
    read, problems = [], []
    for at, (column, cells) in enumerate(zip(header, columns, strict=True)):
        # Tables that were pasted side by side each begin with their corner.
        if freesurfer.is_corner(column):
            if at not in (of_subjects[0], 0) and cells != subjects and not section.subject:
                raise InputError(
                    f"{path}: {column!r} lists other subjects than {corner!r}, or in another "
                    "order. Give the tables as FreeSurfer wrote them."
                )
            corner = column
        if at in of_subjects or cells == subjects or _is_left_out(column, section):
            continue
        name = freesurfer.measure_name(corner, column)
        try:
            numbers = read_column(cells)
        except ValueError as error:
            problems.append(
                f"{column!r} holds {str(error)[:40]!r}, which is no number. Correct it, write "
                "n/a, or list the column under `ignore`."
            )
            continue
        if freesurfer.writes_zero_for_absent(corner):
            numbers[numbers == 0] = np.nan
        earlier = values.setdefault(name, numbers)
        if not (freesurfer.is_whole_brain(name) or np.array_equal(earlier, numbers, True)):
            raise InputError(f"{path}: two columns are named {column!r}, and differ. Rename one.")
        read.append(cells)
    if problems and not skip_text:
        raise InputError(report(path, problems))
    if cell := doubtful_comma(read):
        raise InputError(
            f"{path}: the comma in {cell!r} may mark thousands or decimals. Save the numbers "
            "with decimal points, and without separators."
        )
    frame = pd.DataFrame(values, index=list(subjects), dtype=float)
    return _without_failures(frame.dropna(axis="columns", how="all"))


def _subject_columns(table: Table, named: list[str], required: bool) -> list[int]:
    """The first of them is used. The others are no measures either."""
    if required and (problem := table.problem_with(named[0])):
        raise InputError(f"{table.path}: {problem}")
    found = [at for name in (*named, *_SUBJECT_NAMES) for at in table.positions(name)]
    corners = [at for at, column in enumerate(table.columns) if freesurfer.is_corner(column)]
    if found or corners:
        return [*found, *corners] if required else [*corners, *found]
    # pandas and R number the rows in a first column with no name.
    first = [cells[0] for _, cells in table.rows]
    counts = any(first == [str(n + start) for n in range(len(first))] for start in (0, 1))
    if counts and loose(table.columns[0]) in ("", "index", "unnamed: 0", "x"):
        raise InputError(
            f"{table.path}: the first column only numbers the rows. Name the column of subjects "
            'with `subject = "..."`.'
        )
    return [0]


def _is_left_out(column: str, section: Measures) -> bool:
    """A column with no name numbers the rows, which are often in the order of the groups."""
    unnamed = loose(column) in ("", "index") or loose(column).startswith("unnamed: ")
    ignored = any(
        loose(column) == loose(pattern) or fnmatchcase(loose(column), loose(pattern))
        for pattern in section.ignore
    )
    return unnamed or ignored or freesurfer.is_of_quality(column)


def _without_failures(frame: pd.DataFrame) -> pd.DataFrame:
    """A subject whose processing failed is often written as zeros."""
    own = frame.loc[:, [not freesurfer.is_whole_brain(name) for name in frame.columns]]
    filled = (own.fillna(0) != 0).mean(axis="columns").to_numpy()
    is_dense = not (filled > 0).any() or np.median(filled[filled > 0]) > 0.75
    if own.shape[1] >= _MANY_COLUMNS and is_dense:
        frame.loc[filled == 0] = np.nan
    return frame

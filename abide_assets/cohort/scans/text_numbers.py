"""Lines of delimited text to numbers."""

import csv
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow

from abide_assets.errors import InputError

BLANKS = ("", "n/a", "N/A", "NA", "na", "NaN", "nan", "#N/A", "<NA>", "null", "NULL", "None")
_BLANK = frozenset(BLANKS)
_NUMBER = re.compile(
    r"[+-]?(([0-9]+([.,][0-9]*)?|[.,][0-9]+)(e[+-]?[0-9]+)?|inf|infinity|nan)", re.I
)
_QUOTED = re.compile(r'"[^"]*"')
_CELLS_PER_BLOCK = 2**18


class Line(NamedTuple):
    number: int
    text: str


def find_separator(line: str) -> str:
    """The separator of a line of numbers; a space stands for any run of white space."""
    bare = _QUOTED.sub("", line).strip(" ").removesuffix("\t")
    commas = bare.count(",")
    for separator in "\t;|":
        # Decimal commas are about as many as the separators between them.
        if separator in bare and 2 * bare.count(separator) >= commas:
            return separator
    return "," if commas else " "


def split(text: str, separator: str) -> list[str]:
    if '"' in text:
        spaced = " ".join(text.split()) if separator == " " else text
        cells = next(csv.reader([spaced], delimiter=separator, skipinitialspace=True))
    else:
        cells = text.split(None if separator == " " else separator)
    return [cell.strip() for cell in cells]


def is_value(cell: str) -> bool:
    """Whether a cell is a number, or marks the lack of one."""
    return cell in _BLANK or _NUMBER.fullmatch(cell) is not None


def to_number(cell: str) -> float:
    """NaN for what is no number."""
    return float(cell.replace(",", ".")) if _NUMBER.fullmatch(cell) else np.nan


def parse_rows(
    path: Path, lines: Sequence[Line], separator: str, skip: int, width: int
) -> np.ndarray:
    """The (lines, width) numbers that follow the first `skip` cells of each line."""
    values = np.empty((len(lines), width))
    step = max(1, _CELLS_PER_BLOCK // width)
    for start in range(0, len(lines), step):
        block = lines[start : start + step]
        cells = "\t".join([_with_tabs(path, line, separator, skip, width) for line in block])
        try:
            values[start : start + step] = _parse_cells(cells).reshape(len(block), width)
        except ValueError:
            raise _not_a_number(path, block, separator, skip) from None
    return values


def _with_tabs(path: Path, line: Line, separator: str, skip: int, width: int) -> str:
    """A line's values, with a tab between each two."""
    text = line.text if separator == "\t" else line.text.replace("\t", " ")
    if '"' in text:
        cells = split(text, separator)[skip:]
    elif separator == " ":
        cells = text.split()[skip:]
    elif text.count(separator) + 1 == skip + width:
        return text.split(separator, skip)[-1].replace(separator, "\t")
    else:
        cells = text.split(separator)[skip:]
    if not any(cell.strip() for cell in cells):
        return "\t" * (width - 1)
    if len(cells) < width or any(cell.strip() for cell in cells[width:]):
        raise InputError(
            f"{path}: line {line.number} has {len(cells)} values where {width} are expected. "
            "The file is cut off, or its rows are ragged."
        )
    return "\t".join(cells[:width])


def _parse_cells(cells: str) -> np.ndarray:
    if "." not in cells:
        cells = cells.replace(",", ".")
    try:
        return _cast(cells)
    except ValueError:
        bare = map(str.strip, cells.split("\t"))
        return _cast("\t".join(["nan" if cell in _BLANK else cell for cell in bare]))


def _cast(cells: str) -> np.ndarray:
    """Twice as fast as Arrow's CSV reader. Its `array` and `to_numpy` would import pandas."""
    text = f"\t{cells}\t".encode()
    tabs = np.flatnonzero(np.frombuffer(text, np.uint8) == ord("\t"))
    starts = pyarrow.py_buffer(tabs - np.arange(len(tabs)))
    characters = pyarrow.py_buffer(text.translate(None, b"\t"))
    strings = pyarrow.LargeStringArray.from_buffers(len(tabs) - 1, starts, characters)
    return np.frombuffer(strings.cast(pyarrow.float64()).buffers()[1], count=len(strings))


def _not_a_number(path: Path, lines: Sequence[Line], separator: str, skip: int) -> InputError:
    with_comma = None
    for line in lines:
        for cell in split(line.text, separator)[skip:]:
            if not is_value(cell):
                return InputError(f"{path}: {cell[:40]!r} on line {line.number} is not a number.")
            if "," in cell and not with_comma:
                with_comma = InputError(
                    f"{path}: {cell[:40]!r} on line {line.number} has a comma, but other numbers "
                    "have decimal points. Save the file with one kind of decimal mark."
                )
    return with_comma or InputError(
        f"{path}: lines {lines[0].number} to {lines[-1].number} have characters besides numbers."
    )

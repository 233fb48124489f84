"""What a section is made of, and how numbers are written. The page escapes all text."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from abide_assets.results.schemes import SCHEME_NAMES

MISSING = "–"
_MOST_ROWS_UNFOLDED = 20

Cell = Callable[[Any], str]


@dataclass(frozen=True)
class Heading:
    heading: str


@dataclass(frozen=True)
class Text:
    text: str
    # Set in bold before the text.
    lead: str = ""


@dataclass(frozen=True)
class Picture:
    """Left out of the page if the study has no such figure."""

    name: str
    caption: str


@dataclass(frozen=True)
class Listing:
    caption: str
    header: list[str]
    rows: list[list[str]]
    # The positions of the columns of words, which are set flush left.
    words: list[int]
    folded: bool


Block = Heading | Text | Picture | Listing
Blocks = Iterator[Block]


def listing(
    caption: str, table: pd.DataFrame, columns: Mapping[str, str | Cell], folded: bool = False
) -> Blocks:
    """Nothing for an empty table. A column is the name of one that holds words, or a `Cell`.

    A column that would hold no value at all is left out.
    """
    records = table.to_dict("records")
    cells = {
        name: [_words(row[cell]) if isinstance(cell, str) else cell(row) for row in records]
        for name, cell in columns.items()
    }
    cells = {name: column for name, column in cells.items() if set(column) - {MISSING}}
    if cells:
        yield Listing(
            caption,
            list(cells),
            [list(row) for row in zip(*cells.values(), strict=True)],
            [position for position, name in enumerate(cells) if isinstance(columns[name], str)],
            folded or len(records) > _MOST_ROWS_UNFOLDED,
        )


def _words(value: Any) -> str:
    return MISSING if pd.isna(value) or value == "" else str(value)


def written(value: Any, form: str, scale: int = 1) -> str:
    return MISSING if pd.isna(value) else _format(scale * value, form).replace("-", "−")


def _format(value: Any, form: str) -> str:
    """What rounds to zero has no sign."""
    text = format(value, form)
    return text if text.strip("+-0.,%") else text.lstrip("+-")


def digits_for(size: float) -> str:
    """The format that gives three digits to numbers of about this size, in any units."""
    decimals = 2 - math.floor(math.log10(size)) if size > 0 else 2
    return f",.{max(0, decimals)}f"


def significant(value: float) -> str:
    return written(value, digits_for(abs(value)))


def only_if(applies: object, words: str) -> str:
    return words if applies else ""


def number(column: str, form: str = ",.0f", scale: int = 1) -> Cell:
    return lambda row: written(row[column], form, scale)


def estimate(column: str, form: str = ".1f", scale: int = 100) -> Cell:
    """A value and its interval; by default a percentage."""

    def cell(row: Any) -> str:
        value, low, high = (written(row[column + e], form, scale) for e in ("", "_low", "_high"))
        return value if MISSING in (value, low) else f"{value} ({low} to {high})"

    return cell


def p_value(column: str) -> Cell:
    return lambda row: (
        "< 0.001" if pd.notna(row[column]) and row[column] < 0.001 else written(row[column], ".3f")
    )


def with_validation(table: pd.DataFrame) -> pd.DataFrame:
    """In the usual order of the schemes, with their names in the column `validation`."""
    if table.empty:
        return table
    order = list(SCHEME_NAMES).index
    table = table.sort_values("scheme", key=lambda schemes: schemes.map(order), kind="stable")
    return table.assign(validation=table["scheme"].map(SCHEME_NAMES))

"""A table's further columns, such as IQ or scanner, each read as numbers or as categories."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress

from abide_assets.cohort.names import loose, natural, one_spelling
from abide_assets.cohort.tables import cells

Value = float | str | None

MAX_CATEGORIES = 200
# So few whole numbers are probably codes, as of scanners, whose order means nothing.
FEW_CODES = 6
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


def read_covariate(column: Sequence[str]) -> list[Value]:
    """Numbers if every cell is one, and otherwise categories. Raises ValueError if unclear."""
    numbers: dict[str, float | None] = {}
    for cell in set(column):
        with suppress(ValueError):
            numbers[cell] = cells.read_number(cell)
    words = sorted(set(column) - numbers.keys())
    known = {number for number in numbers.values() if number is not None}
    if known and not words:
        require_plain_commas(numbers)
        cells.require_no_stand_in(known)
        return [numbers[cell] for cell in column]
    if len(known) > max(FEW_CODES, len(words)):
        raise ValueError(f"holds numbers, but also {words[0][:40]!r}. Correct it, or write n/a")
    names = {cell: cells.read_name(cell) for cell in set(column)}
    if len({loose(name) for name in names.values()}) > MAX_CATEGORIES:
        raise ValueError(f"has over {MAX_CATEGORIES} different words. Group them into fewer")
    return [names[cell] for cell in one_spelling(column)]


def require_plain_commas(numbers: Iterable[str]) -> None:
    with_comma = [cell for cell in sorted(numbers) if "," in cell]
    if with_comma and all(map(_THOUSANDS.fullmatch, with_comma)):
        raise ValueError(
            f"has {with_comma[0]!r}, whose comma may mark thousands or decimals. "
            "Save the numbers without commas"
        )


def categories(values: Iterable[Value]) -> list[str] | None:
    """The categories among a covariate's known values, or None if they are amounts."""
    distinct = set(values)
    amounts = [value for value in distinct if isinstance(value, float)]
    if len(amounts) > FEW_CODES or not all(amount.is_integer() for amount in amounts):
        return None
    return sorted({loose(value) for value in distinct}, key=natural)

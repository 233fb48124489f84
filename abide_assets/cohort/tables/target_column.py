"""The column of numbers that a study predicts."""

import re
from collections.abc import Iterable

from abide_assets.cohort.names import listing
from abide_assets.cohort.tables import cells
from abide_assets.cohort.tables.covariates import require_plain_commas

# How surveys write "not known", "refused" and the like.
_CODE = re.compile(r"-?(9+[5-9]|8{2,}|7{2,}|6{3,})")
_SMALL_CODES = {-1, -2, -3, -4, -5, -6, -7, -8, -9}
_FEWEST_TO_JUDGE = 5


def require_amounts(column: Iterable[str]) -> None:
    """Raises ValueError if the column is words, or has numbers that may not mean what they say."""
    numbers, words = {}, []
    for cell in sorted(set(column)):
        try:
            numbers[cell] = cells.read_number(cell)
        except ValueError:
            words.append(cell)
    known = sorted({number for number in numbers.values() if number is not None})
    if len(words) > len(known):
        raise ValueError(
            f"holds text ({listing(words, 3)}), but a target is a number. To tell groups apart, "
            "name it as `columns.diagnosis`, with `case` and `control`"
        )
    require_plain_commas(numbers)
    cells.require_no_stand_in(known)
    if (code := _stand_in(known)) is not None:
        raise ValueError(
            f"has {code:g}, apart from its other values. If that stands for a missing value, "
            "write n/a"
        )


def _stand_in(values: list[float]) -> float | None:
    """Of sorted, distinct values. A single code among the targets would rule a whole fit."""
    usual = [value for value in values if not _CODE.fullmatch(f"{value:.15g}")]
    if len(usual) < _FEWEST_TO_JUDGE:
        return None
    for end in (values[0], values[-1]):
        if max(usual[0] - end, end - usual[-1]) > usual[-1] - usual[0]:
            return end
    below = [value for value in values if value < 0]
    # A scale that does run below zero has no gap there, and goes further than one step.
    is_scale = len(below) > 1 and below == list(range(-len(below), 0)) and 0 in values
    if below and not is_scale and set(below) <= _SMALL_CODES and values[-1] >= 4 * len(below):
        is_likely = len(below) <= 3 and (below == [-1] or below[0] <= -7 or 0 not in values)
        return below[0] if is_likely else None
    return None

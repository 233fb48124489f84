"""A table's cells as measures."""

import re
from collections.abc import Sequence

import numpy as np

from abide_assets.cohort.tables.cells import MISSING, read_number

_STAND_INS = [float(code) for code in MISSING if re.fullmatch(r"-\d+", code)]
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+")


def read_column(cells: Sequence[str]) -> np.ndarray:
    """NaN where missing. Raises ValueError with the first cell that is no number."""
    try:
        values = np.array(cells, dtype=float)
    except ValueError:
        values = np.array([_number(cell) for cell in cells], dtype=float)
    if (huge := np.abs(values) > np.finfo(np.float32).max).any():
        raise ValueError(cells[int(huge.argmax())])
    values[np.isin(values, _STAND_INS)] = np.nan
    return values


def doubtful_comma(columns: Sequence[Sequence[str]]) -> str | None:
    """A cell such as 17,950, unless the table shows that its commas are decimal marks."""
    with_commas = [cells for cells in columns if "," in "".join(cells)]
    commas = [cell for cells in with_commas for cell in cells if "," in cell]
    if not commas:
        return None
    points = any(re.search(r"\d\.\d", " ".join(cells)) for cells in columns)
    return commas[0] if points or all(map(_GROUPED.fullmatch, commas)) else None


def _number(cell: str) -> float | None:
    try:
        return read_number(cell)
    except ValueError:
        raise ValueError(cell) from None

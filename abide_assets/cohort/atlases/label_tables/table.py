"""A table of labels as its file has it, whatever the format."""

import math
from typing import NamedTuple

Point = tuple[float, ...]
UNKNOWN = (math.nan,) * 3


class Region(NamedTuple):
    name: str
    centre: Point = UNKNOWN
    # Other words for it in the table, such as an abbreviation, that a scan's header may use.
    aliases: tuple[str, ...] = ()
    network: str = ""


class LabelTable(NamedTuple):
    """`numberings` are the columns that may hold each region's label, the likeliest first.

    A plain list has none. `starts_at_first_row` is false if a title could be among its regions.
    """

    regions: list[Region]
    numberings: list[list[int]]
    starts_at_first_row: bool = True

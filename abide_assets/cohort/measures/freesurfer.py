"""What is particular to the tables of FreeSurfer's `asegstats2table` and `aparcstats2table`."""

import re

# Their first cell, as in `Measure:volume` or `lh.aparc.a2009s.thickness`.
_CORNER = re.compile(r"Measure:(?P<quantity>\w+)|[lr]h\.(?P<atlas>[\w.-]+)\.\w+", re.I)
_STRUCTURE = re.compile(r"[lr]h_|(Left|Right)-|wm-[lr]h-")
# Of the whole brain, so every table may repeat them.
_WHOLE_BRAIN = {
    "etiv": "eTIV",
    "estimatedtotalintracranialvol": "eTIV",
    "intracranialvol": "eTIV",
    "brainsegvol": "BrainSegVol",
    "brainsegvolnotvent": "BrainSegVolNotVent",
}
# Releases of FreeSurfer spell these differently.
_RESPELT = {"&": "_and_", "Thalamus-Proper": "Thalamus", "CorticalWhite": "CerebralWhite"}


def is_corner(cell: str) -> bool:
    return _CORNER.fullmatch(cell) is not None


def is_transposed(first_column: list[str]) -> bool:
    """As `--transpose` writes it, with a row per structure."""
    return any(map(_STRUCTURE.match, first_column))


def is_whole_brain(name: str) -> bool:
    return name in _WHOLE_BRAIN.values()


def is_of_quality(column: str) -> bool:
    """Holes in a surface count a scan's artefacts, such as motion, and are no anatomy."""
    return column.lower().endswith("surfaceholes")


def measure_name(corner: str, column: str) -> str:
    """Says which atlas or quantity the column is of, since one name serves for several."""
    if whole := _WHOLE_BRAIN.get(column.lower()):
        return whole
    for old, new in _RESPELT.items():
        column = re.sub(old, new, column, flags=re.I)
    found = _CORNER.fullmatch(corner)
    return f"{found['quantity'] or found['atlas']}/{column}" if found else column


def writes_zero_for_absent(corner: str) -> bool:
    """A piece of cortex cannot have no area or thickness. A fifth ventricle can have no volume."""
    return bool(re.fullmatch(r"[lr]h\..*\.(area|volume|thickness)", corner, re.I))

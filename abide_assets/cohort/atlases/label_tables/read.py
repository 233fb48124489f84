"""Opens a table of labels: XML, a table with a header, or rows without one."""

import re
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from xml.etree import ElementTree

from abide_assets.cohort.atlases.label_tables.headerless import (
    bare_columns,
    from_columns,
    whole_numbers,
)
from abide_assets.cohort.atlases.label_tables.table import UNKNOWN, LabelTable, Point, Region
from abide_assets.cohort.names import loose
from abide_assets.cohort.scans.labels import clean_label
from abide_assets.cohort.scans.text_numbers import BLANKS, is_value, to_number
from abide_assets.cohort.tables.read import WORKBOOKS, Table, read_table
from abide_assets.errors import InputError

_MAX_BYTES = 2**22
_HEADER_WITHIN = 10
_PADDING = ' \t,;"'
_INDEX_COLUMNS = (
    *("index", "id", "ROI number", "ROI label", "ROI id", "region id", "number", "label", "ROI"),
    *("component", "value", "code"),
)
_NAME_COLUMNS = (
    *("name", "label", "ROI name", "region name", "label name", "region", "ROI", "ROI label"),
    *("names", "labels", "regions", "structure", "parcel", "DiFuMo names"),
)
_NETWORK_COLUMNS = (
    *("network name", "network label", "net name", "network", "networks", "Yeo networks7"),
    *("Yeo 7network", "Yeo7", "Yeo", "community", "system", "suggested system", "RSN"),
)
_AXIS_COLUMNS = (("x", "y", "z"), ("MNI x", "MNI y", "MNI z"), ("R", "A", "S"))
# Craddock's regions have no names, so their tables list the anatomical regions that each overlaps.
_OVERLAP_COLUMNS = ("Harvard-Oxford", "AAL")
_OVERLAP = re.compile(r'\["([^"]+)":')
_HEADER_WORDS = {name.lower().replace(" ", "") for name in (*_INDEX_COLUMNS, *_NAME_COLUMNS)}


def read_label_table(path: Path, network_column: str | None = None) -> LabelTable:
    table = _read(path, network_column)
    regions = [
        Region(_spelt(name), centre, tuple(map(_spelt, aliases)), _spelt(network))
        for name, centre, aliases, network in table.regions
    ]
    return table._replace(regions=regions)


def _spelt(name: str) -> str:
    """As in scans' headers. Older nilearn has names as bytes, which Python saves as `b'Name'`."""
    return clean_label(re.sub(r"^b'(.*)'$", r"\1", name))


def _read(path: Path, network_column: str | None) -> LabelTable:
    if path.suffix.lower() in WORKBOOKS or network_column:
        return _headed(path, network_column)
    try:
        with path.open("rb") as file:
            content = file.read(_MAX_BYTES + 1)
        if len(content) > _MAX_BYTES:
            raise InputError(f"{path} is over {_MAX_BYTES // 2**20} MiB. Check `labels`.")
        if content.removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"<"):
            return _xml(path, content)
        text = content.decode("utf-8-sig").replace("−", "-")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check `labels`.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save the `labels` table as that.") from error
    lines = [line for line in text.splitlines() if line.strip(_PADDING)[:1] not in ("", "#")]
    if not lines or "\0" in text:
        raise InputError(f"{path} lists no regions in UTF-8 text. Check `labels`.")
    # pandas and R give the index of a list no heading.
    if re.fullmatch(r'("")?[\t,;][^\t,;]+', lines[0]) and re.match(r'"?\d', lines[-1]):
        lines = lines[1:]
    elif _cell_key(lines[0].strip(_PADDING)) in _HEADER_WORDS and _is_one_column(lines[1:]):
        column = [line.strip(_PADDING) for line in _unbroken(path, lines[1:])]
        return from_columns(path, [column])._replace(starts_at_first_row=True)
    elif any(map(_is_header, lines[:_HEADER_WITHIN])):
        return _headed(path)
    return from_columns(path, bare_columns(_unbroken(path, lines)))


def _unbroken(path: Path, lines: list[str]) -> list[str]:
    """A name over two lines would count as two regions."""
    for line in lines:
        if line.count('"') % 2:
            raise InputError(f"{path}: {line[:40]!r} has a stray quotation mark or a line break.")
    return lines


def _is_one_column(lines: list[str]) -> bool:
    """Not if the first line was only a title above a table."""
    return bool(lines) and not any(
        _is_header(line) or re.match(r"\W*\d+\W+\w", line) for line in lines[:2]
    )


def _cell_key(cell: str) -> str:
    return re.sub(r'[ "_-]', "", loose(cell))


def _is_header(line: str) -> bool:
    """A row of known words and no numbers: `1 Region` and `Label A` are regions."""
    cells = [_cell_key(cell) for cell in re.split(r"[\t,;|]", line)]
    words = cells if len(cells) > 1 else line.lower().replace('"', "").split()
    if any(word and is_value(word) for word in words):
        return False
    known = len(_HEADER_WORDS.intersection(words)) >= (1 if len(cells) > 1 else 2)
    return known or cells[0] in _HEADER_WORDS or {"x", "y", "z"} <= set(words)


def _xml(path: Path, content: bytes) -> LabelTable:
    """FSL's `<label index="0">Name</label>`, or AAL's `<label><index/><name/></label>`."""
    try:
        root = ElementTree.fromstring(content.lstrip())
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(f"{path} is damaged XML: {error}. Check `labels`.") from error
    labels = list(root.iter("label"))
    numbers = whole_numbers([one.get("index") or one.findtext("index") or "" for one in labels])
    if not numbers:
        raise InputError(f"{path} has no `label` elements that each have an `index`.")
    # These count the volumes of a 4D image from 0. Its 3D summary counts the same regions from 1.
    if (root.findtext("header/type") or "").strip().lower().startswith("probab"):
        numbers = [number + 1 for number in numbers]
    # FSL's positions are in voxels of an image that may not be the study's.
    names = [one.findtext("name") or one.text or "" for one in labels]
    return LabelTable([Region(name.strip()) for name in names], [numbers])


def _headed(path: Path, network_column: str | None = None) -> LabelTable:
    table = read_table(path, expected={*_INDEX_COLUMNS, *_NAME_COLUMNS, "x", "y", "z"})
    found = _named_regions(path, table)
    column = network_column or next(iter(_present(table, _NETWORK_COLUMNS)), None)
    if column is None:
        return found
    networks = ["" if cell in BLANKS else cell for cell in table.column(column)]
    rows = zip(found.regions, networks, strict=True)
    return found._replace(regions=[region._replace(network=network) for region, network in rows])


def _named_regions(path: Path, table: Table) -> LabelTable:
    numbered = [name for name in _present(table, _INDEX_COLUMNS) if _is_numbered(table, name)]
    worded = [name for name in _present(table, _NAME_COLUMNS) if not _is_numbered(table, name)]
    axes = next((axes for axes in _AXIS_COLUMNS if len(_present(table, axes)) == 3), ())
    points = [list(point) for point in zip(*map(table.column, axes), strict=True)]
    columns = [list(column) for column in zip(*(cells for _, cells in table.rows), strict=True)]
    if len(_present(table, (*_OVERLAP_COLUMNS, "center of mass"))) == 3:
        words = [_largest_overlaps(table)]
        points = [cell.strip("()").split(";") for cell in table.column("center of mass")]
    elif worded or axes:
        unnamed = [""] * len(table.rows)
        words = [table.column(name) for name in _finest_first(table, worded)] or [unnamed]
    else:
        return from_columns(path, columns)

    numberings = [_numbering(path, table, name) for name in numbered or _present(table, ("index",))]
    # A first column of numbers under any other heading, unless it only counts the rows.
    first = whole_numbers(columns[0]) if table.columns[0].lower() not in ("x", "mni x", "r") else []
    if not numberings and first and first != list(range(first[0], first[0] + len(first))):
        numberings = [first] if len(set(first)) == len(first) else []
    centres = [_point(path, point) for point in points] or [UNKNOWN] * len(table.rows)
    regions = [
        Region("" if name in BLANKS else name, centre, tuple(aliases))
        for centre, name, *aliases in zip(centres, *words, strict=True)
    ]
    return LabelTable(regions, numberings)


def _finest_first(table: Table, worded: list[str]) -> list[str]:
    """A column that repeats its names holds lobes or networks, if another tells regions apart."""
    if not worded:
        return []
    others = [name for name in table.columns if "name" in name.lower()]
    others = [name for name in others if not table.problem_with(name)]
    options = [*worded, *(name for name in others if not _is_numbered(table, name))]
    distinct = {name: len(set(table.column(name))) for name in options}
    finest = next(name for name in options if distinct[name] >= 0.75 * max(distinct.values()))
    return list(dict.fromkeys([finest, *worded]))


def _present(table: Table, names: Sequence[str]) -> list[str]:
    return [name for name in names if table.positions(name)]


def _is_numbered(table: Table, name: str) -> bool:
    return 2 * sum(bool(whole_numbers([cell])) for cell in table.column(name)) > len(table.rows)


def _numbering(path: Path, table: Table, name: str) -> list[int]:
    for cell in table.column(name):
        if not whole_numbers([cell]):
            raise InputError(f"{path}: the index {cell[:40]!r} is not a whole number.")
    return whole_numbers(table.column(name))


def _largest_overlaps(table: Table) -> list[str]:
    """Harvard-Oxford's name for most of each region; AAL's where that is None (the cerebellum)."""
    names = []
    for cells in zip(*map(table.column, _OVERLAP_COLUMNS), strict=True):
        overlaps = [_OVERLAP.findall(cell) for cell in cells]
        ranked = [*(found[0] for found in overlaps if found), *chain(*overlaps)]
        names.append(next((name.replace(";", ",") for name in ranked if name != "None"), ""))
    return names


def _point(path: Path, cells: list[str]) -> Point:
    if any(cell in BLANKS for cell in cells):
        return UNKNOWN
    point = tuple(to_number(cell.strip().replace("−", "-")) for cell in cells)
    if len(point) != 3 or not all(abs(axis) < float("inf") for axis in point):
        raise InputError(f"{path}: ({', '.join(cells)[:60]}) is not a position in millimetres.")
    return point

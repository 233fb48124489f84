"""Which file is the participant table, and which of its columns names the subjects."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from abide_assets.cohort.drafting.files import ABOUT_REGIONS, BY_PRODUCT, could_be_scan
from abide_assets.cohort.drafting.groups import Groups, diagnosis_columns
from abide_assets.cohort.drafting.name_patterns import ATTACHED_NUMBER
from abide_assets.cohort.drafting.questions import Questions
from abide_assets.cohort.names import listing
from abide_assets.cohort.scans.file_patterns import OTHER_ENTITY
from abide_assets.cohort.subjects import bare
from abide_assets.cohort.tables.cells import is_missing
from abide_assets.cohort.tables.connection_columns import connection_columns
from abide_assets.cohort.tables.read import WORKBOOKS, Table, read_table
from abide_assets.cohort.tables.usual_names import EVERY_USUAL_NAME, USUAL_NAMES, usual_columns
from abide_assets.errors import AbideError

LIKELY_FILE = re.compile(r"particip|pheno|subjects|demograph|cohort|clinical", re.I)
ID_NAME = re.compile(r"sub|particip|patient|person|scan|(?<![a-z])id|(?-i:ID)", re.I)
CANDIDATES = 40
# Fewer could be chance: a group's name, or an age that is also an atlas's size.
_FEWEST_FOUND = 3
_MOST_WORDS_IN_AN_ID = 5


@dataclass
class TableGuess:
    """`table` lacks its columns of connections. `found` counts each column's values in paths."""

    table: Table
    found: dict[str, int]
    # Or the target, if one is named.
    has_diagnosis: bool

    @property
    def most_found(self) -> int:
        return max(self.found.values(), default=0)


def guess_table(
    folder: Path, files: list[Path], given: Groups, questions: Questions, target: str | None = None
) -> tuple[TableGuess | None, list[str]]:
    """The table if there is one, and why any that is named like one cannot be read."""
    in_paths = _pieces(files)
    guesses, faults = {}, []
    for file in _candidates(files):
        is_likely = LIKELY_FILE.search(file.name)
        try:
            guess = _examine(read_table(folder / file, EVERY_USUAL_NAME), in_paths, given)
        except AbideError as error:
            faults += [str(error)] if is_likely else []
            continue
        if target:
            guess.has_diagnosis = bool(guess.table.positions(target))
        is_atlas = ABOUT_REGIONS.search(file.name) or re.search("atlas", str(file), re.I)
        names_scans = not is_atlas and any(map(ID_NAME.search, guess.found))
        if len(guess.table.rows) > 1 and (is_likely or guess.has_diagnosis or names_scans):
            guesses[str(file)] = guess
    if not guesses:
        return None, faults

    most = max(guess.most_found for guess in guesses.values())
    merit = {
        name: (2 * guess.most_found >= most, guess.has_diagnosis) for name, guess in guesses.items()
    }
    best = [name for name in guesses if merit[name] == max(merit.values())]
    best.sort(key=lambda name: (not LIKELY_FILE.search(name), -guesses[name].most_found))
    chosen = None
    if len(best) > 1 and guesses[best[0]].has_diagnosis:
        chosen = questions.ask("table", f"Which of {listing(best)} is the participant table.", best)
    return guesses[chosen or best[0]], faults


def examine_table(table: Table, files: list[Path], given: Groups) -> TableGuess:
    return _examine(table, _pieces(files), given)


def guess_id_column(guess: TableGuess, questions: Questions) -> str | None:
    """The one whose values are found in the paths, whatever its name."""
    table, usual = guess.table, usual_columns(guess.table, "subject")
    # A column of row numbers is also found, where the subjects are numbered.
    found = [name for name, count in guess.found.items() if count >= 0.9 * guess.most_found]
    found.sort(key=lambda name: -guess.found[name])
    unique = [name for name in readable(table) if len(set(table.column(name))) == len(table.rows)]
    named = [name for name in usual if name in (found or readable(table))]
    named = named or [name for name in found or unique if ID_NAME.search(name)]
    if not found and not named:
        facts = {name for role in USUAL_NAMES for name in usual_columns(table, role)}
        named = [name for name in unique if name == table.columns[0] and name not in facts]
    options = named or found
    rivals = [name for name in found if options and _pairs_differently(table, options[0], name)]
    if not rivals and (len(options) == 1 or (options and options[0] in usual)):
        return options[0]
    choices = list(dict.fromkeys(options + rivals)) or readable(table)
    text = f"Which of {listing(choices, most=20)} is the subject"
    text += " in the scans' names. Each fits, but gives people other scans." if rivals else "."
    answer = questions.ask("columns.subject", text, choices)
    if rivals and not answer:
        questions.withheld.add("columns.subject")
    return answer or next(iter(options), None)


def _pairs_differently(table: Table, chosen: str, other: str) -> bool:
    """Whether the two have the same ids in other rows. Mere row numbers are no rival to ids."""
    ours, theirs = ([bare(cell) for cell in table.column(name)] for name in (chosen, other))
    counts = [[str(row + start) for row in range(len(theirs))] for start in (0, 1)]
    if theirs in counts and ID_NAME.search(chosen) and not ID_NAME.search(other):
        return False
    shared = {cell for cell in set(ours) & set(theirs) if not is_missing(cell)}
    moved = any(one != two and two in shared for one, two in zip(ours, theirs, strict=True))
    return moved and 2 * len(shared) > len(set(theirs))


def subject_names(table: Table, column: str) -> list[str]:
    return sorted({cell for cell in table.column(column) if not is_missing(cell)})


def readable(table: Table) -> list[str]:
    return [name for name in dict.fromkeys(table.columns) if name and not table.problem_with(name)]


def _candidates(files: list[Path]) -> list[Path]:
    """Of many files that differ only in their numbers, each is one subject's."""
    suffixes = (".tsv", ".csv", ".txt", *WORKBOOKS)
    texts = [f for f in files if f.suffix.lower() in suffixes and not BY_PRODUCT.search(f.name)]
    shapes = {file: re.sub(r"\d+", "0", str(file)) for file in texts}
    counts = Counter(shapes.values())
    texts = [file for file in texts if counts[shapes[file]] <= 3]
    return sorted(texts, key=lambda f: (len(f.parts), not LIKELY_FILE.search(f.name)))[:CANDIDATES]


def _pieces(files: list[Path]) -> set[str]:
    """Every stretch of the scans' paths that could be a subject's name."""
    parts = {part for file in files if could_be_scan(file) for part in file.parts}
    return set(map(bare, {piece for part in parts for piece in _stretches(part)}))


def _stretches(part: str) -> Iterator[str]:
    yield from ATTACHED_NUMBER.findall(part)
    words = list(re.finditer(r"[^\W_]+", part))
    for at, first in enumerate(words):
        if not OTHER_ENTITY.search(part[: first.start()]):
            for last in words[at : at + _MOST_WORDS_IN_AN_ID]:
                yield part[first.start() : last.end()]


def _examine(whole: Table, in_paths: set[str], given: Groups) -> TableGuess:
    connections = set(connection_columns(whole))
    kept = [at for at, name in enumerate(whole.columns) if name not in connections]
    rows = [(line, [cells[at] for at in kept]) for line, cells in whole.rows]
    table = Table(whole.path, [whole.columns[at] for at in kept], rows)
    found = {}
    for name in readable(table):
        values = {bare(cell) for cell in set(table.column(name)) if not is_missing(cell)}
        if len(values & in_paths) >= _FEWEST_FOUND:
            found[name] = len(values & in_paths)
    has_diagnosis = bool(diagnosis_columns(table, readable(table), given))
    return TableGuess(table, found, has_diagnosis)

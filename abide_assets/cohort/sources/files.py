"""A user's own files: a participant table, and scans found by a pattern or stacked in one file."""

import os
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from abide_assets.cohort.atlases.known import ATLASES
from abide_assets.cohort.names import listing
from abide_assets.cohort.participants import read_participants
from abide_assets.cohort.scans.file_patterns import match_files
from abide_assets.cohort.scans.runs import as_runs
from abide_assets.cohort.scans.stray_files import stray_files
from abide_assets.cohort.sources.absent_scans import most_absent
from abide_assets.cohort.tables.cells import is_missing
from abide_assets.cohort.tables.roster import subjects_by_row
from abide_assets.errors import InputError, StudyError
from abide_assets.study.cohort import TableForm, each_code
from abide_assets.study.parcellation import SUBJECT, Parcellation
from abide_assets.study.participant import Participant
from abide_assets.study.source import FileProgress, FoundScans, Source


class FileCohort(TableForm, Source):
    source: Literal["files"]
    simulated: bool = False

    credit = "from the study’s own files"
    parcellation_keys = ("files", "atlas")

    def form(self, downloads: Path = Path()) -> TableForm:
        return self

    def people(self, downloads: Path) -> list[Participant]:
        return read_participants(self)

    def known_sites(self) -> tuple[str, ...]:
        """Simulated files may not have been written yet."""
        return self.sites if self.simulated and self.sites else ()

    def scans(
        self,
        name: str,
        parcellation: Parcellation,
        file_ids: Mapping[str, str],
        downloads: Path,
        progress: FileProgress | None,
    ) -> FoundScans:
        if SUBJECT in str(parcellation.files):
            return _find(self, name, str(parcellation.files), list(file_ids))
        return _unstack(self, parcellation, list(file_ids))

    def check_parcellation(self, name: str, parcellation: Parcellation) -> None:
        if not parcellation.files:
            raise StudyError(
                f'[parcellations.{name}] needs a pattern, such as files = "scans/{SUBJECT}.tsv".'
            )
        if parcellation.atlas not in (None, *ATLASES):
            raise StudyError(
                f"[parcellations.{name}]: for your own files, `atlas` is one of "
                f"{', '.join(ATLASES)}. For any other, remove it and set `labels`."
            )
        super().check_parcellation(name, parcellation)

    @property
    def own_table(self) -> Path:
        return self.table

    @property
    def is_simulated(self) -> bool:
        return self.simulated

    @property
    def title(self) -> str:
        return self.table.name

    @property
    def group_names(self) -> tuple[str, str]:
        case, control = (", ".join(map(str, each_code(c))) for c in (self.case, self.control))
        return case, control

    @classmethod
    def what_a_case_is(cls, settings: Mapping[str, Any]) -> str:
        case, control = (
            " or ".join(f'"{code}"' for code in each_code(settings[f"cohort.{group}"]))
            for group in ("case", "control")
        )
        column = settings["cohort.columns.diagnosis"]
        return f'A case has {case} in the column "{column}", and a control has {control}.'


def _find(cohort: TableForm, name: str, pattern: str, subjects: list[str]) -> FoundScans:
    setting = f"`files` in [parcellations.{name}]"
    # Those left out of the study still own their files, so that no namesake takes them.
    everyone = {*subjects, *filter(None, subjects_by_row(cohort))}
    matches = match_files(pattern, sorted(everyone))
    files = {s: as_runs(s, matches[s], setting) for s in subjects if s in matches}
    if problem := most_absent(files, subjects):
        raise InputError(f"{problem} like {pattern}. Correct {setting}.")
    named = [subject for subject in everyone if not is_missing(subject)]
    strays = [file for file in stray_files(pattern, matches, named) if file != cohort.table]
    found = FoundScans(files, "no file matches the pattern")
    if not strays:
        return found
    root = Path(pattern.partition(SUBJECT)[0].partition("*")[0] + "x").parent
    names = listing((os.path.relpath(file, root) for file in strays), 6)
    return found._replace(notes=(f"Files of {name} that belong to nobody in the table: {names}.",))


def _unstack(cohort: TableForm, parcellation: Parcellation, subjects: list[str]) -> FoundScans:
    """A subject who has several rows has as many scans, which count as runs."""
    from abide_assets.cohort.scans.stacks.owners import OWN_IDS, match_stack

    path, rows = Path(str(parcellation.files)), subjects_by_row(cohort)
    scans = defaultdict(list)
    owners, source = match_stack(path, parcellation, rows, cohort.columns.subject)
    for member, subject in owners.items():
        scans[subject].append(member)
    files = {subject: tuple(scans[subject]) for subject in subjects if subject in scans}
    if most_absent(files, subjects):
        absent = [subject for subject in subjects if subject not in files]
        raise InputError(
            f"{path} has no scan for {len(absent):,} of {len(subjects):,} subjects "
            f"({listing(absent, 3)}). Spell its ids as the participant table does."
        )
    found = FoundScans(files, "the file of everyone has no scan")
    if source == OWN_IDS:
        return found
    by = source or "row order, as it has no ids: scan 1 is taken to be the table's first row"
    return found._replace(notes=(f"{path.name} is matched to the table by {by}.",))

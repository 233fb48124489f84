"""Each subject's scan files for a parcellation, and who has none."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from abide_assets.cohort.exclusions import exclusion_table
from abide_assets.errors import InputError
from abide_assets.study.parcellation import Parcellation
from abide_assets.study.source import Cohort, FileProgress, Files


@dataclass(frozen=True)
class Located:
    """`files` holds each subject's runs, in the table's order. The rest are in `exclusions`.

    A scan in a file that holds everyone has a path below that file's; `on_disk` gives the file.
    """

    files: Files
    exclusions: pd.DataFrame
    image: Path | None
    labels: Path | None
    notes: tuple[str, ...] = ()  # What a user should verify about whose scans these are.
    networks: Path | None = None

    @property
    def atlas_files(self) -> list[Path]:
        """What names and places the regions."""
        return [file for file in (self.image, self.labels, self.networks) if file]


def locate_scans(
    cohort: Cohort,
    name: str,
    parcellation: Parcellation,
    table: pd.DataFrame,
    downloads: Path,
    progress: FileProgress | None = None,
) -> Located:
    cohort.check_parcellation(name, parcellation)
    if (networks := parcellation.network_image) and not networks.is_file():
        raise InputError(f"{networks} is no file. Check `networks` in [parcellations.{name}].")
    file_ids = dict(zip(table["subject"], table["file_id"], strict=True))
    found = cohort.scans(name, parcellation, file_ids, downloads, progress)
    absent = {subject: found.why_absent for subject in file_ids if subject not in found.files}
    image, labels = parcellation.image or found.image, parcellation.labels or found.labels
    return Located(found.files, exclusion_table(absent), image, labels, found.notes, networks)

"""ABIDE I as the Preprocessed Connectomes Project publishes it: its table, sites and paths."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from abide_assets.cohort.names import loose
from abide_assets.cohort.sources.absent_scans import most_absent
from abide_assets.cohort.tables.filters import apply_filters
from abide_assets.cohort.tables.roster import open_table, read_roster
from abide_assets.errors import DownloadError, InputError, StudyError
from abide_assets.study.cohort import Columns, TableForm
from abide_assets.study.parcellation import Parcellation
from abide_assets.study.participant import Participant
from abide_assets.study.source import FileProgress, Files, FoundScans, Source

if TYPE_CHECKING:
    from abide_assets.cohort.sources.downloads.bucket import Bucket

PUBLIC_BUCKET = "https://s3.amazonaws.com/fcp-indi/data/Projects/ABIDE_Initiative"
ATLASES = ("cc200", "cc400", "aal", "ho", "ez", "tt", "dosenbach160")
PHENOTYPES = "Phenotypic_V1_0b_preprocessed1.csv"
# The papers' 17 sites, which join the two samples of Leuven, UCLA and UM.
SITES = (
    *("CALTECH", "CMU", "KKI", "LEUVEN", "MAX_MUN", "NYU", "OHSU", "OLIN", "PITT"),
    *("SBL", "SDSU", "STANFORD", "TRINITY", "UCLA", "UM", "USM", "YALE"),
)
COLUMNS = Columns(
    subject="SUB_ID",
    diagnosis="DX_GROUP",
    site="SITE_ID",
    age="AGE_AT_SCAN",
    sex="SEX",
    motion="func_mean_fd",
    severity="ADOS_TOTAL",
)
# The ratings that nilearn's `quality_checked` accepts.
PASSING_RATINGS = {
    "qc_rater_1": ("OK",),
    "qc_anat_rater_2": ("OK", "maybe"),
    "qc_func_rater_2": ("OK", "maybe"),
    "qc_anat_rater_3": ("OK",),
    "qc_func_rater_3": ("OK",),
}
REFERENCES = {
    "Di Martino et al. 2014": (
        "The Autism Brain Imaging Data Exchange: towards a large-scale evaluation of the intrinsic "
        "brain architecture in autism. Molecular Psychiatry 19, 659–667."
    ),
    "Craddock et al. 2013": (
        "The Neuro Bureau Preprocessing Initiative: open sharing of preprocessed neuroimaging data "
        "and derivatives. Frontiers in Neuroinformatics 7."
    ),
}


class AbideCohort(Source):
    source: Literal["abide"]
    quality_checked: bool = False

    credit = (
        "from ABIDE I (Di Martino et al. 2014), as preprocessed by the Preprocessed Connectomes "
        "Project (Craddock et al. 2013)"
    )
    references = REFERENCES
    groups = ("autism", "typical")
    units = "Motion is mean framewise displacement in millimetres; severity is ADOS’s total."
    shaped_the_ensemble = True
    parcellation_keys = ("atlas", "strategy", "pipeline")

    def form(self, downloads: Path = Path()) -> TableForm:
        # `target = "age"` names the column by its role.
        target = self.target and (COLUMNS.model_dump().get(self.target) or self.target)
        columns = COLUMNS.model_copy(update={"target": target})
        return self.with_table(table=downloads / PHENOTYPES, columns=columns, case=1, control=2)

    def people(self, downloads: Path) -> list[Participant]:
        bucket = _bucket(downloads)
        if bucket.fetch([PHENOTYPES])[PHENOTYPES] is None:
            bucket.forget_absence([PHENOTYPES])
            raise DownloadError(
                f"{bucket} has no {PHENOTYPES}. Set ABIDE_MIRROR to a place that has it."
            )
        return apply_filters(self, list(self._read(self.form(downloads))), SITES)

    def _read(self, form: TableForm) -> Iterator[Participant]:
        table = open_table(form)
        subjects = table.column(COLUMNS.subject)
        file_ids = dict(zip(subjects, table.column("FILE_ID"), strict=True))
        failed = {
            subject
            for column, passing in PASSING_RATINGS.items()
            if self.quality_checked
            for subject, rating in zip(subjects, table.column(column), strict=True)
            if rating not in passing
        }
        for person in read_roster(table, form):
            site, file_id = self.site_of(person.site or ""), file_ids[person.subject]
            if site not in SITES or not re.fullmatch(r"[\w-]+", file_id):
                raise InputError(
                    f"{form.table} is not ABIDE I's table: subject {person.subject!r} has site "
                    f'{site!r} and FILE_ID {file_id!r}. For another cohort, use source = "files".'
                )
            person = replace(person, site=site, file_id=file_id)
            if person.diagnosis:
                person = replace(person, diagnosis=self.groups[loose(person.diagnosis) != "1"])
            if file_id == "no_filename":
                person = person.without("no preprocessed scan (no_filename)")
            if person.subject in failed:
                person = person.without("failed the raters' quality check")
            yield person

    def known_sites(self) -> tuple[str, ...]:
        return SITES

    def site_of(self, written: str) -> str:
        """`UM_1` and `UM_2` are both `UM`."""
        return re.sub(r"_[12]$", "", written)

    def scans(
        self,
        name: str,
        parcellation: Parcellation,
        file_ids: Mapping[str, str],
        downloads: Path,
        progress: FileProgress | None,
    ) -> FoundScans:
        bucket, atlas = _bucket(downloads), parcellation.atlas or name
        paths = {who: scan_path(file_id, atlas, parcellation) for who, file_id in file_ids.items()}
        fetched = bucket.fetch(list(paths.values()), progress)
        files: Files = {who: (file,) for who, path in paths.items() if (file := fetched[path])}
        if problem := most_absent(files, list(file_ids)):
            bucket.forget_absence(list(paths.values()))
            raise InputError(
                f"{problem} like {bucket}/{scan_path('<FILE_ID>', atlas, parcellation)}. "
                "Check ABIDE_MIRROR, and the parcellation's `atlas`, `strategy` and `pipeline`."
            )
        image, labels = self.atlas(name, parcellation, downloads)
        return FoundScans(files, "the download source has no file", image, labels)

    def atlas(
        self, name: str, parcellation: Parcellation, downloads: Path
    ) -> tuple[Path | None, Path | None]:
        paths = atlas_paths(parcellation.atlas or name)
        image, labels = _bucket(downloads).fetch(paths, optional=True).values()
        return image, labels

    def check_parcellation(self, name: str, parcellation: Parcellation) -> None:
        super().check_parcellation(name, parcellation)
        if (atlas := parcellation.atlas or name) not in ATLASES:
            raise StudyError(
                f"[parcellations.{name}]: ABIDE has no atlas {atlas!r}. "
                f"Set `atlas` to one of {', '.join(ATLASES)}."
            )

    @property
    def title(self) -> str:
        return "ABIDE I"

    @classmethod
    def what_a_case_is(cls, settings: Mapping[str, Any]) -> str:
        return "A case has a diagnosis of autism in ABIDE, and a control has none."

    def filter_words(self) -> list[str]:
        return ["scans that passed quality checks"] if self.quality_checked else []

    def parcellation_words(self, name: str, parcellation: Parcellation) -> str:
        return (
            f"{name} (atlas {parcellation.atlas or name}, pipeline {parcellation.pipeline}, "
            f"strategy {parcellation.strategy})"
        )


def _bucket(downloads: Path) -> "Bucket":
    from abide_assets.cohort.sources.downloads.bucket import Bucket

    return Bucket(downloads, os.environ.get("ABIDE_MIRROR") or PUBLIC_BUCKET)


def scan_path(file_id: str, atlas: str, parcellation: Parcellation) -> str:
    folder = f"Outputs/{parcellation.pipeline}/{parcellation.strategy}/rois_{atlas}"
    return f"{folder}/{file_id}_rois_{atlas}.1D"


def atlas_paths(atlas: str) -> tuple[str, str]:
    """The bucket's image and label table of an atlas."""
    stem = "dos160" if atlas == "dosenbach160" else atlas
    labels = f"{stem.upper()}_ROI_labels" if stem.startswith("cc") else f"{stem}_labels"
    return f"Resources/{stem}_roi_atlas.nii.gz", f"Resources/{labels}.csv"

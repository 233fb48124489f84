"""Reads a parcellation's scans on all cores. Images, which are slow, are kept one by one."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from abide_assets.cohort.scans.align import align_cohort, file_order
from abide_assets.cohort.scans.conventions import Conventions
from abide_assets.cohort.scans.grouped_errors import Problem, blamed, by_cause
from abide_assets.cohort.scans.matrix_kinds import settle_kinds
from abide_assets.cohort.scans.read import (
    companion_files,
    is_image,
    read_scan,
    require_confounds_alike,
)
from abide_assets.cohort.scans.scan import Labels, Scan
from abide_assets.cohort.scans.stacks.members import is_member, on_disk
from abide_assets.errors import InputError
from abide_assets.store.entry import SUFFIX, intact_entry, write_entry
from abide_assets.store.fingerprint import file_fingerprint, fingerprint, library_versions
from abide_assets.store.home import Home
from abide_assets.study.reading import ReadingSettings
from abide_assets.workers.spread import Progress, spread

# Raise it when a reader's output changes, so that stored time series are read again.
VERSION = 1
_TEXT_SCANS_PER_TASK = 32
_HASHES_AT_ONCE = 4

# From scans, a file of each and the settings, to the regions and the scans in those.
Align = Callable[[Sequence[Scan], Sequence[Path], ReadingSettings], tuple[Labels, list[Scan]]]


@dataclass(frozen=True)
class ScanFiles:
    files: tuple[Path, ...]
    settings: ReadingSettings
    key: str

    def cached_image(self, features: Path) -> Path | None:
        return features / "masked" / f"{self.key}{SUFFIX}" if is_image(self.files[0]) else None


def describe_files(
    subjects: Sequence[Sequence[Path]], settings: ReadingSettings
) -> list[ScanFiles]:
    """Each subject's files under a fingerprint of their contents, wherever they lie."""
    chosen = {name: getattr(settings, name) for name in ReadingSettings.model_fields}
    del chosen["ignore_regions"]  # Applied to the cohort after reading, so no image is masked anew.
    if settings.triangle is None:
        del chosen["triangle"]  # Few files need it, and the others keep their stored features.
    plain = {name: value for name, value in chosen.items() if not isinstance(value, Path)}
    named = [value for value in chosen.values() if isinstance(value, Path)]
    read = [[*files, *companion_files(files, settings), *named] for files in subjects]
    distinct = list(dict.fromkeys(on_disk(path) for paths in read for path in paths))
    with ThreadPoolExecutor(_HASHES_AT_ONCE) as threads:
        known = dict(zip(distinct, threads.map(_content, distinct), strict=True))

    def key(paths: Sequence[Path]) -> str:
        libraries = library_versions("numpy", "nilearn" if is_image(paths[0]) else "pyarrow")
        contents = [(path.name, known[on_disk(path)]) for path in paths]
        return fingerprint(VERSION, plain, libraries, contents)

    return [
        ScanFiles(tuple(files), settings, key(paths))
        for files, paths in zip(subjects, read, strict=True)
    ]


def _content(file: Path) -> str:
    try:
        return file_fingerprint(file)
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}.") from None


def read_cohort(
    subjects: Sequence[ScanFiles],
    home: Home,
    work: str,
    progress: Progress,
    align: Align = align_cohort,
) -> tuple[Labels, list[Scan], Conventions]:
    """The cohort's regions, every scan in those, and what only the files together could tell."""
    settings = subjects[0].settings
    require_confounds_alike([file for subject in subjects for file in subject.files], settings)
    outcomes = try_scans(subjects, home.features, work, progress, home)
    require_no_problems(problems_of(subjects, outcomes))
    scans = [outcome for outcome in outcomes if isinstance(outcome, Scan)]
    kinds = settle_kinds(scans)
    for index, scan in enumerate(scans):
        # A matrix that did not show its kind was read as correlations.
        if any(not guess.kind and kinds[guess.rival] == guess.rival for guess in scan.kind_guesses):
            scans[index] = read_scan(
                subjects[index].files, settings, Conventions(matrix_kinds=kinds)
            )
    regions, aligned = align(scans, [subject.files[0] for subject in subjects], settings)
    return regions, aligned, Conventions(file_order=file_order(scans, regions), matrix_kinds=kinds)


def try_scans(
    subjects: Sequence[ScanFiles],
    features: Path,
    work: str,
    progress: Progress,
    home: Home | None = None,
) -> list[Scan | InputError]:
    if is_member(subjects[0].files[0]):  # Here, or every worker would open the whole file.
        return _read_some((subjects, features))
    size = 1 if is_image(subjects[0].files[0]) else _TEXT_SCANS_PER_TASK
    tasks = [(subjects[start : start + size], features) for start in range(0, len(subjects), size)]
    return [one for some in spread(_read_some, tasks, work, progress, home=home) for one in some]


def problems_of(subjects: Sequence[ScanFiles], outcomes: Sequence[object]) -> list[Problem]:
    return [
        (blamed(subject.files, outcome), str(outcome))
        for subject, outcome in zip(subjects, outcomes, strict=True)
        if isinstance(outcome, InputError)
    ]


def require_no_problems(problems: Sequence[Problem]) -> None:
    if problems:
        raise InputError("\n".join(by_cause(problems)))


def _read_some(task: tuple[Sequence[ScanFiles], Path]) -> list[Scan | InputError]:
    subjects, features = task
    outcomes: list[Scan | InputError] = []
    for subject in subjects:
        try:
            outcomes.append(read_one(subject, features))
        except InputError as error:
            outcomes.append(error)
    return outcomes


def read_one(subject: ScanFiles, features: Path) -> Scan:
    path = subject.cached_image(features)
    # Entries of an earlier release do not say which regions are faint.
    if path and (entry := intact_entry(path, subject.key)) and "faint" in entry.arrays:
        regions, runs = tuple(entry.notes["regions"]), entry.notes["runs"]
        return Scan(regions, entry.arrays["values"], runs=runs, faint=entry.arrays["faint"])
    scan = read_scan(subject.files, subject.settings)
    if path:
        notes = {"regions": scan.regions, "runs": scan.runs}
        write_entry(path, subject.key, {"values": scan.values, "faint": scan.lacking}, notes)
    return scan

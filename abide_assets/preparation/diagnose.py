"""Reads all that a study needs, without training, and goes on past each problem to the next."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from abide_assets.assembly.settings import require_valid_model
from abide_assets.cohort.atlases.networks import UNASSIGNED, regions_with_networks
from abide_assets.cohort.atlases.regions import atlas_size
from abide_assets.cohort.locate import Located
from abide_assets.cohort.names import listing
from abide_assets.cohort.phenotypes import load_phenotypes
from abide_assets.cohort.scans.align import check_layout, match_regions
from abide_assets.cohort.scans.grouped_errors import Problem, blamed, by_cause
from abide_assets.cohort.scans.scan import Scan
from abide_assets.cohort.tables.roster import open_table
from abide_assets.errors import AbideError, InputError
from abide_assets.evaluation.confounds import confound_notes
from abide_assets.preparation.further_inputs import FurtherInputs
from abide_assets.preparation.inputs import StudyInputs
from abide_assets.preparation.memory import GIB, memory_limit, require_enough_memory
from abide_assets.preparation.partitions import plan_partitions
from abide_assets.preparation.unlike_scans import unlike_reasons
from abide_assets.store.home import Home
from abide_assets.study.further_cohort import in_its_tables
from abide_assets.study.load import load_study
from abide_assets.views.reading import describe_files, problems_of, try_scans
from abide_assets.wording import counted
from abide_assets.workers.spread import Progress, no_progress


@dataclass
class Findings:
    """A problem would stop a run. A warning would not, but changes who is in it."""

    problems: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    summary: list[str] = field(default_factory=list)

    @contextmanager
    def trying(self) -> Iterator[None]:
        try:
            yield
        except AbideError as error:
            self.add(error)

    def add(self, error: AbideError) -> None:
        if str(error) not in self.problems:
            self.problems.append(str(error))


def diagnose(reference: str | Path, home: Home, progress: Progress = no_progress) -> Findings:
    """What it reads is stored, so the run that follows starts from there."""
    findings = Findings()
    with findings.trying():
        inputs = StudyInputs(load_study(reference, home.root), home, progress)
        study = inputs.study
        for model in study.every_model:
            with findings.trying():
                require_valid_model(study, model)
        table = _check_table(inputs, findings)
        _check_measures(inputs, findings)
        located = _locate(inputs, table, findings) if len(table) else {}
        _check_memory(inputs, len(table), located, findings)
        for name, found in located.items():
            with findings.trying():
                _check_scans(inputs, name, found, findings)
        # Their regions and scans are judged by the study's own.
        for further in () if findings.problems else inputs.further.values():
            _check_files(further, findings)
        if not findings.problems:
            _check_cohort(inputs, findings)
            for further in inputs.further.values():
                _check_further(further, findings)
    return findings


def _check_files(cohort: FurtherInputs, findings: Findings) -> None:
    own = Findings()
    table = _check_table(cohort, own)
    _check_measures(cohort, own)
    for name, found in (_locate(cohort, table, own) if len(table) else {}).items():
        with own.trying():
            unlike_reasons(cohort.feature_store(name, found), cohort.main.stores[name])
    findings.problems += [in_its_tables(cohort.name, line) for line in own.problems]
    findings.warnings += [in_its_tables(cohort.name, line) for line in own.warnings]


def _check_further(cohort: FurtherInputs, findings: Findings) -> None:
    _ = cohort.known  # Its covariates and measures must go with the study's.
    own, subjects, target = Findings(), cohort.subjects, cohort.study.target
    _check_quality(cohort, own)
    if not cohort.trains:
        own.warnings += confound_notes(cohort.confounds)
    findings.warnings += [in_its_tables(cohort.name, line) for line in own.warnings]
    findings.summary.append(
        f"{'Training' if cohort.trains else 'Test'} cohort {cohort.name}: "
        f"{counted(len(subjects), 'subject')} ({target.describe(target.values(subjects))}). "
        + " ".join(cohort.notes)
    )


def _check_table(inputs: StudyInputs, findings: Findings) -> pd.DataFrame:
    """The cohort; or from a faulty table just its subjects, whose scans can still be checked."""
    cohort = inputs.study.cohort
    with findings.trying():
        phenotypes = load_phenotypes(cohort, inputs.home.downloads)
        with findings.trying():
            if not isinstance(inputs, FurtherInputs):
                plan_partitions(inputs.study)
        with findings.trying():
            inputs.require_enough(phenotypes.table)
        for reason, subjects in phenotypes.exclusions.groupby("reason")["subject"]:
            findings.warnings.append(f"Left out, {reason}: {listing(subjects, 6)}.")
        return phenotypes.table
    names = []
    if cohort.own_table:
        with suppress(AbideError):
            form = cohort.form()
            names = sorted(set(open_table(form).column(form.columns.subject)) - {""})
    return pd.DataFrame({"subject": names, "file_id": names})


def _check_measures(inputs: StudyInputs, findings: Findings) -> None:
    """They are matched to the subjects, so they wait for a sound study and table."""
    if findings.problems:
        return
    with findings.trying():
        for name, found in inputs.measures.items():
            subjects, columns = found.values.shape
            findings.summary.append(
                f"{name}: {counted(columns, 'measure')} of {counted(subjects, 'subject')}, "
                f"from {counted(len(found.files), 'table')}."
            )
            findings.warnings += found.notes
            if not any(name in model.measures for model in inputs.study.classifiers):
                findings.warnings.append(
                    f'No model reads {name}. Add the ensemble, or set measures = ["{name}"] in a '
                    "model's [parameters]."
                )


def _locate(inputs: StudyInputs, table: pd.DataFrame, findings: Findings) -> dict[str, Located]:
    located = {}
    for name in inputs.study.parcellations:
        with findings.trying():
            located[name] = found = inputs.locate(name, table)
            findings.warnings += found.notes
            if absent := list(found.exclusions["subject"]):
                findings.warnings.append(f"Left out of {name}, no file: {listing(absent, 20)}.")
    return located


def _check_memory(
    inputs: StudyInputs, subjects: int, located: dict[str, Located], findings: Findings
) -> None:
    """Ends the check if the study cannot fit, as reading every scan might not either."""
    shapes = {}
    for name, found in located.items():
        for files in found.files.values():
            with suppress(InputError):
                shapes[name] = inputs.scan_shape(name, files)
                break
    if shapes.keys() == inputs.study.parcellations.keys():
        needed = require_enough_memory(inputs.study, subjects, shapes)
        findings.summary.append(
            f"Memory: about {needed / GIB:.1f} GiB with one worker, "
            f"of {memory_limit() / GIB:.1f} GiB."
        )


def _check_scans(inputs: StudyInputs, name: str, found: Located, findings: Findings) -> None:
    try:
        regions = inputs.feature_store(name, found).regions
    except InputError as first:
        # A fault of most files lies in a setting. For any other, each file has to be mended.
        faults = by_cause(_faulty_scans(inputs, name, found), name_up_to=len(found.files) // 2)
        for message in faults or [str(first)]:
            findings.add(InputError(message))
        atlas_size(found.image, found.labels)
    else:
        findings.summary.append(f"{name}: {len(found.files):,} scans of {len(regions):,} regions.")
        settings = inputs.study.parcellations[name]
        table = regions_with_networks(regions, name, settings, found.image, found.labels)
        networks = table["network"].dropna().astype(str)
        in_none = networks.str.casefold() == UNASSIGNED
        if len(networks):
            rest = f", but for {in_none.sum():,} in none" if in_none.any() else ""
            count = networks[~in_none].nunique()
            findings.summary[-1] += f" They lie in {count} brain networks{rest}."


def _faulty_scans(inputs: StudyInputs, name: str, found: Located) -> Iterator[Problem]:
    """Both those that cannot be read and those that do not fit the rest."""
    settings = inputs.study.parcellations[name]
    try:
        subjects = describe_files(list(found.files.values()), settings)
    except InputError:
        subjects = []
        for files in found.files.values():
            try:
                subjects += describe_files([files], settings)
            except InputError as error:
                yield blamed(files, error), str(error)
    work = f"{name}/faults"
    outcomes = try_scans(subjects, inputs.home.features, work, inputs.progress) if subjects else []
    yield from problems_of(subjects, outcomes)
    scans = {
        subject.files[0]: scan
        for subject, scan in zip(subjects, outcomes, strict=True)
        if isinstance(scan, Scan)
    }
    try:
        check_layout(list(scans.values()), list(scans))
    except InputError as error:
        yield next(iter(scans)), str(error)
        return
    kinds = Counter((scan.regions, scan.width) for scan in scans.values())
    usual = max(scans, key=lambda f: kinds[scans[f].regions, scans[f].width], default=Path())
    for file, scan in scans.items():
        try:
            # Twice, to outvote the scan in question.
            match_regions([scans[usual], scans[usual], scan], [usual, usual, file])
        except InputError as error:
            yield file, str(error)


def _check_quality(inputs: StudyInputs, findings: Findings) -> None:
    quality = inputs.quality
    for scan in quality.dropna(subset="reason").itertuples():
        findings.warnings.append(
            f"Left out of {scan.parcellation}, {scan.reason}: {scan.subject!r}."
        )
    for flag, meaning in (("duplicate", "Copies of one scan"), ("outlier", "Far from the rest")):
        for name, flagged in quality[quality[flag].astype(bool)].groupby("parcellation")["subject"]:
            findings.warnings.append(f"{meaning} in {name}: {listing(flagged, 6)}.")
    if pairs := [f"{pair.subject} and {pair.other}" for pair in inputs.same_person.itertuples()]:
        findings.warnings.append(
            f"Probably one person, so kept on one side of every split: {listing(pairs, 6)}."
        )


def _check_cohort(inputs: StudyInputs, findings: Findings) -> None:
    _check_quality(inputs, findings)
    subjects, splits = inputs.subjects, inputs.splits.values()
    findings.warnings += [f"{warning}." for warning in inputs.split_warnings]
    findings.warnings += confound_notes(inputs.confounds)
    study = inputs.study
    findings.summary[:0] = [
        f"Subjects: {len(subjects):,} ({study.target.describe(study.target.values(subjects))})"
        f"{', simulated' if study.simulated else ''}. Sites: {subjects['site'].nunique()}.",
        f"Models: {len(study.classifiers)}. Splits: {sum(not s.skipped for s in splits)}.",
    ]

"""A user's participant table and scans, as sources that Dagster observes."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from dagster import (
    AssetExecutionContext,
    AssetKey,
    AssetObservation,
    AssetsDefinition,
    AssetSpec,
    BackfillPolicy,
    DataVersion,
    DefaultSensorStatus,
    Failure,
    ObserveResult,
    RunRequest,
    SensorDefinition,
    SensorEvaluationContext,
    SkipReason,
    define_asset_job,
    multi_observable_source_asset,
    sensor,
)

from abide_assets.catalog.view import MEASURES
from abide_assets.errors import AbideError, InputError, StudyError
from abide_assets.import_path import guarded_import_path
from abide_assets.pipeline.provenance import DATA_VERSION
from abide_assets.pipeline.resources import Workspace
from abide_assets.pipeline.versions import digest
from abide_assets.store.home import Home
from abide_assets.study import recipe
from abide_assets.study.study import Study

if TYPE_CHECKING:
    from abide_assets.preparation.inputs import StudyInputs

PARTICIPANTS, SCANS, COHORTS = "participants", "scans", "cohorts"


def source_paths(study: Study) -> list[tuple[str, ...]]:
    """A published cohort's table and scans have none, as they do not change."""
    own = [(PARTICIPANTS,), *((name, SCANS) for name in study.parcellations)]
    return [
        *(own if study.cohort.own_table else []),
        *measure_paths(study.measures),
        *cohort_paths(study),
    ]


def measure_paths(names: Iterable[str]) -> list[tuple[str, ...]]:
    return [(name, MEASURES) for name in names]


def cohort_paths(study: Study) -> list[tuple[str, ...]]:
    """One source for all the files of a further cohort."""
    watched = (name for name, one in study.cohorts.items() if one.cohort.own_table or one.measures)
    return [(COHORTS, name, "files") for name in watched]


def source_assets(study: Study) -> list[AssetsDefinition]:
    return [_source(study, path) for path in source_paths(study)]


def observe_sources(
    study: Study, context: AssetExecutionContext, workspace: Workspace
) -> Iterator[AssetObservation]:
    """Once in a run for each source, or Dagster would credit the results to earlier files."""
    for path in source_paths(study):
        key = AssetKey([study.name, *path])
        if key in context.assets_def.dependency_keys and key not in workspace.state.observed:
            version = _version(workspace.unchecked_analysis(study).inputs, path)
            yield AssetObservation(key, tags={DATA_VERSION: version})
            workspace.state.observed.add(key)
            # Dagster looked the source up as the step began.
            context.get_step_execution_context().wipe_input_asset_version_info(key)


def file_sensor(study: Study, home: Home) -> SensorDefinition:
    """Reading every scan can take minutes, so a run does that, and only once a file is touched."""
    keys = [AssetKey([study.name, *path]) for path in source_paths(study)]
    job = define_asset_job(
        f"{study.name}_observe",
        keys,
        description="Notes whether the table or a scan has changed, and marks outdated results.",
    )

    @sensor(
        name=f"{study.name}_files",
        description="Observes the table and the scans whenever a file or a setting changes.",
        job=job,
        default_status=DefaultSensorStatus.RUNNING,
    )
    def watch(context: SensorEvaluationContext) -> RunRequest | SkipReason:
        if context.instance.fetch_observations(keys[0], limit=1).records == []:
            return SkipReason("The study has not been run yet.")
        with guarded_import_path():
            # With the settings, since loading an edited study file writes nothing itself.
            stamp = digest(_stamp(study, home), recipe.settings(study, *recipe.EVERYTHING))
        if stamp == context.cursor:
            return SkipReason("No file was touched, and no setting has changed.")
        context.update_cursor(stamp)
        return RunRequest()

    return watch


def _source(study: Study, path: tuple[str, ...]) -> AssetsDefinition:
    what = "participant table" if path == (PARTICIPANTS,) else " ".join(path)
    if path in cohort_paths(study):
        what = f"files of the cohort {path[1]}"
    data = "Simulated data. " if study.simulated else ""

    spec = AssetSpec(
        key=AssetKey([study.name, *path]),
        group_name=f"{study.name}/files",
        description=f"{data}The {what}. A change marks what it affects as unsynced.",
    )

    @multi_observable_source_asset(specs=[spec], name=spec.key.to_python_identifier())
    def observe(workspace: Workspace) -> ObserveResult:
        try:
            with guarded_import_path():
                analysis = workspace.unchecked_analysis(study)
                version = _version(analysis.inputs, path)
                # The other source may be unreadable. Its own observation reports that.
                with suppress(StudyError, InputError):
                    analysis.mark_outdated()
                return ObserveResult(asset_key=spec.key, data_version=DataVersion(version))
        except AbideError as error:
            raise Failure(str(error), allow_retries=False) from None

    # Without it, the command line refuses a range of partitions for `key:"study/*"`.
    return observe.with_attributes(backfill_policy=BackfillPolicy.single_run())


def _version(inputs: "StudyInputs", path: tuple[str, ...]) -> str:
    """Of the contents as the study reads them, wherever and whenever the files were written."""
    from abide_assets.store.fingerprint import file_fingerprint, fingerprint

    if path in cohort_paths(inputs.study):
        return digest(inputs.further[path[1]].key)
    if path in measure_paths(inputs.study.measures):
        return fingerprint(inputs.measures[path[0]].key)
    if path == (PARTICIPANTS,):
        tables = vars(inputs.phenotypes).values()
        return digest([table.to_json(double_precision=15) for table in tables])
    found = inputs.located[path[0]]
    atlas = [file_fingerprint(file) for file in found.atlas_files]
    return digest(list(found.files), inputs.features[path[0]].key, atlas)


def _stamp(study: Study, home: Home) -> str:
    """The size and time of each of the study's files, or why they cannot be listed."""
    from abide_assets.cohort.measures.read import measure_files
    from abide_assets.cohort.scans.read import companion_files
    from abide_assets.cohort.scans.stacks.members import on_disk
    from abide_assets.preparation.inputs import StudyInputs

    files = []
    try:
        for inputs in StudyInputs(study, home).pool.members.values():
            for section in inputs.study.measures.values():
                files += measure_files(section.files)
            if not inputs.study.cohort.own_table:
                continue
            files.append(inputs.study.cohort.own_table)
            for name, found in inputs.located.items():
                files += found.atlas_files
                settings = inputs.study.parcellations[name]
                for runs in found.files.values():
                    files += [*map(on_disk, runs), *companion_files(runs, settings)]
        return digest([(file, file.stat().st_size, file.stat().st_mtime_ns) for file in files])
    except (AbideError, OSError) as error:
        return digest(str(error))

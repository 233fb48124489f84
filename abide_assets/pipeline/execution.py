"""Runs a whole study as one Dagster run, in this process."""

from dagster import AssetCheckSeverity, ExecuteInProcessResult
from sqlalchemy.exc import OperationalError

from abide_assets.errors import AbideError
from abide_assets.pipeline.checks import fault_lines
from abide_assets.pipeline.graph import build_definitions, job_name
from abide_assets.pipeline.instance import DEFINITIONS, open_instance
from abide_assets.pipeline.last_runs import Finished
from abide_assets.pipeline.mlflow_asset import MLFLOW_RUNS
from abide_assets.pipeline.resources import Workspace
from abide_assets.pipeline.step import RANGE_END, RANGE_START
from abide_assets.preparation.partitions import plan_partitions
from abide_assets.store.atomic import writing
from abide_assets.store.home import Home
from abide_assets.study.study import Study

_SILENT = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
# The UI lists on a job's page only the runs that name its code location.
_LOCATION = {".dagster/repository": f"__repository__@{DEFINITIONS}"}
_INTERRUPTS = ("KeyboardInterrupt", "DagsterExecutionInterruptedError")


def execute(study: Study, home: Home, refit: bool) -> tuple[Finished, bool]:
    """What the run has to say, and whether MLflow has its results."""
    first, *_, last = plan_partitions(study)
    definitions = build_definitions([study], Workspace(home=str(home.root), refit=refit))
    home.open()
    with writing(home.dagster, OperationalError), open_instance(home) as instance:
        result = definitions.resolve_job_def(job_name(study)).execute_in_process(
            run_config=_SILENT,
            instance=instance,
            tags={RANGE_START: first.name, RANGE_END: last.name, **_LOCATION},
            raise_on_error=False,
        )
        if not result.success:
            failure = _failure(result)
            if isinstance(failure, KeyboardInterrupt):
                # As a failure, it would turn the partitions that it had not reached to Failed.
                instance.report_run_canceled(result.dagster_run, "Stopped from the terminal.")
            raise failure

    finished, logged = Finished([], [], home.results(study.name)), True
    for event in result.get_asset_materialization_events():
        if warning := event.materialization.metadata.get("warning"):
            finished.warnings.append(str(warning.value))
            logged &= event.materialization.asset_key.path[1:] != [MLFLOW_RUNS]
    for check in result.get_asset_check_evaluations():
        listed = finished.warnings if check.severity == AssetCheckSeverity.WARN else finished.errors
        listed += fault_lines(check.metadata)
    return finished, logged


def _failure(result: ExecuteInProcessResult) -> BaseException:
    """Why the run ended early. Dagster catches everything, Ctrl-C included."""
    ended = next((event for event in result.all_events if event.is_job_failure), None)
    error = getattr(ended and ended.event_specific_data, "error", None)
    if error is not None and error.cls_name in _INTERRUPTS:
        return KeyboardInterrupt()
    for check in result.get_asset_check_evaluations():
        if check.blocking and not check.passed:
            return AbideError("\n".join(fault_lines(check.metadata)))
    problems = []
    for event in result.get_step_failure_events():
        failure = event.step_failure_data
        if failure.user_failure_data is not None:
            problems.append(str(failure.user_failure_data.description))
        elif failure.error is not None:
            problems.append(f"{event.step_key} failed.\n{failure.error.cause or failure.error}")
    if problems:
        return AbideError("\n".join(dict.fromkeys(problems)))
    return AbideError(f"The run failed. Finished fits are kept.\n{error or ''}".rstrip())

"""Runs a whole study, unless nothing has changed since it was last run."""

from pathlib import Path

from abide_assets.pipeline.last_runs import Finished, LastRuns
from abide_assets.store.home import Home
from abide_assets.study.load import as_study
from abide_assets.study.study import Study
from abide_assets.workers.cores import warm_up


def run_study(
    study: Study | str | Path, home: Home | str | Path | None = None, refit: bool = False
) -> Finished:
    """Fits what is unfinished, and writes the tables, the report and MLflow's runs.

    If nothing has changed since the last run, it says so in `unchanged` and starts no Dagster run.

    Parameters
    ----------
    study : Study, str or Path
        A loaded study, a study file, or the name of a built-in study.
    home : str or Path, default=`ABIDE_HOME`
        Where everything is kept.
    refit : bool, default=False
        Whether to fit finished splits again.

    Returns
    -------
    Finished
        With the `results` folder, `warnings`, `errors` and `unchanged`.
    """
    home = Home.at(home)
    study = as_study(study, home.root)
    last_runs = LastRuns(study, home)
    if not refit and (finished := last_runs.unchanged()):
        return finished

    # The workers import what they need while this process imports Dagster.
    networks = ["torch._dynamo"] if any(model.uses_torch for model in study.every_model) else []
    warm_up(["abide_assets.fitting.fit", "abide_assets.reporting.figures.style", *networks])
    from abide_assets.pipeline.execution import execute

    finished, logged = execute(study, home, refit)
    if logged and not finished.errors:
        last_runs.remember(finished)
    return finished

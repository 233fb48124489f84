"""The MLflow run that a registered model comes from, which leads on to its study."""

from typing import TYPE_CHECKING

import pandas as pd

from abide_assets.results.leaderboard import best_of
from abide_assets.tracking.markdown import link_row, verdict_line
from abide_assets.tracking.mlflow_pages import HISTORY, Pages
from abide_assets.tracking.model_card import Evidence
from abide_assets.tracking.run_history import RunHistory
from abide_assets.tracking.tracked_report import find_report

if TYPE_CHECKING:
    from mlflow import MlflowClient


def describe_source_run(
    client: "MlflowClient", run_id: str, study: str, store_id: str, evidence: Evidence | None
) -> None:
    """Gives it the model's verdict and measures, and links to what the study has logged."""
    run, links = client.get_run(run_id), {}
    tags, paragraphs = {"study": study}, [f"The final model of the study `{study}`."]
    if experiment := client.get_experiment_by_name(study):
        pages = Pages(experiment.experiment_id)
        history = RunHistory(client, experiment.experiment_id, store_id)
        if evidence and (report := find_report(history, evidence.analysis)):
            links["Report and figures"] = pages.report(report.info.run_id)
        links["The study's runs"] = pages.view(HISTORY)
    if evidence:
        best = best_of(evidence.rows)
        tags["verdict"] = best["verdict"]
        paragraphs.insert(0, verdict_line(best["verdict"], best["reason"]))
        target = evidence.analysis.study.target
        for row in evidence.rows.to_dict("records"):
            measures = {
                f"{row['scheme']}/{name}": row[name] for name in (target.measure, *target.shown)
            }
            for name, value in measures.items() - run.data.metrics.items():
                if pd.notna(value):
                    client.log_metric(run_id, name, value, synchronous=True)
    # Exported again without its data, a model keeps what was known of it.
    if evidence or "study" not in run.data.tags:
        own = RunHistory(client, run.info.experiment_id, store_id)
        own.set_tags(run, tags)
        own.set_note(run, "\n\n".join([*paragraphs, link_row(links)]))

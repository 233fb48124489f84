"""What MLflow is told of each model, parcellation and scheme whose splits are all finished."""

from collections.abc import Iterator
from dataclasses import dataclass
from textwrap import shorten

import pandas as pd

from abide_assets.catalog.learners.autoencoders import AUTOENCODERS
from abide_assets.catalog.model import MODEL_KEYS
from abide_assets.evaluation.columns import with_intervals
from abide_assets.preparation.known_columns import description_of
from abide_assets.results.analysis import Analysis
from abide_assets.results.contents import tables_of
from abide_assets.results.leaderboard import Leaderboard
from abide_assets.store.fingerprint import fingerprint
from abide_assets.tracking.markdown import verdict_line
from abide_assets.tracking.run_parameters import run_parameters

# A metric's name, step and value.
Point = tuple[str, int, float]


@dataclass(frozen=True)
class TrackedRun:
    name: str
    verdict: str
    description: str
    parameters: dict[str, str]
    metrics: list[Point]
    tags: dict[str, str]
    # Each as parcellation, model and partition.
    splits: list[tuple[str, str, str]]

    @property
    def key(self) -> str:
        """The same whenever the same settings give the same result, however long that takes."""
        # The cohort's fingerprint also covers columns of the table that decide nothing.
        parameters = self.parameters | {"cohort_fingerprint": ""}
        return fingerprint(parameters, [one for one in self.metrics if one[0] != "seconds"])


def tracked_runs(analysis: Analysis) -> Iterator[TrackedRun]:
    """In the report's order."""
    for cohort in (*analysis.outside.values(), analysis):
        yield from _runs_on(cohort, analysis)


def _runs_on(analysis: Analysis, whole: Analysis) -> Iterator[TrackedRun]:
    if not analysis.fit_records.coverage["complete"].any():
        return
    study, metrics = analysis.study, Leaderboard(analysis).metrics
    models = {model.key: model for model in study.classifiers}
    by_split = dict(iter(analysis.table("split_metrics").groupby(MODEL_KEYS)))
    curves = {}
    if "loss_curves" in tables_of(study):
        curves = dict(iter(analysis.table("loss_curves").groupby(MODEL_KEYS)))
    data = " (simulated)" if whole.study.simulated else ""
    tested = {} if analysis is whole else {"cohort": analysis.cohort}
    # MLflow draws a chart and a row for each, so the other intervals stay in the `metrics` table.
    measures = [*with_intervals(study.target.measure), *study.target.tracked, "n", "seconds"]
    if tested:
        measures.append("called_cases")

    metrics = metrics[metrics["complete"]]
    for row in metrics.assign(rank=metrics.groupby("scheme").cumcount() + 1).to_dict("records"):
        model, scheme = models[row["parcellation"], row["model"]], row["scheme"]
        splits = by_split[(*model.key, scheme)]
        points = [(name, 0, float(row[name])) for name in measures if pd.notna(row.get(name))]
        points += [
            (f"split/{name}", step, float(value))
            for name in study.target.per_split
            for step, value in enumerate(splits[name], 1)
            if pd.notna(value)
        ]
        for name in (model.name, AUTOENCODERS) if model.pretrained else (model.name,):
            if (losses := curves.get((model.parcellation, name, scheme))) is not None:
                points += _mean_losses(losses, "loss" if name == model.name else AUTOENCODERS)
        yield TrackedRun(
            f"{model.name} {model.parcellation} {'-'.join([scheme, *tested.values()])}{data}",
            verdict_line(row["verdict"], row["reason"]),
            f"{description_of(whole.inputs, model)} {_describe_steps(list(splits['split']))}",
            run_parameters(whole, model, scheme, *tested.values()),
            points,
            # MLflow sorts tags as text.
            {"verdict": row["verdict"], "rank": f"{row['rank']:03d}", **tested},
            [(*model.key, split) for split in splits["split"]],
        )


def _describe_steps(splits: list[str]) -> str:
    """Cut to fit the few thousand characters of an MLflow description."""
    steps = ", ".join(f"{step} `{name}`" for step, name in enumerate(splits, 1))
    return f"Steps of the `split/` metrics: {shorten(steps, 3000, placeholder=' ...')}"


def _mean_losses(losses: pd.DataFrame, prefix: str) -> list[Point]:
    means = losses.groupby(["curve", "epoch"])["loss"].mean()
    return [
        (f"{prefix}/{curve}", int(epoch), float(loss)) for (curve, epoch), loss in means.items()
    ]

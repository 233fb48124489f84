"""Builds the tables that come from a study's finished fits.

`predictions`, `split_metrics` and `metrics` show unfinished work with `complete` false, and
`loss_curves` has every finished fit. The other tables leave unfinished models out.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from abide_assets.catalog.model import MODEL_KEYS
from abide_assets.wording import CLINICAL_NAME

if TYPE_CHECKING:
    import pandas as pd

    from abide_assets.results.analysis import Analysis


def predictions(analysis: Analysis) -> pd.DataFrame:
    return analysis.fit_records.predictions


def split_metrics(analysis: Analysis) -> pd.DataFrame:

    fit_records = analysis.fit_records
    table = analysis.study.target.split_metrics(fit_records.predictions, fit_records.fits.dropna())
    return table.merge(fit_records.coverage[[*MODEL_KEYS, "complete"]], on=MODEL_KEYS)


def metrics(analysis: Analysis) -> pd.DataFrame:

    fit_records, study = analysis.fit_records, analysis.study
    table = study.target.metrics(
        fit_records.predictions,
        fit_records.fits.dropna(),
        analysis.inputs.subjects,
        prevalence=study.evaluation.prevalence,
        seed=study.seed,
    )
    by_repeat = fit_records.fits.groupby([*MODEL_KEYS, "repeat"])["core_seconds"].sum()
    core_seconds = by_repeat.groupby(MODEL_KEYS).mean().reset_index()
    coverage = fit_records.coverage[[*MODEL_KEYS, "splits_planned", "complete"]]
    return table.merge(core_seconds, on=MODEL_KEYS).merge(coverage, on=MODEL_KEYS)


def confound_effects(analysis: Analysis) -> pd.DataFrame:
    return analysis.study.target.confound_effects(
        analysis.complete_predictions, analysis.inputs.subjects
    )


def verdicts(analysis: Analysis) -> pd.DataFrame:
    from abide_assets.evaluation.confounds import UNUSED, named
    from abide_assets.evaluation.significance import ALPHA

    baselines = [m.name for m in analysis.study.classifiers if m.learner.baseline]
    planned, table = analysis.fit_records.coverage, analysis.table("metrics")
    # Models that are not finished yet count too, or an early verdict would be too lenient.
    tried = planned["scheme"][~planned["model"].isin(baselines)].value_counts().to_dict()
    linked, explained = map(analysis.table, ("confounds", "confound_effects"))
    inputs, table = analysis.inputs, table[table["complete"]]
    names = [name for name in named(linked, UNUSED, linked=True) if not CLINICAL_NAME.search(name)]
    unused = inputs.phenotypes.unused[names].set_axis(inputs.phenotypes.table["subject"])
    unused = unused.loc[inputs.subjects["subject"]].reset_index(drop=True)
    promising = analysis.complete_predictions.merge(table[table["p_value"] < ALPHA][MODEL_KEYS])
    target = analysis.study.target
    followed = target.suspects(promising, inputs.subjects, unused, seed=analysis.study.seed)
    return target.verdicts(table, linked, explained, baselines, tried, followed)


def comparisons(analysis: Analysis) -> pd.DataFrame:
    study, subjects = analysis.study, analysis.inputs.subjects
    table = study.target.comparisons(
        analysis.complete_predictions, subjects, study.contrasts, seed=study.seed
    )
    # Holm's correction over only some of the contrasts would be too lenient.
    return table.assign(complete=bool(analysis.fit_records.coverage["complete"].all()))


def site_metrics(analysis: Analysis) -> pd.DataFrame:
    study, subjects = analysis.study, analysis.inputs.subjects
    return study.target.site_metrics(analysis.complete_predictions, subjects, seed=study.seed)


def error_balance(analysis: Analysis) -> pd.DataFrame:
    from abide_assets.evaluation.error_balance import error_balance

    return error_balance(analysis.complete_predictions)


def motion_effects(analysis: Analysis) -> pd.DataFrame:
    from abide_assets.evaluation.motion import motion_effects

    return motion_effects(analysis.complete_predictions, analysis.inputs.subjects)


def subgroups(analysis: Analysis) -> pd.DataFrame:
    import numpy as np

    from abide_assets.views.sample import ABSENT

    subjects = analysis.inputs.subjects
    has_all = np.all([rows != ABSENT for rows in analysis.inputs.rows.values()], axis=0)
    return analysis.study.target.subgroups(
        analysis.complete_predictions,
        subjects,
        seed=analysis.study.seed,
        complete=None if has_all.all() else set(subjects["subject"][has_all]),
    )


def reliability(analysis: Analysis) -> pd.DataFrame:
    from abide_assets.evaluation.reliability import reliability

    return reliability(analysis.complete_predictions)


def added_value(analysis: Analysis) -> pd.DataFrame:
    from abide_assets.evaluation.added_value import added_value

    subjects, seed = analysis.inputs.subjects, analysis.study.seed
    return added_value(analysis.complete_predictions, subjects, seed=seed)


def adaptation_costs(analysis: Analysis) -> pd.DataFrame:
    from abide_assets.evaluation.adaptation import adaptation_costs

    return adaptation_costs(analysis.complete_predictions, seed=analysis.study.seed)


def loss_curves(analysis: Analysis) -> pd.DataFrame:
    import pandas as pd

    rows = [
        (*fit.model.key, fit.split.scheme, fit.split.name, curve, epoch, loss)
        for fit, record in analysis.fit_records.finished
        for curve, losses in record.notes["curves"].items()
        for epoch, loss in enumerate(losses, 1)
    ]
    return pd.DataFrame(rows, columns=[*MODEL_KEYS, "split", "curve", "epoch", "loss"])


def topology_verdict(analysis: Analysis) -> pd.DataFrame:
    from abide_assets.evaluation.topology_verdict import topology_verdict

    return topology_verdict(analysis.table("comparisons"))


def replication(analysis: Analysis) -> pd.DataFrame:
    from abide_assets.evaluation.replication import replication

    paper, ours = analysis.study.evaluation.paper, analysis.table("metrics")
    assert paper is not None
    others = ("site_metrics", "comparisons", "error_balance", "severity")
    ours = ours[ours["complete"]].assign(seconds=lambda table: table["core_seconds"])
    return replication(paper, ours, *map(analysis.table, others))

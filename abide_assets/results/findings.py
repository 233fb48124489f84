"""What the asset checks look for. Each function returns the faults that it finds, in words.

Dagster's definitions name these functions, so heavy imports wait until one is called.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from abide_assets.catalog.model import MODEL_KEYS
from abide_assets.wording import counted

if TYPE_CHECKING:
    import pandas as pd

    from abide_assets.results.analysis import Analysis


def schema_holds(table: pd.DataFrame, analysis: Analysis) -> list[str]:
    from pandera.errors import SchemaErrors

    from abide_assets.cohort.phenotypes import schema_of

    schema = schema_of(analysis.study.cohort)
    try:
        schema.validate(table.drop(columns="simulated", errors="ignore"), lazy=True)
    except SchemaErrors as error:
        cases = error.failure_cases.itertuples()
        return [f"{case.column}: {case.failure_case!r} fails {case.check}" for case in cases]
    return []


def no_duplicate_scans(quality: pd.DataFrame, analysis: Analysis) -> list[str]:
    twins = quality[quality["duplicate"]].groupby(["parcellation", "digest"])["subject"]
    return [
        f"{' and '.join(subjects)} have the same scan in {parcellation}, so stay on one side of "
        "splits"
        for (parcellation, _), subjects in twins
    ]


def no_constant_regions(quality: pd.DataFrame, analysis: Analysis) -> list[str]:
    ignored = {name: len(set(p.ignore_regions)) for name, p in analysis.study.parcellations.items()}
    unasked = quality["missing_regions"] > quality["parcellation"].map(ignored)
    affected = quality[unasked].groupby("parcellation")["missing_regions"]
    return [
        f"{parcellation} has {counted(len(counts), 'scan')} with constant or missing regions (at "
        f"most {counts.max()}), whose correlations are set to 0"
        for parcellation, counts in affected
    ]


def no_train_test_overlap(splits: pd.DataFrame, analysis: Analysis) -> list[str]:
    import pandas as pd

    pool, faulty = analysis.inputs.pool, []
    splits = analysis.stored_table("splits") if analysis.study.cohorts else splits
    who = list(splits.columns.intersection(["cohort", "subject"]))
    position = pd.MultiIndex.from_frame(pool.subjects[who]).get_indexer(
        pd.MultiIndex.from_frame(splits[who])
    )
    for name, rows in splits.assign(position=position).groupby("split"):
        tested = analysis.inputs.splits[str(name)].cohort
        units = (pool.units(tested) if tested else pool.training_units)[rows["position"]]
        if rows.groupby(units)["side"].nunique().max() > 1:
            faulty.append(name)
    return [f"{split} has a subject, a scan or a group on both sides" for split in faulty]


def splits_as_planned(splits: pd.DataFrame, analysis: Analysis) -> list[str]:
    return analysis.inputs.split_warnings


def every_subject_predicted_once(predictions: pd.DataFrame, analysis: Analysis) -> list[str]:
    import pandas as pd

    from abide_assets.fitting.plan import Plan

    inputs, faults = analysis.fit_records.inputs, []
    counts = dict(iter(predictions.groupby([*MODEL_KEYS, "repeat"])["subject"]))
    usable = {model.key: Plan(inputs, model).usable for model in inputs.study.classifiers}
    for key, fits in analysis.fit_records.fits.groupby([*MODEL_KEYS, "repeat"], sort=False):
        parcellation, model, scheme, repeat = key
        expected = inputs.pool.subjects[
            usable[parcellation, model] & inputs.pool.of(analysis.cohort)
        ]
        if scheme != "kfold":
            # A site may be skipped, with its reason recorded on the partition.
            held = [row for split in fits["split"] for row in inputs.splits[split].test]
            expected = expected[expected.index.isin(held)]
        times = counts.get(key, pd.Series()).value_counts()
        wrong = times.sub(pd.Series(1, expected["subject"]), fill_value=0).ne(0).sum()
        if wrong:
            unfinished = fits["seconds"].isna().sum()
            cause = (
                f", as {unfinished} of {len(fits)} splits are not fitted yet" if unfinished else ""
            )
            faults.append(
                f"{parcellation}/{model} ({scheme}, repeat {repeat}): {wrong} of "
                f"{len(expected)} subjects are not predicted exactly once{cause}"
            )
    return faults


def predictions_vary(predictions: pd.DataFrame, analysis: Analysis) -> list[str]:
    imaging = [model.name for model in analysis.study.classifiers if not model.learner.baseline]
    by_split = predictions[predictions["model"].isin(imaging)].groupby([*MODEL_KEYS, "split"])
    counts = by_split["predicted"].agg(["nunique", "size"]).groupby(MODEL_KEYS).max()
    return [
        f"{parcellation}/{model} ({scheme}) predicts one value for everyone in each split"
        for parcellation, model, scheme in counts.query("nunique == 1 and size > 1").index
    ]


def both_classes_predicted(predictions: pd.DataFrame, analysis: Analysis) -> list[str]:
    # The baseline rightly scores everyone alike where the confounds say nothing.
    imaging = [model.name for model in analysis.study.classifiers if not model.learner.baseline]
    of_imaging = predictions[predictions["model"].isin(imaging)]
    kinds = of_imaging.groupby(MODEL_KEYS, sort=False)["predicted"].nunique()
    return [
        f"{parcellation}/{model} ({scheme}) predicts one class for everyone"
        for parcellation, model, scheme in kinds[kinds == 1].index
    ]

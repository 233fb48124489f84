"""Further fits that ask whether a result is real: on shuffled labels, and on fewer subjects."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from abide_assets.evaluation.label_permutation import shuffle_labels
from abide_assets.evaluation.splits import Split
from abide_assets.fitting.plan import Fit, Plan
from abide_assets.preparation.splitting import derive_seed


def first_folds(plan: Plan) -> list[Split]:
    folds = [s for s in plan.inputs.splits.values() if s.scheme == "kfold" and s.repeat == 1]
    splits = (plan.partition(fold.name).split for fold in folds)
    return [split for split in splits if not split.skipped]


def shuffled_labels(plan: Plan) -> dict[str, np.ndarray]:
    """The (shuffles, subjects) labels of each kind of shuffle, among the model's subjects.

    A label stays in its fold, so that the folds are as stratified for a shuffle as for the truth.
    Otherwise a fold rich in cases leaves a training set poor in them, and chance falls below half.
    """
    # A cohort that only trains keeps its labels: it is no part of what is tested.
    study, tested = plan.inputs.study, np.flatnonzero(plan.usable[: len(plan.inputs.subjects)])
    subjects = plan.inputs.subjects.iloc[tested]
    fold = np.zeros(len(plan.labels), dtype=int)
    for number, split in enumerate(first_folds(plan), 1):
        fold[split.test] = number
    by_site = subjects.groupby(["site", fold[tested]]).ngroup().to_numpy()
    kinds = {
        "within_site": (by_site, study.evaluation.permutations),
        "across_cohort": (fold[tested], study.evaluation.cohort_shuffles),
    }
    shuffled = {}
    for kind, (blocks, count) in kinds.items():
        if count:
            shuffled[kind] = np.tile(plan.labels, (count, 1))
            shuffled[kind][:, tested] = shuffle_labels(
                plan.labels[tested],
                blocks,
                subjects["unit"].to_numpy(),
                count,
                derive_seed(study.seed, kind),
            )
    return shuffled


def shuffled_fits(plan: Plan, shuffled: Mapping[str, np.ndarray]) -> list[Fit]:
    """One fit per fold, which scores the true labels first and then every shuffle."""
    labelings = np.vstack([plan.labels, *shuffled.values()])
    return [
        plan.fit(replace(split, name=f"{split.name}@shuffled", scheme="shuffled"), labelings)
        for split in first_folds(plan)
    ]


def reduced_fits(plan: Plan, share: float) -> list[Fit]:
    """Each fold again, on a share of each class. A smaller share is part of every larger one."""
    fits = []
    for split in first_folds(plan):
        seed = derive_seed(plan.inputs.study.seed, split.name, "learning curve")
        order = np.random.default_rng(seed).permutation(split.train)
        strata = plan.inputs.study.target.strata(plan.labels[plan.inputs.pool.may_train])[order]
        classes = [order[strata == stratum] for stratum in np.unique(strata)]
        kept = np.sort(np.concatenate([rows[: round(share * len(rows))] for rows in classes]))
        name = f"{split.name}@{share:g}"
        fits.append(plan.fit(replace(split, name=name, scheme="reduced", train=kept)))
    return fits

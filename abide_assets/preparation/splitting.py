"""Turns each of a study's partitions into a split of its subjects."""

from collections.abc import Collection
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from abide_assets.cohort.names import listing
from abide_assets.cohort.participants import fold_names
from abide_assets.errors import StudyError
from abide_assets.evaluation.splits import Split, hold_out
from abide_assets.models.folds import stratified_folds
from abide_assets.preparation.partitions import FINAL, Partition, plan_partitions
from abide_assets.store.fingerprint import fingerprint
from abide_assets.study.study import Study

if TYPE_CHECKING:
    from abide_assets.evaluation.targets import Target

SMALLEST_CLASS = 2


def derive_seed(seed: int, *purpose: object) -> int:
    return int(fingerprint(seed, *purpose)[:7], 16)


def require_enough_subjects(study: Study, subjects: pd.DataFrame) -> None:
    target = study.target
    sizes = target.stratum_sizes(target.values(subjects))
    each = sorted(zip(target.stratum_names, sizes, strict=True))
    parts = ", ".join(f"{size} {name}" for name, size in each)
    counts = f"The cohort has {len(subjects)} subjects ({parts})"
    if sizes.min() < 2 * SMALLEST_CLASS:
        raise StudyError(
            f"{counts}, and needs {2 * SMALLEST_CLASS} of each. Loosen the study's filters."
        )
    if fold_names(study.cohort) is None and study.validation.folds > sizes.min():
        raise StudyError(
            f"{counts}, too few for {study.validation.folds} folds. "
            f"Set [validation] folds to {sizes.min()} or less."
        )


def make_splits(study: Study, subjects: pd.DataFrame) -> dict[str, Split]:
    target, units = study.target, subjects["unit"].to_numpy()
    y = target.values(subjects)
    strata = target.strata(y)
    sites = subjects["site"].to_numpy(dtype=str)
    everyone = np.ones(len(subjects), dtype=bool)
    plan, own_folds = study.validation, fold_names(study.cohort)

    @cache
    def cohort_folds(repeat: int) -> np.ndarray:
        if own_folds is not None:
            return pd.Index(own_folds).get_indexer(subjects["fold"])
        return stratified_folds(strata, plan.folds, derive_seed(study.seed, repeat), units, sites)

    def within_site(partition: Partition) -> Split:
        pool = sites == partition.site
        fold = np.full(len(subjects), -1)
        few = _too_few(target, y[pool], plan.within_site_folds)
        if not few:
            seed = derive_seed(study.seed, partition.site)
            fold[pool] = stratified_folds(strata[pool], plan.within_site_folds, seed, units[pool])
        split = hold_out(partition.name, "within", 1, fold == partition.fold, pool, units)
        reason = f"this site has fewer than {plan.within_site_folds} {few}, one for each fold"
        return replace(split, skipped=reason) if few else split

    def split_of(partition: Partition) -> Split:
        match partition.scheme:
            case "within":
                return within_site(partition)
            case "kfold":
                held = cohort_folds(partition.repeat) == partition.fold
            case "site":
                held = sites == partition.site
            case _:
                held = ~everyone
        return hold_out(partition.name, partition.scheme, partition.repeat, held, everyone, units)

    splits = (split_of(partition) for partition in plan_partitions(study) if not partition.cohort)
    made = {split.name: restrict(split, everyone, target, y) for split in splits}
    if all(split.skipped for split in made.values() if split.scheme != FINAL):
        cause = f"{next(iter(made.values())).skipped}."
        if len(set(units)) < len(units):
            cause += (
                " Relatives, and one person's scans under several names, never train a model that "
                "is tested on one of them. Give each of these one fold, and check `columns.group`."
            )
        raise StudyError(f"No split of this study can be tested: {cause}")
    return made


def restrict(split: Split, usable: np.ndarray, target: "Target", y: np.ndarray) -> Split:
    """The split among the `usable` subjects, skipped with a reason if too few are left."""
    train, test = split.train[usable[split.train]], split.test[usable[split.test]]
    skipped = split.skipped
    if not skipped and not test.size and split.scheme != FINAL:
        skipped = "nobody is left to hold out"
    if not skipped and (few := _too_few(target, y[train], SMALLEST_CLASS)):
        skipped = f"it has fewer than {SMALLEST_CLASS} {few} to train on"
    return replace(split, train=train, test=test, skipped=skipped)


def _too_few(target: "Target", y: np.ndarray, least: int) -> str | None:
    """Of whom there are fewer than `least`, if anyone."""
    sizes = target.stratum_sizes(y)
    return target.stratum_names[sizes.argmin()] if sizes.min() < least else None


def split_warnings(
    study: Study, splits: dict[str, Split], subjects: pd.DataFrame, sites: Collection[str]
) -> list[str]:
    """Which splits are skipped, and who is kept out of training without being held out.

    `sites` are those that the cohort's filters left anyone at. The others are empty on purpose.
    """
    units, skipped, dropped = subjects["unit"].to_numpy(), [], {}
    for partition in plan_partitions(study):
        if (split := splits.get(partition.name)) is None:
            continue
        if split.skipped:
            if partition.site is None or partition.site in sites:
                skipped.append(f"Split {split.name} is skipped: {split.skipped}")
        elif split.scheme != "within":  # There, a unit's members at the site share a fold.
            related = np.setdiff1d(np.flatnonzero(np.isin(units, units[split.test])), split.test)
            if related.size:
                dropped[split.name] = listing(subjects["subject"].iloc[related], 6)
    return skipped + [
        f"Left out of training in {name}, for sharing a group or a scan with a held-out subject: "
        f"{names}"
        for name, names in dropped.items()
    ]


def describe_splits(splits: dict[str, Split], subjects: pd.DataFrame) -> pd.DataFrame:
    """One row per split and subject, with the side that the subject is on."""
    names = subjects[["subject", "cohort"] if subjects["cohort"].nunique() > 1 else ["subject"]]
    return pd.concat(
        [
            names.iloc[rows].assign(
                split=split.name, scheme=split.scheme, repeat=split.repeat, side=side
            )
            for split in splits.values()
            if not split.skipped
            for side, rows in (("train", split.train), ("test", split.test))
            if rows.size
        ],
        ignore_index=True,
    )[["scheme", "repeat", "split", *names, "side"]]

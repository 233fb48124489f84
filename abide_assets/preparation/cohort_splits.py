"""What further cohorts add to a study's splits. They move nobody between its folds."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from scipy.stats import mannwhitneyu

from abide_assets.evaluation.splits import Split, hold_out
from abide_assets.preparation.partitions import Partition, plan_partitions
from abide_assets.preparation.splitting import restrict

if TYPE_CHECKING:
    from abide_assets.preparation.inputs import StudyInputs
    from abide_assets.preparation.pool import Pool

# As with 80% of cases against 50%.
_LOPSIDED = 0.3


def with_further_cohorts(own: dict[str, Split], pool: Pool) -> dict[str, Split]:
    """From the splits of the study's own cohort to every partition's, among the `pool`."""
    if len(pool.members) == 1:
        return own
    return {
        part.name: _outside(part, pool) if part.cohort else _joined(own[part.name], part, pool)
        for part in plan_partitions(pool.main.study)
    }


def _joined(split: Split, partition: Partition, pool: Pool) -> Split:
    """With those of the training cohorts who are strangers to everyone who is held out."""
    joining, units = pool.may_train.copy(), pool.training_units
    joining[: len(pool.main.subjects)] = False
    if partition.site:
        at_site = pool.sites == partition.site
        joining &= at_site if partition.scheme == "within" else ~at_site
    train = np.concatenate([split.train, np.flatnonzero(joining)])
    return _apart(replace(split, train=train), pool, units)


def _apart(split: Split, pool: Pool, units: np.ndarray) -> Split:
    """Leaving out a stranger costs little, and training on a held-out person is a leak."""
    barred = units[np.append(split.test, pool.resembling(split.test))]
    return replace(split, train=split.train[~np.isin(units[split.train], barred)])


def _outside(partition: Partition, pool: Pool) -> Split:
    name, target = str(partition.cohort), pool.main.study.target
    units = pool.units(name)
    split = hold_out(partition.name, partition.scheme, 1, pool.of(name), pool.may_train, units)
    split = _apart(split, pool, units)
    everyone = np.ones(len(pool.subjects), dtype=bool)
    split = restrict(replace(split, cohort=name), everyone, target, target.values(pool.subjects))
    if split.skipped:
        reason = f"too few are left to train on without {name}'s people and their families"
        return replace(split, skipped=reason)
    return split


def cohort_warnings(inputs: StudyInputs) -> list[str]:
    """Test cohorts that cannot be scored, and training cohorts that differ in the target."""
    splits, target = inputs.splits.values(), inputs.study.target
    warnings = [f"Split {s.name} is skipped: {s.skipped}" for s in splits if s.cohort and s.skipped]
    own = target.values(inputs.subjects)
    for name, cohort in inputs.further.items():
        theirs = target.values(cohort.subjects)
        # Of the pairs with one subject from each: the share where theirs is higher, less lower.
        higher = 2 * mannwhitneyu(theirs, own).statistic / len(theirs) / len(own) - 1
        if cohort.trains and abs(higher) > _LOPSIDED:
            warnings.append(
                f"{name} ({target.describe(theirs)}) is unlike the study's own cohort "
                f"({target.describe(own)}), so models may learn its scanner or its pipeline instead"
            )
    return warnings

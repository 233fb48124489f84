"""A study's partitions, known without NumPy or the network, as Dagster needs them at load."""

import hashlib
import re
from collections import Counter
from dataclasses import dataclass

from abide_assets.cohort.participants import fold_names, site_names
from abide_assets.errors import StudyError
from abide_assets.study.study import Study

FINAL, OUTSIDE = "final", "outside"


@dataclass(frozen=True)
class Partition:
    name: str
    scheme: str
    repeat: int = 1
    fold: int = 0
    site: str | None = None
    cohort: str | None = None


def plan_partitions(study: Study) -> list[Partition]:
    plan = study.validation
    own_folds = fold_names(study.cohort)
    if own_folds is not None and plan.repeats > 1:
        raise StudyError("A fold column gives one set of folds. Remove `repeats` or the column.")
    folds = plan.folds if own_folds is None else len(own_folds)
    sites = site_keys(site_names(study.cohort))

    partitions = [
        Partition(f"fold-{number + 1:02d}", "kfold", number // folds + 1, number % folds)
        for number in range(folds * plan.repeats)
    ]
    if plan.leave_site_out and len(sites) > 1:
        partitions += [Partition(f"site-{key}", "site", site=site) for site, key in sites.items()]
    partitions += [
        Partition(f"within-{key}-{fold + 1}", "within", fold=fold, site=site)
        for site, key in sites.items()
        for fold in range(plan.within_site_folds)
    ]
    partitions += [
        Partition(f"{OUTSIDE}-{name}", OUTSIDE, cohort=name) for name in study.test_cohorts
    ]
    planned = dict.fromkeys(partition.scheme for partition in partitions)
    for model in study.classifiers:
        if planned.keys().isdisjoint(model.parameters.schemes):
            raise StudyError(
                f"[parameters.{model.name}] `schemes` names none that this study runs "
                f"({', '.join(planned)}), so the model would never be tested. "
                "Change `schemes` or [validation]."
            )
    if all(set(m.parameters.schemes) & planned.keys() == {OUTSIDE} for m in study.classifiers):
        raise StudyError(
            "No model is validated in the study's own cohort, which chooses the one that is judged "
            'on a test cohort. Add "kfold" to the `schemes` of one.'
        )
    return [*partitions, Partition(FINAL, FINAL)]


def site_keys(sites: list[str]) -> dict[str, str]:
    """Keys that are safe in paths and partition ranges, and distinct even where case is ignored.

    A name that had to change gets a hash after a dot, which no unchanged name holds.
    """
    spellings = Counter(site.lower() for site in sites)
    keys = {}
    for site in sites:
        plain = re.sub(r"[^A-Za-z0-9_-]+", "_", site)[:40]
        unchanged = plain == site and spellings[site.lower()] == 1
        digest = hashlib.sha256(site.encode()).hexdigest()[:8]
        keys[site] = site if unchanged else f"{plain}.{digest}"
    return keys

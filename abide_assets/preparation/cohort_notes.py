"""What a reader must know of a further cohort, for `abide check`, the terminal and the report."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from abide_assets.catalog.learner import TWO_GROUPS
from abide_assets.cohort.names import listing
from abide_assets.preparation.known_columns import known_covariates
from abide_assets.preparation.partitions import OUTSIDE
from abide_assets.study.further_cohort import MAIN
from abide_assets.wording import counted, joined

if TYPE_CHECKING:
    import pandas as pd

    from abide_assets.preparation.further_inputs import FurtherInputs
    from abide_assets.study.study import Study


def notes_on(cohort: FurtherInputs) -> list[str]:
    return [
        *_people(cohort),
        *_sites(cohort),
        *_models(cohort),
        *_covariates(cohort),
        *_scans(cohort),
    ]


def _people(cohort: FurtherInputs) -> Iterator[str]:
    pool, name, size = cohort.main.pool, cohort.name, len(cohort.subjects)
    pairs = pool.same_person[pool.same_person["cohort"] == name]
    others = [
        "the study's own cohort" if one == MAIN else one for one in pairs["other_cohort"].unique()
    ]
    shared = (
        f"Of {name}'s {counted(size, 'subject')}, {pairs['subject'].nunique():,} probably also "
    )
    shared += f"{'appears' if pairs['subject'].nunique() == 1 else 'appear'} in {joined(others)}"
    opposite = opposite_diagnoses(cohort.study, name, pool.same_person, pool.subjects)
    if cohort.trains:
        yield f"{name} adds {counted(size, 'subject')} to the training sets, and is never scored."
        if len(pairs):
            yield f"{shared} (see same_person). These train no model that is tested on them."
        yield from opposite
        return
    split = cohort.main.splits[f"{OUTSIDE}-{name}"]
    dropped = int(pool.may_train.sum()) - len(split.train)
    if len(pairs):
        yield f"{shared} (see same_person)."
        yield from opposite
    else:
        yield f"No subject of {name} was recognized among the training subjects."
    if split.skipped:
        yield f"{name} is not scored: {split.skipped}."
    elif dropped:
        yield (
            f"The models that score {name} were trained without "
            f"{counted(dropped, 'subject')}, on the other {len(split.train):,}."
        )
        units = pool.units(name)
        linked = int((pool.may_train & np.isin(units, units[split.test])).sum())
        if further := linked - len(pairs.drop_duplicates(["other", "other_cohort"])):
            grouped = any(one.subjects["group"].notna().any() for one in pool.members.values())
            link = "a group or a match" if grouped else "a match"
            yield f"Of those left out, {further:,} had a link through {link} with another subject."
        if dropped > linked:
            yield (
                f"As more people may be shared than were recognized, {dropped - linked:,} of those "
                "left out only resemble one of its subjects. A few may still have been missed."
            )


def opposite_diagnoses(
    study: Study, name: str, pairs: pd.DataFrame, subjects: pd.DataFrame
) -> list[str]:
    """A sentence, if the cohort has such people. `subjects` has everyone's cohort and label."""
    pairs = pairs[(pairs["cohort"] == name) & (pairs["other_cohort"] != name)]
    if study.predicts != TWO_GROUPS or pairs.empty:
        return []
    label = subjects.groupby(["cohort", "subject"])["label"].first()
    here, there = (
        label.loc[list(pairs[end].itertuples(index=False, name=None))].to_numpy()
        for end in (["cohort", "subject"], ["other_cohort", "other"])
    )
    if not (names := pairs["subject"][here != there].unique().tolist()):
        return []
    return [
        f"The diagnosis in {name} is the opposite of that in the other cohort for {len(names):,} "
        f"of {counted(pairs['subject'].nunique(), 'matched subject')}: {listing(names, 6)}. Check "
        "both tables, and which codes are the case and the control."
    ]


def _sites(cohort: FurtherInputs) -> Iterator[str]:
    pool = cohort.main.pool
    if cohort.trains:
        known = cohort.main.subjects["site"].to_numpy(dtype=str)
    else:
        known = pool.sites[cohort.main.splits[f"{OUTSIDE}-{cohort.name}"].train]
    if shared := np.intersect1d(cohort.sites, known).tolist():
        effect = (
            "leave-site-out trains on neither" if cohort.trains else "it is not new to the models"
        )
        yield (
            f"{cohort.name} shares {'a site' if len(shared) == 1 else 'sites'} with the training "
            f"subjects, by name: {listing(shared, 6)}. Such a site counts as one, so {effect}."
        )


def _models(cohort: FurtherInputs) -> Iterator[str]:
    study, own = cohort.main.study, cohort.study
    lacking = [name for name in study.parcellations if name not in own.parcellations]
    unable = [
        model.title
        for model in study.classifiers
        if model.parcellations and set(model.parcellations) <= set(lacking)
    ]
    verb = "train on" if cohort.trains else "score"
    if lacking:
        effect = f", so {joined(unable)} cannot {verb} it" if unable else ""
        yield f"{cohort.name} has no scans in {joined(lacking)}{effect}."
    for name in sorted(study.measures.keys() - own.measures.keys()):
        needing = [
            m.title for m in study.classifiers if name in m.measures and not m.learner.adds_measures
        ]
        effect = f", so {joined(needing)} cannot {verb} it" if needing else ""
        yield f"{cohort.name} has no measures {name}{effect}."
    unasked = [m.title for m in study.classifiers if OUTSIDE not in m.parameters.schemes]
    if unasked and not cohort.trains:
        yield f"The `schemes` of {joined(unasked)} leave {cohort.name} out."


def _covariates(cohort: FurtherInputs) -> Iterator[str]:
    main = cohort.main
    if all(
        m.learner.imaging_only and not m.parameters.regress_confounds
        for m in main.study.classifiers
    ):
        return
    known = {name: cohort.subjects[name] for name in ("age", "sex", "motion")}
    known, read = known | cohort.covariates, known_covariates(main)
    if absent := [name for name, values in known.items() if name in read and values.isna().all()]:
        yield (
            f"{cohort.name} has no {joined(absent)}. A model that reads one takes the training "
            "mean in its place."
        )


def _scans(cohort: FurtherInputs) -> Iterator[str]:
    for name, scans in cohort.quality.dropna(subset="reason").groupby("parcellation"):
        yield (
            f"Left out of {cohort.name}, with the reasons in exclusions: "
            f"{counted(len(scans), 'scan')} in {name}."
        )

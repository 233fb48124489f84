"""The section on who is in the study."""

from typing import Any

import pandas as pd

from abide_assets.catalog.learner import TWO_GROUPS
from abide_assets.cohort.scans.quality import OUTLIER_DISTANCE
from abide_assets.preparation.inputs import StudyInputs
from abide_assets.reporting.report.blocks import (
    MISSING,
    Blocks,
    Cell,
    Picture,
    Text,
    digits_for,
    listing,
    number,
    only_if,
    written,
)
from abide_assets.reporting.shown import Shown, facts_of
from abide_assets.results.analysis import Analysis
from abide_assets.study.further_cohort import MAIN
from abide_assets.wording import counted, joined

_SUBJECTS_NAMED = 3


def cohort(shown: Shown) -> Blocks:
    analysis, source = shown.analysis, shown.study.cohort
    subjects, exclusions = analysis.inputs.subjects, analysis.table("exclusions")
    left_out = exclusions["subject"][~exclusions["subject"].isin(subjects["subject"])].nunique()
    yield Text(
        f"The cohort has {people_in(analysis.inputs)}. "
        + (f"It leaves out {left_out:,} more." if left_out else "It leaves nobody out.")
    )
    if source.units:
        yield Text(source.units)
    reasons = exclusions.groupby(["parcellation", "reason"])["subject"].agg(list).reset_index()
    reasons["n"] = reasons["subject"].map(len)
    reasons["who"] = reasons["subject"].map(lambda names: joined(names, _SUBJECTS_NAMED))
    yield from listing(
        "Who was left out, of which parcellation and why. exclusions.csv names everyone.",
        reasons.sort_values("n", ascending=False, kind="stable"),
        {"Parcellation": "parcellation", "Reason": "reason", "Who": "who", "n": number("n")},
    )
    yield from _by_site(analysis)
    yield from _in_two_cohorts(analysis)
    yield from listing(
        "Subjects whose connectomes or measures are so alike that they are probably one person. "
        "They stay on one side of every split, and count once in every interval.",
        analysis.table("same_person"),
        {"Subject": "subject", "Other": "other", "Similarity": number("similarity", ".2f")},
    )
    quality = analysis.table("quality")
    missing = " A missing region is constant or absent, and its correlations are set to 0."
    yield Picture(
        "quality",
        "Every scan that was found. Distance is one minus a connectome’s correlation with the "
        f"mean of the others, as a robust z-score; past {OUTLIER_DISTANCE:g} it counts as far."
        + only_if(quality["missing_regions"].any(), missing)
        + only_if(quality["duplicate"].any(), " Duplicated scans stay on one side of every split."),
    )


def _in_two_cohorts(analysis: Analysis) -> Blocks:
    if analysis.cohort == MAIN:
        return
    pairs = analysis.stored_table("same_person")
    yield from listing(
        "Subjects who are probably also in another cohort. Neither of a pair trains a model that "
        "is tested on the other.",
        pairs[(pairs["cohort"] == analysis.cohort) & (pairs["other_cohort"] != analysis.cohort)],
        {
            "Subject": "subject",
            "Probably also in": "other_cohort",
            "There called": "other",
            "Similarity": number("similarity", ".2f"),
        },
    )


def people_in(inputs: StudyInputs) -> str:
    """As in "48 subjects at 3 sites: 24 cases (ASD) and 24 controls (TC)"."""
    subjects, study = inputs.subjects, inputs.study
    sites, label = subjects["site"].nunique(), subjects["label"]
    people = counted(len(subjects), "subject") + only_if(sites > 1, f" at {sites:,} sites")
    if study.predicts != TWO_GROUPS:
        form = digits_for(label.std())
        mean, low, high = (written(value, form) for value in label.agg(["mean", "min", "max"]))
        if low == high:
            return f"{people}, whose {study.target.name} is {mean}"
        return f"{people}, whose {study.target.name} runs from {low} to {high} (mean {mean})"
    sizes = {"case": int(label.sum()), "control": int((label == 0).sum())}
    groups = zip(sizes.items(), study.cohort.group_names, strict=True)
    return (
        f"{people}: {joined([f'{counted(n, noun)} ({name})' for (noun, n), name in groups if n])}"
    )


def _by_site(analysis: Analysis) -> Blocks:
    facts, table = facts_of(analysis), analysis.table("site_summary")
    columns: dict[str, str | Cell] = {"Site": "site"} if facts.several_sites else {}
    if facts.of_groups:
        columns |= {
            "Cases": number("case_n"),
            "Cases’ M/F": _sexes("case_"),
            "Cases’ age": _mean("case_age"),
            "Severity": _mean("case_severity"),
            "Controls": number("control_n"),
            "Controls’ M/F": _sexes("control_"),
            "Controls’ age": _mean("control_age"),
        }
    else:
        form = digits_for(analysis.inputs.subjects["label"].std())
        columns |= {
            "Subjects": number("n"),
            f"Target: {facts.target}": _mean("target", form),
            "Lowest": number("target_min", form),
            "Highest": number("target_max", form),
            "M/F": _sexes(""),
            "Age": _mean("age"),
        }
    spread = table.filter(regex="_sd$").notna().any(axis=None)
    yield from listing(
        ("Who is at each site." if facts.several_sites else "Who is in the cohort.")
        + only_if(spread, " A mean has its standard deviation in brackets."),
        table,
        columns | {"Motion": number("motion_mean", ".3f")},
    )


def _sexes(prefix: str) -> Cell:
    def cell(row: Any) -> str:
        male, female = row[f"{prefix}male"], row[f"{prefix}female"]
        return f"{male}/{female}" if male or female else MISSING

    return cell


def _mean(measure: str, form: str = ".1f") -> Cell:
    def cell(row: Any) -> str:
        mean, spread = written(row[f"{measure}_mean"], form), row[f"{measure}_sd"]
        return mean if pd.isna(spread) else f"{mean} ({written(spread, form)})"

    return cell

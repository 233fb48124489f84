"""Builds the tables that describe who is in a study."""

from __future__ import annotations

from typing import TYPE_CHECKING

from abide_assets.study.further_cohort import MAIN

if TYPE_CHECKING:
    import pandas as pd

    from abide_assets.results.analysis import Analysis


def quality(analysis: Analysis) -> pd.DataFrame:
    table = analysis.inputs.quality.drop(columns="row")
    return table.astype({"reason": "string"}).rename(columns={"reason": "excluded_for"})


def exclusions(analysis: Analysis) -> pd.DataFrame:
    return analysis.inputs.exclusions


def site_summary(analysis: Analysis) -> pd.DataFrame:
    return analysis.study.target.site_summary(analysis.inputs.subjects)


def same_person(analysis: Analysis) -> pd.DataFrame:
    import pandas as pd

    if not analysis.study.cohorts and analysis.cohort == MAIN:
        return analysis.inputs.same_person
    own = analysis.inputs.same_person.assign(cohort=analysis.cohort, other_cohort=analysis.cohort)
    own = own.astype({"cohort": "string", "other_cohort": "string"})
    return (
        pd.concat([own, analysis.inputs.pool.same_person], ignore_index=True)
        if analysis.study.cohorts
        else own
    )


def confounds(analysis: Analysis) -> pd.DataFrame:
    return analysis.inputs.confounds


def splits(analysis: Analysis) -> pd.DataFrame:
    from abide_assets.preparation.splitting import describe_splits

    return describe_splits(analysis.inputs.splits, analysis.inputs.pool.subjects)

"""What the lack of measures could tell a model."""

from collections.abc import Mapping

import pandas as pd

from abide_assets.evaluation.columns import COVARIATE

LACK, GAPS = "lack of {}", "gaps in {}"


def measure_confounds(measures: Mapping[str, pd.DataFrame], subjects: pd.Series) -> pd.DataFrame:
    """For each of `subjects`: whether they lack the measures, or else how many single values."""
    columns = {}
    for name, values in measures.items():
        gaps = values.isna().sum(axis="columns").reindex(subjects)
        columns[COVARIATE + LACK.format(name)] = gaps.isna().to_numpy(float)
        columns[COVARIATE + GAPS.format(name)] = gaps.fillna(gaps.min()).to_numpy(float)
    table = pd.DataFrame(columns, index=subjects.index)
    return table.loc[:, table.nunique() > 1]


def measures_behind(confound: str, names: Mapping[str, object]) -> str | None:
    """The `[measures.NAME]` whose absence this confound is, if it is one."""
    return next((n for n in names if confound in (LACK.format(n), GAPS.format(n))), None)

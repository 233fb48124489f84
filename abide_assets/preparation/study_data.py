"""A study's subjects, features and folds as plain arrays, for a notebook."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from abide_assets.catalog import FEATURES
from abide_assets.catalog.view import MEASURES, TENSOR_VIEWS, Parts, feature_of
from abide_assets.catalog.views.connectivity import CORRELATIONS
from abide_assets.errors import StudyError
from abide_assets.import_path import guarded_import_path
from abide_assets.preparation.inputs import StudyInputs
from abide_assets.preparation.partitions import FINAL, OUTSIDE
from abide_assets.preparation.splitting import restrict
from abide_assets.store.feature_parts import join_parts
from abide_assets.store.home import Home
from abide_assets.study.load import as_study
from abide_assets.study.study import Study
from abide_assets.views.sample import ABSENT
from abide_assets.wording import joined


@dataclass(frozen=True, repr=False)
class StudyData:
    """Every array and `phenotypes` have the same subjects, in the same order.

    Attributes
    ----------
    X : ndarray of shape (subjects, features), or with two axes for each subject
        Each subject's values depend on their scan alone.
    y : ndarray of shape (subjects,)
        1 for a case and 0 for a control, or the study's `target` in its own units.
    cv : list of (train, test)
        The study's own splits, as positions. scikit-learn takes it as `cv`.
    groups : ndarray of shape (subjects,)
        One number for all the subjects who are one person or one family.
    sites : ndarray of shape (subjects,)
    phenotypes : DataFrame
        Each subject's name, site, age, sex, motion and the other confounds.
    regions : DataFrame
        The parcellation's regions, in the order of the connections.
    parcellation : str
    simulated : bool
    measures : dict of DataFrame
        Each of the study's `[measures.NAME]`, in its own units, with NaN where absent.
    """

    X: np.ndarray
    y: np.ndarray
    cv: list[tuple[np.ndarray, np.ndarray]]
    groups: np.ndarray
    sites: np.ndarray
    phenotypes: pd.DataFrame
    regions: pd.DataFrame
    parcellation: str
    simulated: bool
    measures: dict[str, pd.DataFrame]

    def __repr__(self) -> str:
        subjects, features = len(self.X), self.X[0].size
        kind = "simulated subjects" if self.simulated else "subjects"
        return (
            f"<StudyData of {self.parcellation}: {subjects:,} {kind}, {features:,} features, "
            f"{len(self.cv)} splits>"
        )


def load_data(
    study: Study | str | Path,
    *,
    parcellation: str | None = None,
    view: str = CORRELATIONS,
    scheme: str = "kfold",
    home: str | Path | None = None,
) -> StudyData:
    """Reads a study's data, or takes it from the store. No model is fitted.

    A cohort that `abide run` would refuse is refused here too.

    Parameters
    ----------
    study : Study, str or Path
        A loaded study, a study file, or the name of a built-in study.
    parcellation : str, default=the study's first
        Subjects who lack it are left out.
    view : str, default="corr"
        "corr" and "robust" are correlations, as the lower triangle by rows. "pi" and "pl" are
        persistence images and landscapes, with H0 before H1. "matrix" is the correlations as
        squares. "series" is the start of each scan, cut to the shortest and standardized anew.
        "measures" is the study's measures side by side, of those who have them. They are not
        scaled, and may have gaps.
    scheme : str, default="kfold"
        Which splits `cv` holds: "kfold" (with every repeat), "site", "within" or "outside".
        A cohort with `role = "train"` is always among the subjects, and test cohorts are only
        with "outside". `phenotypes` then has the column `cohort`.
    home : str or Path, default=`ABIDE_HOME`
        Where downloads and features are kept.
    """
    store = Home.at(home)
    study = as_study(study, store.root)
    parcellation = parcellation or next(iter(study.parcellations))
    _require_one_of(study.parcellations, "parcellation", parcellation)
    vectors = [name for name, kind in FEATURES.items() if kind.vectors]
    _require_one_of(
        [*vectors, *TENSOR_VIEWS, *([MEASURES] if study.measures else [])], "view", view
    )
    tensors = TENSOR_VIEWS.get(view)

    with guarded_import_path():
        inputs = StudyInputs(study, store)
        splits = [split for split in inputs.splits.values() if split.scheme != FINAL]
        _require_one_of(dict.fromkeys(split.scheme for split in splits), "scheme", scheme)
        pool = inputs.pool
        # Test cohorts come only with the scheme that keeps them out of training.
        left_out = () if scheme == OUTSIDE else pool.tested
        used = [one for name, one in pool.members.items() if name not in left_out]
        if view == MEASURES:
            present = np.all([pool.measured(name) for name in study.measures], axis=0)
        else:
            having = (one for one in used if parcellation in one.features)
            parts = join_parts([_parts(one, parcellation, feature_of(view)) for one in having])
            present = pool.having(parcellation)

    y = study.target.values(pool.subjects)
    present &= pool.may_train | (scheme == OUTSIDE)
    measures = {
        name: pd.DataFrame(
            np.vstack([one.measure_rows[name] for one in pool.members.values()])[present],
            columns=found.values.columns,
        )
        for name, found in inputs.measures.items()
    }
    if view == MEASURES:
        parts = [table.to_numpy() for table in measures.values()]
    units = pool.units(*pool.tested) if scheme == OUTSIDE else pool.training_units
    position = np.cumsum(present) - 1
    chosen = (restrict(one, present, study.target, y) for one in splits if one.scheme == scheme)
    tables = [one.subjects for one in used]
    phenotypes = pd.concat(tables, ignore_index=True).assign(unit=units[: sum(map(len, tables))])
    if study.cohorts:
        phenotypes["cohort"] = pool.subjects["cohort"]
    phenotypes = phenotypes[present[: len(phenotypes)]].reset_index(drop=True)
    return StudyData(
        X=(tensors.whole if tensors else np.hstack)(parts),
        y=y[present],
        cv=[(position[one.train], position[one.test]) for one in chosen if not one.skipped],
        groups=phenotypes["unit"].to_numpy(),
        sites=pool.sites[present],
        phenotypes=phenotypes,
        regions=inputs.regions(parcellation),
        parcellation=parcellation,
        simulated=study.simulated,
        measures=measures,
    )


def _parts(cohort: StudyInputs, parcellation: str, feature: str) -> Parts:
    sample = cohort.sample({parcellation: cohort.features[parcellation].stored([feature], [])})
    return sample.subset(np.flatnonzero(cohort.rows[parcellation] != ABSENT)).view(feature)


def _require_one_of(choices: Collection[str], argument: str, given: str) -> None:
    if given not in choices:
        raise StudyError(f"{argument} is {given!r}, but this study has {joined(list(choices))}.")

"""Which of the table's columns a model can read, so that no sentence names one that it did not.

A column may be empty, or have been emptied for being the target.
"""

from typing import TYPE_CHECKING

from abide_assets.catalog import Learner
from abide_assets.evaluation.columns import COVARIATE
from abide_assets.study.models import StudyModel
from abide_assets.wording import joined

if TYPE_CHECKING:
    from abide_assets.preparation.inputs import StudyInputs


def known_covariates(inputs: "StudyInputs") -> list[str]:
    """What a baseline reads: age, sex, motion and `covariates` that have values, and sites."""
    subjects = inputs.subjects
    columns = [*("age", "sex", "motion"), *(COVARIATE + c for c in inputs.study.cohort.covariates)]
    known = [name.removeprefix(COVARIATE) for name in columns if subjects[name].notna().any()]
    return [*known, "site"] if subjects["site"].nunique() > 1 else known


def baseline_words(inputs: "StudyInputs") -> str:
    return joined(known_covariates(inputs)) or "the training set’s mean alone"


def also_read(inputs: "StudyInputs", *learners: Learner) -> str:
    """What these learners read beside the scans, as in "age and sex"."""
    roles = dict.fromkeys(role for one in learners if not one.baseline for role in one.covariates)
    known = [role for role in roles if inputs.subjects[role].notna().any()]
    return joined(known) or ("empty columns" if roles else "")


def description_of(inputs: "StudyInputs", model: StudyModel) -> str:
    if model.learner.baseline:
        return f"Baseline from {baseline_words(inputs)}, with no imaging."
    declared = joined(list(model.learner.covariates))
    return model.description.replace(declared, also_read(inputs, model.learner))

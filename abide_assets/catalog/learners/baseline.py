"""The baseline that reads no scans."""

from abide_assets.catalog.arguments import Arguments, Subjects
from abide_assets.catalog.learner import Learner, add_learner
from abide_assets.catalog.model import Model, add_model

# A study that has this model compares every other with it.
BASELINE = "confounds"


def _confounds(sample: Subjects, views: tuple[str, ...]) -> Arguments:
    return sample.covariates, {"sites": sample.sites}


CONFOUNDS = add_learner(
    Learner(
        "confounds",
        "a baseline on {covariates} with no imaging",
        estimator="abide_assets.models.confounds:ConfoundClassifier",
        regressor="abide_assets.models.confounds:ConfoundRegressor",
        holds=("abide_assets.models.covariates:CovariateScaler",),
        chooses=("cost",),
        arguments=_confounds,
        covariates=("age", "sex", "motion"),
        baseline=True,
    )
)

add_model(
    BASELINE,
    Model(
        CONFOUNDS,
        (),
        "Baseline from age, sex, motion and site, with no imaging.",
        spans_parcellations=True,
    ),
)

"""The ensemble of ridge classifiers over every parcellation."""

from dataclasses import replace

from abide_assets.catalog.arguments import Arguments, Subjects
from abide_assets.catalog.learner import Learner, add_learner
from abide_assets.catalog.model import Model, add_model


def _parcellations(sample: Subjects, views: tuple[str, ...]) -> Arguments:
    (view,) = views
    return [sample.view(view, name)[0] for name in sample.features], {}


def _parcellations_age_sex(sample: Subjects, views: tuple[str, ...]) -> Arguments:
    parcellations, keywords = _parcellations(sample, views)
    return parcellations, {**keywords, "covariates": sample.covariates[:, :2]}


ENSEMBLE = add_learner(
    Learner(
        "ensemble",
        "an ensemble of ridge classifiers",
        estimator="abide_assets.models.ensemble:Ensemble",
        holds=(
            "abide_assets.models.covariates:CovariateScaler",
            "abide_assets.models.precision:PrecisionRidge",
            "abide_assets.models.tangent:TangentSpace",
        ),
        arguments=_parcellations,
        probed=True,
        has_pattern=True,
        designed_on_abide=True,
        feature_copies=3,
        kernel_copies=4,
    )
)
WITH_AGE_AND_SEX = add_learner(
    replace(
        ENSEMBLE,
        name="ensemble_age_sex",
        words=f"{ENSEMBLE.words} that also reads age and sex",
        arguments=_parcellations_age_sex,
        covariates=("age", "sex"),
    )
)

for _learner, _description in (
    (ENSEMBLE, "Several views of every parcellation, from imaging only."),
    (WITH_AGE_AND_SEX, "The ensemble with age and sex: not imaging only."),
):
    add_model(_learner.name, Model(_learner, ("robust",), _description, spans_parcellations=True))

"""The ensemble of ridge models over every parcellation and every table of measures."""

from dataclasses import replace

from abide_assets.catalog.arguments import Arguments, Subjects
from abide_assets.catalog.learner import Learner, add_learner
from abide_assets.catalog.model import Model, add_model
from abide_assets.catalog.views.connectivity import PRECISION


def _parcellations(sample: Subjects, views: tuple[str, ...]) -> Arguments:
    parcellations = [sample.embedded(PRECISION, name) for name in sample.features]
    return parcellations, {"measures": list(sample.measures.values())}


def _parcellations_age_sex(sample: Subjects, views: tuple[str, ...]) -> Arguments:
    parcellations, keywords = _parcellations(sample, views)
    return parcellations, {**keywords, "covariates": sample.covariates[:, :2]}


ENSEMBLE = add_learner(
    Learner(
        "ensemble",
        "a weighted ensemble of ridge models, each on one parcellation’s inverse correlation "
        "matrices",
        estimator="abide_assets.models.ensemble:Ensemble",
        regressor="abide_assets.models.ensemble:EnsembleRegressor",
        holds=(
            "abide_assets.models.measures:MeasureScaler",
            "abide_assets.models.pooling:Pooling",
            "abide_assets.models.view_ridge:ViewRidge",
            # Only in what version 0.2 and earlier stored.
            "abide_assets.models.covariates:CovariateScaler",
            "abide_assets.models.precision:PrecisionRidge",
            "abide_assets.models.tangent:TangentSpace",
        ),
        version=2,
        detail="The ensemble pools its ridge models’ scores with non-negative weights, which it "
        "learns from leave-one-out scores in the training split.",
        chooses=("weights",),
        arguments=_parcellations,
        embedding=PRECISION,
        adds_measures=True,
        probed=True,
        has_pattern=True,
        designed_on_abide=True,
        # It maps its features and their Gram matrix, and factors a float32 copy of the latter.
        feature_copies=1,
        kernel_copies=2,
    )
)
WITH_AGE_AND_SEX = add_learner(
    replace(
        ENSEMBLE,
        name="ensemble_age_sex",
        words="a weighted ensemble of ridge models that also reads {covariates}",
        arguments=_parcellations_age_sex,
        covariates=("age", "sex"),
    )
)

for _learner, _description in (
    (ENSEMBLE, "A weighted ridge model for each parcellation."),
    (WITH_AGE_AND_SEX, "The ensemble with age and sex: not imaging only."),
):
    add_model(_learner.name, Model(_learner, ("robust",), _description, spans_parcellations=True))

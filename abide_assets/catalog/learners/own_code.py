"""A user's estimator or module. Each learner's name is its key in `[parameters.NAME]`."""

from abide_assets.catalog.arguments import as_tensors
from abide_assets.catalog.learner import Learner, add_learner

add_learner(
    Learner(
        "estimator",
        "the study’s own estimators",
        any_vectors=True,
        runs_own_code=True,
        estimator="abide_assets.assembly.own_models:OwnEstimator",
        regressor="abide_assets.assembly.own_models:OwnRegressor",
        version=2,
    )
)
add_learner(
    Learner(
        "module",
        "the study’s own networks",
        any_vectors=True,
        runs_own_code=True,
        estimator="abide_assets.models.networks.module:ModuleClassifier",
        regressor="abide_assets.models.networks.module:ModuleRegressor",
        version=2,
        arguments=as_tensors,
        chooses=("best_epoch", "window"),
        torch=True,
        loss_curves=True,
    )
)

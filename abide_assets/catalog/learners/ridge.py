"""Ridge models, on the views as they are and in the tangent space."""

from abide_assets.catalog.learner import Learner, add_learner
from abide_assets.catalog.model import Model, add_model, on_views
from abide_assets.catalog.views.connectivity import VAROQUAUX

RIDGE = add_learner(
    Learner(
        "ridge",
        "ridge models",
        estimator="abide_assets.models.ridge:KernelRidge",
        regressor="abide_assets.models.ridge:KernelRidgeRegressor",
        chooses=("choices", "penalty"),
        arguments=None,
        any_vectors=True,
        probed=True,
        has_pattern=True,
        feature_copies=0,
        kernel_copies=5,
    )
)
TANGENT = add_learner(
    Learner(
        "tangent",
        "ridge models in the tangent space ({citation})",
        estimator="abide_assets.models.tangent:TangentRidge",
        regressor="abide_assets.models.tangent:TangentRidgeRegressor",
        holds=("abide_assets.models.tangent:TangentSpace",),
        reference=VAROQUAUX,
        chooses=("shrinkage", "penalty"),
        probed=True,
        has_pattern=True,
        pattern_from_inner_scores=True,
        kernel_copies=3,
    )
)

add_model("ridge_corr", on_views(RIDGE, "Ridge", "corr"))
add_model(
    "ridge_tangent",
    Model(TANGENT, ("corr",), "Ridge on the tangent space.", in_grid=True),
)

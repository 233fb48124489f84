"""Connectome-based predictive modelling."""

from abide_assets.catalog.learner import Learner, add_learner
from abide_assets.catalog.model import Model, add_model
from abide_assets.catalog.reference import Reference
from abide_assets.catalog.views.connectivity import CORRELATIONS

CPM = add_learner(
    Learner(
        "cpm",
        "connectome-based predictive models ({citation})",
        estimator="abide_assets.models.cpm:CPMClassifier",
        regressor="abide_assets.models.cpm:CPMRegressor",
        reference=Reference(
            "Shen et al. 2017",
            "Using connectome-based predictive modeling to predict individual behavior from brain "
            "connectivity. Nature Protocols 12, 506–518.",
        ),
        detail="A connectome-based model selects the connections that correlate with what is "
        "predicted in the training split, sums the positive and the negative ones, and fits least "
        "squares on the two sums.",
        chooses=("positive_connections", "negative_connections"),
        probed=True,
        has_pattern=True,
        pattern_from_inner_scores=True,
        feature_copies=1,
    )
)

add_model("cpm", Model(CPM, (CORRELATIONS,), "Connectome-based predictive model on correlations."))

"""The networks of Rathore et al., with a branch for each part of each view."""

from abide_assets.catalog.arguments import as_branches
from abide_assets.catalog.learner import Learner, add_learner
from abide_assets.catalog.model import add_model, on_views
from abide_assets.catalog.reference import Reference

RATHORE = Reference(
    "Rathore et al. 2019",
    "Autism classification using topological features and deep learning: a cautionary tale. "
    "MICCAI.",
)
NETWORK = add_learner(
    Learner(
        "network",
        "the networks of {citation}",
        estimator="abide_assets.models.networks.branches:BranchNetwork",
        reference=RATHORE,
        group="networks",
        arguments=as_branches,
        any_vectors=True,
        torch=True,
        loss_curves=True,
        has_pattern=True,
        feature_copies=4,
        weights_per_feature=800,
    )
)

for _depth in (3, 5, 7):
    for _views in ("corr", "pi", "pl", "pd", "pd_corr", "pi_corr", "pl_corr"):
        _model = on_views(NETWORK, f"{_depth}-layer network", *_views.split("_"), depth=_depth)
        add_model(f"nn{_depth}_{_views}", _model)

"""Random forests."""

from abide_assets.catalog.learner import Learner, add_learner
from abide_assets.catalog.model import add_model, on_views
from abide_assets.catalog.reference import Reference

FOREST = add_learner(
    Learner(
        "forest",
        "random forests ({citation})",
        estimator="abide_assets.models.forest:Forest",
        reference=Reference("Breiman 2001", "Random forests. Machine Learning 45, 5–32."),
        chooses=("depth", "trees"),
        group="forests",
        any_vectors=True,
    )
)

for _view in ("corr", "pi", "pl"):
    add_model(f"rf_{_view}", on_views(FOREST, "Random forest", _view))

"""Support vector machines."""

from abide_assets.catalog.learner import Learner, add_learner
from abide_assets.catalog.model import add_model, on_views

SVM = add_learner(
    Learner(
        "svm",
        "support vector machines",
        estimator="abide_assets.models.svm:KernelSVM",
        chooses=("cost", "weights", "choices"),
        group="svms",
        arguments=None,
        any_vectors=True,
        probed=True,
        has_pattern=True,
        feature_copies=0,
        kernel_copies=3,
    )
)

_TOPOLOGICAL = ("pi", "pl", "ks", "kg", "kw", "kf")
_ALONE = [(view,) for view in ("corr", *_TOPOLOGICAL, "ae1", "ae2")]
for _views in (*_ALONE, *((view, "corr") for view in _TOPOLOGICAL)):
    # Rathore et al. call the SVM with the scale-space kernel the SVM on diagrams.
    _name = "_".join(("svm", *_views)).replace("ks", "pd")
    add_model(_name, on_views(SVM, "Support vector machine", *_views))

"""Views, learners and named models, each declared once. It loads without NumPy.

Other code asks a declaration what it can do, and never tests its name.
"""

from importlib import import_module

from abide_assets.catalog.learner import LEARNERS, Learner
from abide_assets.catalog.model import CATALOG, EVERY_PARCELLATION, Contrast, Model
from abide_assets.catalog.view import DIAGRAM_KERNELS, FEATURES, FITTED_VIEWS, SERIES, VIEWS

__all__ = [
    "CATALOG",
    "DIAGRAM_KERNELS",
    "EVERY_PARCELLATION",
    "FEATURES",
    "FITTED_VIEWS",
    "LEARNERS",
    "SERIES",
    "VIEWS",
    "Contrast",
    "Learner",
    "Model",
]

# A line for each file of declarations. `abide models` lists the models in this order.
for _module in (
    "views.connectivity",
    "views.topology",
    "views.codes",
    "views.tensors",
    "learners.svm",
    "learners.forest",
    "learners.network",
    "learners.autoencoders",
    "learners.ridge",
    "learners.cpm",
    "learners.ensemble",
    "learners.baseline",
    "learners.own_code",
):
    import_module(f"{__name__}.{_module}")

"""A model is a learner over some views, with settings. A study names it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from abide_assets.catalog.learner import Learner
from abide_assets.catalog.view import DIAGRAM_KERNELS, FITTED_VIEWS, TENSOR_VIEWS, VIEWS, feature_of
from abide_assets.catalog.views.connectivity import CORRELATIONS
from abide_assets.catalog.views.topology import is_topological

EVERY_PARCELLATION = "all"
# The columns of a result table that name one model under one validation scheme.
MODEL_KEYS = ["parcellation", "model", "scheme"]

# A model and its baseline, each as (parcellation, name).
Contrast = tuple[tuple[str, str], tuple[str, str]]


@dataclass(frozen=True)
class Model:
    learner: Learner
    views: tuple[str, ...]
    description: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    starts_from_autoencoders: bool = False
    spans_parcellations: bool = False
    # Whether it is named LEARNER_VIEWS, and so has a cell in the report's grid of the two.
    in_grid: bool = False

    def __post_init__(self) -> None:
        for view in self.views:
            if view not in VIEWS:
                raise ValueError(f"The view {view!r} must be declared before a model of it.")
            if view in FITTED_VIEWS and len(self.views) > 1:
                raise ValueError(f"The view {view!r} is fitted, so a model reads it alone.")
            if view in DIAGRAM_KERNELS and not self.learner.takes_kernels:
                raise ValueError(f"The view {view!r} is for a learner that takes kernels.")
            if view in TENSOR_VIEWS and not self.learner.takes_tensors:
                raise ValueError(f"The view {view!r} is only for a module.")

    @property
    def pretrained(self) -> bool:
        """Whether it needs autoencoders, for its first weights or for their codes."""
        fitted = (FITTED_VIEWS[view] for view in self.views if view in FITTED_VIEWS)
        return self.starts_from_autoencoders or any(view.code_layer for view in fitted)

    @property
    def probed(self) -> bool:
        """Whether it is refitted on shuffled labels and on fewer subjects."""
        fits_a_view = self.pretrained or any(view in FITTED_VIEWS for view in self.views)
        return self.learner.probed and not fits_a_view

    @property
    def uses_torch(self) -> bool:
        return self.learner.torch or self.pretrained

    @property
    def reads_topology(self) -> bool:
        return any(map(is_topological, self.views))

    @property
    def stored_views(self) -> tuple[str, ...]:
        """The label-free features and kernels that it reads."""
        unstored = {*FITTED_VIEWS, *TENSOR_VIEWS}
        views = (feature_of(view) if view in unstored else view for view in self.views)
        return (*views, *filter(None, [self.learner.embedding]))

    @property
    def has_pattern(self) -> bool:
        """Whether the model's score can be traced to single connections."""
        spans = self.spans_parcellations and bool(self.views)
        return self.learner.has_pattern and (self.views == (CORRELATIONS,) or spans)


CATALOG: dict[str, Model] = {}


def add_model(name: str, model: Model) -> None:
    if name in CATALOG:
        raise ValueError(f"The model {name!r} is declared twice.")
    CATALOG[name] = model


def first_models(predicts: str) -> list[str]:
    """Those of a drafted study: the most accurate, and quick ones to compare it with."""
    names = ("ensemble", "ridge_tangent", "svm_corr", "cpm")
    return [name for name in names if predicts in CATALOG[name].learner.targets][:3]


def on_views(learner: Learner, title: str, *views: str, **settings: Any) -> Model:
    description = f"{title} on {' and '.join(VIEWS[view].words for view in views)}."
    return Model(learner, views, description, settings, in_grid=True)

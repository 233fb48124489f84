"""The ways in which a learner's estimator is handed a sample's views."""

from collections.abc import Mapping
from typing import Any, Protocol

from abide_assets.catalog.view import TENSOR_VIEWS, Parts

# An estimator's `X`, and further per-subject keywords for both fitting and scoring.
Arguments = tuple[Any, dict[str, Any]]


class Subjects(Protocol):
    """What a learner may read of a `Sample`."""

    @property
    def features(self) -> Mapping[str, Any]: ...

    @property
    def sites(self) -> Any: ...

    @property
    def covariates(self) -> Any: ...

    @property
    def measures(self) -> Mapping[str, Any]: ...

    def view(self, kind: str, parcellation: str | None = None) -> Parts: ...

    def embedded(self, feature: str, parcellation: str) -> Any: ...


def as_vectors(sample: Subjects, views: tuple[str, ...]) -> Arguments:
    import numpy as np

    parts, _ = as_branches(sample, views)
    return parts[0] if len(parts) == 1 else np.hstack(parts), {}


def as_tensors(sample: Subjects, views: tuple[str, ...]) -> Arguments:
    """As vectors, unless the view gives each subject two axes."""
    if views and (view := TENSOR_VIEWS.get(views[0])):
        return view.arrange(sample.view(view.source)), {}
    return as_vectors(sample, views)


def as_branches(sample: Subjects, views: tuple[str, ...]) -> Arguments:
    return [part for view in views for part in sample.view(view)], {}

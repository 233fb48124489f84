"""What a view declares. A view is one way for a learner to see a subject."""

from collections import ChainMap
from collections.abc import Callable, Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from pkgutil import resolve_name
from typing import Any, TypeVar

from abide_assets.catalog.reference import Reference

# A feature has one part, or one per homology dimension. A part has one item per subject:
# an array's rows, or a list of arrays where their lengths differ.
Parts = list[Any]

# The scans as they were read. Its parts are the values, and whether each is a ready matrix.
SERIES = "series"
# A study's `[measures.NAME]` tables, side by side and scaled on the training split.
MEASURES = "measures"
# Raise it when Gram matrices change, so that they and the fits on them are computed again.
GRAM_VERSION = 1


@dataclass(frozen=True)
class View:
    # Stored with each model, so it never changes.
    name: str
    # As in "Random forest on ...".
    words: str
    _: KW_ONLY
    # What it is made from: a feature, or an input such as SERIES.
    source: str
    # Raise it when the view's values change, so that what is stored is computed again.
    version: int = 1
    reference: Reference | None = None
    # How the methods describe it, if not by its words. It is given the view's settings.
    detail: Callable[..., str] | None = None
    # The keys of `[topology]` that decide it. Its functions are given these, by name.
    settings: tuple[str, ...] = ()
    # The packages, beyond NumPy, SciPy and Numba, whose release can change its values.
    libraries: tuple[str, ...] = ()
    # Whether a subject is a row of numbers, which any estimator can read.
    vectors: bool = True

    def computes(self, version: int) -> bool:
        """Whether a model that was trained on this version can still be given its values."""
        return version == self.version

    def chosen_settings(self, topology: Any) -> dict[str, Any]:
        return {name: getattr(topology, name) for name in self.settings}


@dataclass(frozen=True, kw_only=True)
class Feature(View):
    """Depends on one subject and no label, so a study computes and stores it once."""

    # From the source's parts, for some subjects. It imports NumPy and the like when it is called.
    compute: Callable[..., Parts]
    # Its name in Dagster.
    asset: str
    # How each earlier version was computed. A model that was fitted on one is scored with it.
    earlier: Mapping[int, Callable[..., Parts]] = field(default_factory=dict)
    # Whether it has one value per connection. Only such a view is harmonized or regressed.
    connectivity: bool = False
    # Otherwise its values per subject, for the estimate of memory. It is given the settings.
    width: Callable[..., int] | None = None
    # The feature that it equals where scans came as ready matrices.
    from_matrices: str | None = None

    def computes(self, version: int) -> bool:
        return version in (self.version, *self.earlier)

    def values(self, source: Parts, topology: Any, version: int | None = None) -> Parts:
        """By today's version, unless an earlier one is asked for."""
        compute = {**self.earlier, self.version: self.compute}[version or self.version]
        return compute(source, **self.chosen_settings(topology))


@dataclass(frozen=True, kw_only=True)
class DiagramKernel(View):
    """Depends on a pair of subjects and no label, so a study stores it once as well."""

    # The import path of a table that has its `KernelFamily` under its name.
    families: str = "abide_assets.features.kernels.families:FAMILIES"
    asset: str
    vectors: bool = False

    @property
    def family(self) -> Any:
        return resolve_name(self.families)[self.name]


@dataclass(frozen=True, kw_only=True)
class FittedView(View):
    """Is fitted on each training split, and stored with the model."""

    # The import path of a transformer, or else which of the autoencoders gives the codes.
    transformer: str | None = None
    code_layer: int | None = None


@dataclass(frozen=True, kw_only=True)
class TensorView(View):
    """Gives each subject two axes. It is made from its source as needed, and never stored."""

    # From the source's parts: a learner's `X`, which it reads a batch at a time, and one array.
    arrange: Callable[[Parts], Any]
    whole: Callable[[Parts], Any]
    vectors: bool = False


FEATURES: dict[str, Feature] = {}
DIAGRAM_KERNELS: dict[str, DiagramKernel] = {}
FITTED_VIEWS: dict[str, FittedView] = {}
TENSOR_VIEWS: dict[str, TensorView] = {}
_KINDS: dict[type, Any] = {
    TensorView: TENSOR_VIEWS,
    FittedView: FITTED_VIEWS,
    DiagramKernel: DIAGRAM_KERNELS,
    Feature: FEATURES,
}
VIEWS: Mapping[str, View] = ChainMap(*_KINDS.values())

AnyView = TypeVar("AnyView", bound=View)


def add_view(view: AnyView) -> AnyView:
    if view.name in (MEASURES, *VIEWS):
        raise ValueError(f"The view {view.name!r} is declared twice.")
    _KINDS[type(view)][view.name] = view
    return view


def lineage(views: Iterable[str]) -> list[View]:
    """These views and all that they are made from, each after its source."""
    found: dict[str, View] = {}
    for name in views:
        if name in VIEWS:
            # As a source, SERIES is the input and not the view of that name.
            sources = lineage({VIEWS[name].source} - {SERIES})
            found |= {view.name: view for view in (*sources, VIEWS[name])}
    return list(found.values())


def feature_of(view: str) -> str:
    """The stored feature that a view is, or is made from."""
    return view if view in FEATURES else VIEWS[view].source


def computed_on(view: str) -> str:
    """What a view's pairwise matrix compares: a kernel's diagrams, or else the view's own rows."""
    return DIAGRAM_KERNELS[view].source if view in DIAGRAM_KERNELS else view


def connectivity_of(views: Iterable[str]) -> list[str]:
    """The features behind these views that harmonization and regression can correct."""
    features = dict.fromkeys(map(feature_of, views))
    return [name for name in features if name in FEATURES and FEATURES[name].connectivity]

"""The study file's `[parameters.NAME]` tables, and the models that they make of the catalog."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal

from pydantic import ConfigDict

from abide_assets.catalog import CATALOG, LEARNERS, VIEWS, Model
from abide_assets.catalog.learners.autoencoders import AUTOENCODERS, PRETRAINING
from abide_assets.catalog.view import MEASURES, SERIES, TENSOR_VIEWS, connectivity_of
from abide_assets.catalog.views.connectivity import CORRELATIONS
from abide_assets.errors import did_you_mean
from abide_assets.study.section import Section
from abide_assets.wording import joined

Scheme = Literal["kfold", "site", "within", "outside"]
if TYPE_CHECKING:
    OwnView = str
else:
    _VECTORS = [name for name, view in VIEWS.items() if view.vectors]
    OwnView = Literal[(*_VECTORS, *TENSOR_VIEWS, MEASURES)]


class Parameters(Section):
    """Keys beyond these are the learner's own settings."""

    model_config = ConfigDict(extra="allow")

    base: str | None = None
    estimator: str | None = None
    module: str | None = None
    view: OwnView = CORRELATIONS
    # The `[measures.NAME]` tables that it reads beside its view.
    measures: tuple[str, ...] | None = None
    harmonize: bool = False
    regress_confounds: bool = False
    schemes: tuple[Scheme, ...] = ("kfold", "site", "within", "outside")
    parcellations: tuple[str, ...] = ()
    keep_weights: bool = True

    @property
    def own_code(self) -> str | None:
        """The import path of the user's estimator or module."""
        return self.estimator or self.module


@dataclass(frozen=True, kw_only=True)
class StudyModel(Model):
    """A model as one study runs it, on one parcellation or on all."""

    name: str
    parcellation: str
    parcellations: tuple[str, ...]
    parameters: Parameters
    measures: tuple[str, ...] = ()

    @property
    def key(self) -> tuple[str, str]:
        return self.parcellation, self.name

    @property
    def title(self) -> str:
        return f"{self.parcellation}/{self.name}"

    @property
    def corrected(self) -> bool:
        return self.parameters.harmonize or self.parameters.regress_confounds

    @property
    def has_pattern(self) -> bool:
        """Not where measures share in a score that is traced as a whole."""
        return super().has_pattern and (self.learner.adds_measures or not self.measures)


def in_study(
    name: str,
    parcellation: str,
    read: tuple[str, ...],
    parameters: Parameters,
    measures: tuple[str, ...] = (),
) -> StudyModel:
    model = dict(vars(resolve_model(name, parameters)))
    if measures:
        model["description"] += f" It reads the measures {joined(list(measures))}."
    return StudyModel(
        **model,
        name=name,
        parcellation=parcellation,
        parcellations=read,
        parameters=parameters,
        measures=measures,
    )


def chosen_measures(
    name: str, model: Model, parameters: Parameters, offered: tuple[str, ...]
) -> tuple[str, ...]:
    """Which of the study's `[measures.NAME]` tables a model reads."""
    alone, learner, named = parameters.view == MEASURES, model.learner, parameters.measures
    if named is None:
        named = offered if alone or learner.adds_measures else ()
    for key in set(named) - set(offered):
        raise ValueError(f"[parameters.{name}] names {key!r}, which is not in [measures]")
    if alone and not named:
        raise ValueError(f"[parameters.{name}] has no measures to read; add a [measures.NAME]")
    takes_them = learner.any_vectors and not model.pretrained
    if named and not learner.takes_kernels:
        takes_them &= all(VIEWS[view].vectors for view in model.views)
    if named and not (takes_them or (learner.adds_measures and not alone)):
        raise ValueError(
            f"[parameters.{name}] cannot read measures{' alone' if alone else ''}; use a model "
            'that takes any columns of numbers, such as base = "ridge_corr"'
        )
    return tuple(key for key in offered if key in named)


def resolve_model(name: str, parameters: Parameters) -> Model:
    """The catalog's row, or the user's own estimator, with the study's settings applied."""
    sources = [key for key in ("base", "estimator", "module") if getattr(parameters, key)]
    if len(sources) > 1 or (sources and (name in CATALOG or name == AUTOENCODERS)):
        raise ValueError(
            f"[parameters.{name}] may have one of base, estimator and module, "
            "and only under a name that is not a built-in model's"
        )
    settings = dict(parameters.model_extra or {})
    alone = parameters.view == MEASURES
    if parameters.own_code:
        model = _own_model(sources[0], parameters, settings)
    elif "view" in parameters.model_fields_set and not (parameters.base and alone):
        raise ValueError(
            f"[parameters.{name}] view is only for an estimator or a module; with `base`, it "
            f'may be "{MEASURES}"'
        )
    else:
        model = PRETRAINING if name == AUTOENCODERS else _catalog_row(parameters.base or name)
        model = replace(model, settings={**model.settings, **settings})
    if alone:
        title = parameters.own_code or f"Like {parameters.base}, but"
        model = replace(
            model,
            views=(),
            description=f"{title} on measures alone.",
            spans_parcellations=True,
            in_grid=False,
        )
    if (parameters.harmonize or parameters.regress_confounds) and (
        len(connectivity_of(model.views)) != 1 or not model.learner.classifies
    ):
        raise ValueError(
            f"[parameters.{name}] harmonize and regress_confounds are for classifiers on "
            "connectivity; remove them here"
        )
    return model


def _own_model(learner: str, parameters: Parameters, settings: dict[str, Any]) -> Model:
    path, view = getattr(parameters, learner), parameters.view
    if "window" in settings and view != SERIES:
        raise ValueError(f'window is only for a module with view = "{SERIES}"')
    if view == MEASURES:
        return Model(LEARNERS[learner], (), "", {learner: path, **settings})
    description = f"{path} on {VIEWS[view].words}."
    return Model(LEARNERS[learner], (view,), description, {learner: path, **settings})


def _catalog_row(name: str) -> Model:
    if name not in CATALOG:
        hint = did_you_mean(name, CATALOG)
        raise ValueError(f"unknown model {name!r}; {hint}`abide models` lists them")
    return CATALOG[name]

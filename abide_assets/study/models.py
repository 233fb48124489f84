"""The study file's `[parameters.NAME]` tables, and the models that they make of the catalog."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal

from pydantic import ConfigDict

from abide_assets.catalog import CATALOG, LEARNERS, VIEWS, Model
from abide_assets.catalog.learners.autoencoders import AUTOENCODERS, PRETRAINING
from abide_assets.catalog.view import connectivity_of
from abide_assets.catalog.views.connectivity import CORRELATIONS
from abide_assets.errors import did_you_mean
from abide_assets.study.section import Section

Scheme = Literal["kfold", "site", "within"]
if TYPE_CHECKING:
    VectorView = str
else:
    VectorView = Literal[tuple(name for name, view in VIEWS.items() if view.vectors)]


class Parameters(Section):
    """Keys beyond these are the learner's own settings."""

    model_config = ConfigDict(extra="allow")

    base: str | None = None
    estimator: str | None = None
    module: str | None = None
    view: VectorView = CORRELATIONS
    # The `[measures.NAME]` tables that it reads beside its view.
    measures: tuple[str, ...] | None = None
    harmonize: bool = False
    regress_confounds: bool = False
    schemes: tuple[Scheme, ...] = ("kfold", "site", "within")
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


def in_study(
    name: str,
    parcellation: str,
    read: tuple[str, ...],
    parameters: Parameters,
    measures: tuple[str, ...] = (),
) -> StudyModel:
    model = vars(resolve_model(name, parameters))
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
    if parameters.measures is None:
        return offered if model.learner.adds_measures else ()
    for key in set(parameters.measures) - set(offered):
        raise ValueError(f"[parameters.{name}] names {key!r}, which is not in [measures]")
    return tuple(key for key in offered if key in parameters.measures)


def resolve_model(name: str, parameters: Parameters) -> Model:
    """The catalog's row, or the user's own estimator, with the study's settings applied."""
    sources = [key for key in ("base", "estimator", "module") if getattr(parameters, key)]
    if len(sources) > 1 or (sources and (name in CATALOG or name == AUTOENCODERS)):
        raise ValueError(
            f"[parameters.{name}] may have one of base, estimator and module, "
            "and only under a name that is not a built-in model's"
        )
    settings = dict(parameters.model_extra or {})
    if parameters.own_code:
        model = _own_model(sources[0], parameters, settings)
    elif "view" in parameters.model_fields_set:
        raise ValueError(f"[parameters.{name}] view is only for an estimator or a module")
    else:
        model = PRETRAINING if name == AUTOENCODERS else _catalog_row(parameters.base or name)
        model = replace(model, settings={**model.settings, **settings})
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
    description = f"{path} on {VIEWS[view].words}."
    return Model(LEARNERS[learner], (view,), description, {learner: path, **settings})


def _catalog_row(name: str) -> Model:
    if name not in CATALOG:
        hint = did_you_mean(name, CATALOG)
        raise ValueError(f"unknown model {name!r}; {hint}`abide models` lists them")
    return CATALOG[name]

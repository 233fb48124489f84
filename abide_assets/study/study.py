"""A study: a cohort, its parcellations, a validation plan and a list of models."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from abide_assets.catalog import CATALOG, EVERY_PARCELLATION, Contrast
from abide_assets.catalog.learner import NUMBER, TWO_GROUPS
from abide_assets.catalog.learners.autoencoders import AUTOENCODERS
from abide_assets.catalog.learners.baseline import BASELINE
from abide_assets.catalog.model import Model
from abide_assets.study.further_cohort import MAIN, FurtherCohort, about_cohort
from abide_assets.study.measures import Measures
from abide_assets.study.models import (
    Parameters,
    StudyModel,
    chosen_measures,
    in_study,
    resolve_model,
)
from abide_assets.study.parcellation import Parcellation
from abide_assets.study.section import Section
from abide_assets.study.source import Cohort
from abide_assets.wording import joined

if TYPE_CHECKING:
    from abide_assets.evaluation.targets import Target

# Names become asset keys and folders, so they keep to what Dagster and every file system allow.
Name = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]{0,39}$")]
Fraction = Annotated[float, Field(gt=0, lt=1)]


class Validation(Section):
    folds: int = Field(default=10, ge=2, le=100)
    repeats: int = Field(default=1, ge=1, le=100)
    leave_site_out: bool = True
    within_site_folds: int = Field(default=0, ge=0, le=100)
    adapt_to_site: bool = False

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.within_site_folds == 1:
            raise ValueError("within_site_folds is 0 for none, or at least 2")
        if self.adapt_to_site and not self.leave_site_out:
            raise ValueError("adapt_to_site needs leave_site_out = true")
        return self


class Quality(Section):
    min_volumes: PositiveInt | None = None
    max_missing_regions: NonNegativeInt | None = None
    max_distance: PositiveFloat | None = None


class Topology(Section):
    engine: Literal["ripser", "giotto"] = "ripser"
    image_resolution: int = Field(default=200, ge=2, le=400)
    landscape_orders: int = Field(default=5, ge=1, le=20)
    landscape_samples: int = Field(default=2000, ge=2, le=10_000)


class Evaluation(Section):
    prevalence: Fraction | None = None
    contrasts: tuple[tuple[str, str], ...] | None = None
    calibration_refit: bool = True
    permutations: int = Field(default=0, ge=0, le=10_000)
    cohort_shuffles: int = Field(default=0, ge=0, le=10_000)
    learning_curve: tuple[Fraction, ...] = ()
    top_connections: int = Field(default=10, ge=1, le=500)
    paper: Literal["heinsfeld", "rathore"] | None = None


class StudyFile(Section):
    seed: int = Field(default=0, ge=0, lt=2**32)
    models: tuple[Name, ...] = Field(min_length=1)
    cohort: Cohort
    parcellations: dict[Name, Parcellation] = Field(min_length=1)
    measures: dict[Name, Measures] = Field(default_factory=dict)
    cohorts: dict[Name, FurtherCohort] = Field(default_factory=dict, max_length=50)
    validation: Validation = Validation()
    quality: Quality = Quality()
    topology: Topology = Topology()
    evaluation: Evaluation = Evaluation()
    parameters: dict[Name, Parameters] = Field(default_factory=dict)


class Study(StudyFile):
    name: str
    folder: Path
    # None for a built-in study. It decides no result, so it stays out of fingerprints.
    file: Path | None = Field(default=None, exclude=True)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if EVERY_PARCELLATION in self.parcellations:
            raise ValueError(f"a parcellation cannot be named {EVERY_PARCELLATION!r}; rename it")
        for name, parcellation in self.parcellations.items():
            self.cohort.check_parcellation(name, parcellation)
        if AUTOENCODERS in self.models:
            raise ValueError("autoencoders run by themselves for sdae; remove them from models")
        for name in self.models:
            if self.models.count(name) > 1:
                raise ValueError(f"models lists {name!r} twice; remove one")
        self._require_fit_for_target()
        used = {model.name for model in self.every_model}
        for name in self.parameters.keys() - used:
            raise ValueError(f"[parameters.{name}] is for no model in models; add it or remove it")
        _ = self.contrasts
        for name in self.cohorts:
            self._check_cohort(name)
        return self

    def _check_cohort(self, name: str) -> None:
        if name == MAIN:
            raise ValueError(f"results call [cohort] {MAIN!r}; rename [cohorts.{MAIN}]")
        for kind in ("parcellations", "measures"):
            for key in getattr(self.cohorts[name], kind).keys() - getattr(self, kind).keys():
                raise ValueError(
                    f"[cohorts.{name}.{kind}.{key}] is for none of the study's [{kind}]; "
                    f"add [{kind}.{key}], or give it the name of one"
                )
        own = self.of_cohort(name)
        if own.predicts != self.predicts:
            fix = "name its column as `target`" if self.cohort.target else "remove its `target`"
            raise ValueError(
                f"[cohorts.{name}] must predict {self.predicts} as [cohort] does; {fix}"
            )
        with about_cohort(name):
            for key, parcellation in own.parcellations.items():
                own.cohort.check_parcellation(key, parcellation)

    def of_cohort(self, name: str) -> "Study":
        """The study with a further cohort in the place of its own. Its models stay the same."""
        further = self.cohorts[name]
        parcellations = further.read_as(self.parcellations)
        own = {"cohort": further.cohort, "parcellations": parcellations, "cohorts": {}}
        return self.model_copy(update=own | {"measures": further.measures})

    @property
    def test_cohorts(self) -> list[str]:
        return [name for name, further in self.cohorts.items() if not further.trains]

    def _require_fit_for_target(self) -> None:
        def able(model: Model) -> bool:
            needs_groups = model.pretrained and self.predicts != TWO_GROUPS
            return self.predicts in model.learner.targets and not needs_groups

        if unable := [*dict.fromkeys(m.name for m in self.classifiers if not able(m))]:
            others = [name for name, model in CATALOG.items() if able(model)]
            raise ValueError(
                f"{joined(unable)} cannot predict {self.predicts}; remove from models. These "
                f"can: {joined([*others, 'your own estimators and modules'])}"
            )
        of_groups = {
            "[validation] adapt_to_site": self.validation.adapt_to_site,
            "[evaluation] prevalence": self.evaluation.prevalence,
            "[evaluation] paper": self.evaluation.paper,
        }
        for setting, value in of_groups.items():
            if value and self.predicts != TWO_GROUPS:
                raise ValueError(f"{setting} is for two groups, not for a `target`; remove it")

    @property
    def simulated(self) -> bool:
        """Whether any of its data are."""
        further = (one.cohort for one in self.cohorts.values())
        return any(cohort.is_simulated for cohort in (self.cohort, *further))

    @property
    def predicts(self) -> str:
        """The target, as learners name it."""
        return NUMBER if self.cohort.target else TWO_GROUPS

    @property
    def target(self) -> "Target":
        # Imported here, since Dagster's definitions load without NumPy.
        from abide_assets.evaluation.targets import target_named

        return target_named(self.cohort.target)

    @cached_property
    def classifiers(self) -> list[StudyModel]:
        return [model for name in self.models for model in self._on_parcellations(name)]

    @cached_property
    def pretraining(self) -> dict[str, StudyModel]:
        """Each parcellation's autoencoders, if any model starts from them."""
        parameters = self.parameters.get(AUTOENCODERS, Parameters())
        resolve_model(AUTOENCODERS, parameters)  # Refuses a wrong table even if none is needed.
        needed = [user.parcellation for user in self.classifiers if user.pretrained]
        return {key: in_study(AUTOENCODERS, key, (key,), parameters) for key in needed}

    @property
    def every_model(self) -> list[StudyModel]:
        return [*self.classifiers, *self.pretraining.values()]

    @cached_property
    def contrasts(self) -> list[Contrast]:
        """The declared pairs, by default each model against the first; all against confounds."""
        imaging = [name for name in self.models if name != BASELINE]
        declared = self.evaluation.contrasts
        pairs = [(name, imaging[0]) for name in imaging[1:]] if declared is None else [*declared]
        if BASELINE in self.models:
            pairs += [(name, BASELINE) for name in imaging]
        contrasts = [
            (model.key, baseline.key)
            for first, second in pairs
            for model in self._named(first)
            for baseline in self._named(second)
            if "/" in first + second
            or EVERY_PARCELLATION in (model.parcellation, baseline.parcellation)
            or model.parcellation == baseline.parcellation
        ]
        return [pair for pair in dict.fromkeys(contrasts) if pair[0] != pair[1]]

    def _named(self, name: str) -> list[StudyModel]:
        found = [model for model in self.classifiers if name in (model.name, model.title)]
        if not found:
            raise ValueError(f"[evaluation] contrasts names {name!r}, which is not in models")
        return found

    def _on_parcellations(self, name: str) -> list[StudyModel]:
        parameters = self.parameters.get(name, Parameters())
        model = resolve_model(name, parameters)
        keys = tuple(dict.fromkeys(parameters.parcellations or self.parcellations))
        for key in set(keys) - self.parcellations.keys():
            raise ValueError(f"[parameters.{name}] names {key!r}, which is not in [parcellations]")
        measures = chosen_measures(name, model, parameters, tuple(self.measures))
        if model.spans_parcellations:
            read = keys if model.views else ()
            return [in_study(name, EVERY_PARCELLATION, read, parameters, measures)]
        return [in_study(name, key, (key,), parameters, measures) for key in keys]

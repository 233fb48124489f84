"""Refuses a `[parameters.NAME]` table that its learner would not take, or its cohort not serve."""

import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from pkgutil import resolve_name
from typing import Any, get_type_hints

from pydantic import TypeAdapter, ValidationError

from abide_assets.catalog import VIEWS
from abide_assets.catalog.view import TensorView
from abide_assets.errors import StudyError, TrainingError, did_you_mean
from abide_assets.models.limits import check_settings
from abide_assets.models.own_code import allow_imports_from, import_own_class
from abide_assets.study.models import StudyModel
from abide_assets.study.study import Study


def require_valid_settings(study: Study) -> None:
    for model in study.every_model:
        require_valid_model(study, model)


def require_valid_model(study: Study, model: StudyModel) -> None:
    _check_columns(study, model)
    if model.parameters.model_extra:
        _check_types(model)
        with _blaming(model):
            check_settings(model.learner.build(model.settings, 0, study.predicts))
    if own := model.parameters.own_code:
        allow_imports_from(study.folder)
        _check_arguments(model, own)
    if model.parameters.estimator:
        with _blaming(model):
            model.learner.build(model.settings, 0, study.predicts).require_right_kind()
    if model.parameters.module:
        with _blaming(model):
            axes = 2 if isinstance(VIEWS[model.views[0]], TensorView) else 1
            model.learner.build(model.settings, 0, study.predicts).require_right_outputs(axes)


def _check_columns(study: Study, model: StudyModel) -> None:
    learner, parameters = model.learner, model.parameters
    has_further = bool(study.cohort.covariates)
    # Whether the need applies, the columns of which it takes any one, and what has it.
    needs = (
        (learner.baseline and not has_further, (*learner.covariates, "site"), "the model"),
        *((not learner.baseline, (role,), "the model") for role in learner.covariates),
        (
            parameters.regress_confounds and not has_further,
            ("age", "sex", "motion"),
            "`regress_confounds`",
        ),
        (parameters.harmonize, ("site",), "`harmonize`"),
    )
    for applies, roles, what in needs:
        if applies and not any(map(study.cohort.has_column, roles)):
            raise StudyError(
                f"{model.name}: {what} needs a column for {' or '.join(roles)}. "
                f"Name one in [cohort.columns], or remove {what}."
            )


def _check_arguments(model: StudyModel, path: str) -> None:
    make = import_own_class(path)
    features = [1] if model.parameters.module else []
    arguments = model.settings.get("arguments") or {}
    try:
        signature = inspect.signature(make)
        seeded = model.parameters.estimator and "random_state" in signature.parameters
        signature.bind(*features, **{**({"random_state": 0} if seeded else {}), **arguments})
    except (TypeError, ValueError) as error:
        raise StudyError(
            f"[parameters.{model.name}] cannot call {path}: {error}. Check `arguments`."
        ) from None


@contextmanager
def _blaming(model: StudyModel) -> Iterator[None]:
    try:
        yield
    except TrainingError as error:
        raise StudyError(f"[parameters.{model.name}] {error}") from None


def _check_types(model: StudyModel) -> None:
    """Against the constructor's own annotations, so that settings are declared once."""
    known = get_type_hints(resolve_name(model.learner.estimator).__init__)
    for name in ("return", "random_state"):
        known.pop(name, None)
    for name, value in (model.parameters.model_extra or {}).items():
        if name not in known:
            hint = did_you_mean(name, [*known, *type(model.parameters).model_fields])
            raise StudyError(
                f"[parameters.{model.name}] has an unknown key {name!r}; {hint}"
                f"The learner's settings are: {', '.join(known) or 'none'}."
            )
        try:
            if TypeAdapter(known[name]).validate_python(value) not in _spellings(value):
                raise StudyError(
                    f"[parameters.{model.name}] {name} = {value!r}: remove the quotes."
                )
        except ValidationError as error:
            raise StudyError(
                f"[parameters.{model.name}] {name} = {value!r}: {error.errors()[0]['msg']}."
            ) from None


def _spellings(value: Any) -> list[Any]:
    return [value, tuple(value)] if isinstance(value, list) else [value]

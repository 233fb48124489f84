"""How a study file differs from the one that a stored model was fitted under."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from abide_assets.cohort.measures.read import measure_files
from abide_assets.cohort.names import loose
from abide_assets.cohort.scans.images import is_image
from abide_assets.errors import InputError
from abide_assets.preparation.partitions import FINAL
from abide_assets.preparation.splitting import derive_seed
from abide_assets.store.fingerprint import file_fingerprint, fingerprint
from abide_assets.store.folder_owner import table_fingerprint
from abide_assets.study.cohort import each_code
from abide_assets.study.models import StudyModel
from abide_assets.study.reading import ReadingSettings
from abide_assets.study.recipe import Recipe, flat, recipe_of
from abide_assets.study.section import Section
from abide_assets.study.study import Study

# Where a final model keeps `further_tables`.
TABLES = "further_tables"
_OWN_TABLE = "the participant table"
_PATHS = {"table", "files", "image", "labels", "networks", "network_names"}


def cohort_settings(study: Study, model: StudyModel) -> dict[str, Any]:
    """What decides whom a model is trained on and how their scans are read, but for paths."""
    sections: dict[str, Section] = {"cohort": study.cohort, "quality": study.quality}
    sections |= {f"parcellations.{name}": study.parcellations[name] for name in model.parcellations}
    for name, further in study.cohorts.items():
        if further.trains:
            sections[f"cohorts.{name}.cohort"] = further.cohort
            own = further.parcellations.items()
            sections |= {f"cohorts.{name}.parcellations.{key}": part for key, part in own}
    return flat(
        {name: part.model_dump(mode="json", exclude=_PATHS) for name, part in sections.items()}
    )


def cohort_changes(study: Study, model: StudyModel, about: Mapping[str, Any]) -> list[str]:
    """Only the data could tell whether these would change the fit, so they refuse nothing."""
    then, now = _trained_settings(about), cohort_settings(study, model)
    changes = []
    for name in model.parcellations:
        trained, asked = trained_reading(study, name, about), study.parcellations[name]
        for key in ReadingSettings.model_fields:
            if getattr(trained, key) != getattr(asked, key):
                setting = f"parcellations.{name}.{key}"
                changes.append(f"`{setting}` has changed, but scans are read as in training")
                then.pop(setting, None)
    changes += _differences(then, {name: now.get(name) for name in then})
    for name, further in study.cohorts.items():
        if further.trains and f"cohorts.{name}.cohort.source" not in then:
            changes.append(f"it was not trained on the cohort {name}")
    tables = {_OWN_TABLE: table_fingerprint(study), **further_tables(study, model)}
    for name, trained_on in {_OWN_TABLE: about.get("table"), **about.get(TABLES, {})}.items():
        if trained_on and tables.get(name) not in (None, trained_on):
            changes.append(
                f"{name} has changed; `abide run` fits it again if the change affects it"
            )
    return changes


def further_tables(study: Study, model: StudyModel) -> dict[str, str | None]:
    """The fingerprints of the measures and training cohorts' tables, where they are at hand."""
    trainers = {name: study.of_cohort(name) for name, one in study.cohorts.items() if one.trains}
    tables = {f"{_OWN_TABLE} of {name}": table_fingerprint(one) for name, one in trainers.items()}
    for where, one in {"": study, **{f" in {name}": one for name, one in trainers.items()}}.items():
        for name in (name for name in model.measures if name in one.measures):
            with suppress(InputError, OSError):
                files = sorted(map(file_fingerprint, measure_files(one.measures[name].files)))
                tables[f"a table of the measures {name}{where}"] = fingerprint(files)
    return tables


def trained_reading(study: Study, name: str, about: Mapping[str, Any]) -> ReadingSettings:
    """The study says what form new files have. What alters their signals is as in training."""
    parcellation, then = study.parcellations[name], _trained_settings(about)
    settings = parcellation.model_dump(include=set(ReadingSettings.model_fields))
    altering = ["max_volumes", "ignore_regions"]
    # A model that was trained on tables has no say in how images are cleaned.
    if parcellation.files and is_image(Path(parcellation.files)):
        altering += ["confounds", "detrend"]
    for key in altering:
        default = ReadingSettings.model_fields[key].default
        settings[key] = then.get(f"parcellations.{name}.{key}", default)
    return ReadingSettings(**settings)


def recipe_changes(
    study: Study, model: StudyModel, trained: Recipe, seed: int, about: Mapping[str, Any]
) -> Iterator[str]:
    """Differences for which a run is sure to fit the model again."""
    if seed != derive_seed(study.seed, FINAL):
        yield "it had another seed"
    asked = recipe_of(study, model)
    # A model keeps the whole of `[topology]`, and its code's version is compared below.
    topology = {name: trained.topology.get(name) for name in asked.topology}
    then = replace(trained, topology=topology, own_code=asked.own_code)
    yield from _differences(flat(asdict(then)), flat(asdict(asked)))
    # An earlier release stored only the first half of the version.
    if asked.own_code and not asked.own_code.startswith(trained.own_code or ""):
        yield f"the code of {model.parameters.own_code} was different"
    if reads_covariates(model):
        before, now = list(about.get("covariates", ())), list(study.cohort.covariates)
        # As many as before may be the same under new names, and then no run would fit it again.
        if len(before) != len(now):
            yield f"`covariates` was {before} and is now {now}"
    settings, form = about.get("settings", {}), study.cohort.form()
    if form.target:
        if settings.get("cohort.target") not in (None, form.target):
            yield f"its target was {settings['cohort.target']!r}"
        return
    for group, other in (("case", form.control), ("control", form.case)):
        swapped = [
            code
            for code in each_code(settings.get(f"cohort.{group}", []))
            if loose(code) in map(loose, each_code(other))
        ]
        if swapped:
            yield f"{swapped[0]!r} was the {group} group"


def reads_covariates(model: StudyModel) -> bool:
    return model.learner.baseline or model.parameters.regress_confounds


def _trained_settings(about: Mapping[str, Any]) -> dict[str, Any]:
    settings = dict(about.get("settings", {}))
    if "conventions" not in about:  # Then an unset `confounds` was stored as an empty list.
        settings |= {
            name: value or None for name, value in settings.items() if name.endswith(".confounds")
        }
    return settings


def _differences(then: Mapping[str, Any], now: Mapping[str, Any]) -> Iterator[str]:
    for name in {**then, **now}:
        if then.get(name) != now.get(name):
            old, new = (
                "unset" if side.get(name) is None else repr(side[name]) for side in (then, now)
            )
            yield f"`{name.removeprefix('settings.')}` was {old} and is now {new}"

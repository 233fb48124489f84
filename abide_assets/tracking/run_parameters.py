"""Everything that can change a model's result, as MLflow parameters that a person can read."""

import json
from collections.abc import Mapping
from textwrap import shorten
from typing import Any

import pandas as pd

from abide_assets.evaluation.held_out import ADAPTED
from abide_assets.fitting.plan import Plan
from abide_assets.results.analysis import Analysis
from abide_assets.store.fingerprint import fingerprint, library_versions
from abide_assets.study import recipe
from abide_assets.study.models import StudyModel

# The keys of `[validation]` that decide a scheme's splits.
_VALIDATION = {"kfold": ("folds", "repeats"), "within": ("within_site_folds",)}
_LIBRARIES = ("abide-assets", "numpy", "scipy", "scikit-learn")
_LONGEST_VALUE = 500
# These follow from the settings or the files, so a run's name does not open with them.
_DERIVED = ("cohort_fingerprint", "recipe", "data.", "chosen.")


def run_parameters(
    analysis: Analysis, model: StudyModel, scheme: str, tested: str | None = None
) -> dict[str, str]:
    """`tested` is the test cohort that the run is of. No other has a part in it."""
    study, inputs, plan = analysis.study, analysis.inputs, Plan(analysis.inputs, model)
    fitted = "site" if scheme == ADAPTED else scheme
    notes = [
        record.notes
        for fit, record in (analysis.outside[tested] if tested else analysis).fit_records.finished
        if fit.model == model and fit.split.scheme == fitted
    ]
    pretraining = study.pretraining[model.parcellation] if model.pretrained else None
    subjects = inputs.subjects
    known = [*inputs.phenotypes.table, *inputs.phenotypes.likely_confounds]
    sizes = study.target.counts(study.target.values(subjects)) or {"n": len(subjects)}
    further = {name: one for name, one in inputs.further.items() if one.trains or name == tested}
    settings = recipe.settings(
        study, *recipe.COHORT, *(["topology"] if model.reads_topology else [])
    )
    settings["cohorts"] = {name: settings["cohorts"][name] for name in further}
    parameters = {
        "model": model.name,
        "parcellation": model.parcellation,
        "scheme": scheme,
        "learner": model.learner.name,
        "features": "+".join((*model.views, *model.measures)) or "none",
        "data": "simulated" if study.simulated else study.cohort.source,
        "cohort_fingerprint": inputs.key,
        "harmonize": model.parameters.harmonize,
        "regress_confounds": model.parameters.regress_confounds,
        "prevalence": study.evaluation.prevalence,
        "calibration_refit": study.evaluation.calibration_refit,
        "reads": "+".join(model.parcellations) or "no scans",
        "settings": notes[0]["settings"],
        "autoencoders": dict(pretraining.settings) if pretraining else {},
        "validation": {key: getattr(study.validation, key) for key in _VALIDATION.get(scheme, ())},
        **settings,
        **({"test_cohort": tested} if tested else {}),
        **{f"data.cohorts.{name}": one.key[:8] for name, one in further.items()},
        **({"own_code": plan.recipe.own_code[:8]} if plan.recipe.own_code else {}),
        "version": library_versions(*_LIBRARIES, *(["torch"] if model.uses_torch else [])),
        "recipe": plan.key[:8],
        **{f"data.{group}": size for group, size in sizes.items()},
        "data.subjects": _digest(subjects["subject"]),
        "data.labels": _digest(subjects["label"]),
        "data.phenotypes": _digest(subjects[known].drop(columns=["subject", "label"])),
        "data.scans": fingerprint([store.key for store in inputs.features.values()])[:8],
        **{
            f"data.measures.{name}": fingerprint(found.key)[:8]
            for name, found in inputs.measures.items()
        },
        "chosen": {key: [one["chosen"].get(key) for one in notes] for key in notes[0]["chosen"]},
    }
    return {name: _text(value) for name, value in recipe.in_effect(recipe.flat(parameters)).items()}


def describe_change(before: Mapping[str, str], after: Mapping[str, str]) -> str:
    """A few words for a run's name, as in `folds=5` or `labels changed`."""
    changed = [name for name in after if before.get(name, after[name]) != after[name]]
    changed = changed or [name for name in after if name not in before]
    stated = [name for name in changed if not name.startswith(_DERIVED)]
    sizes = [name for name in ("data.cases", "data.controls", "data.n") if name in changed]
    words = [f"{name.rpartition('.')[2]}={after[name]}" for name in stated + sizes]
    # Other people bring other labels, phenotypes and scans with them.
    parts = ["subjects"] if "data.subjects" in changed else ["labels", "phenotypes", "scans"]
    words += [f"{part} changed" for part in parts if f"data.{part}" in changed]
    cohorts = [name for name in changed if name.startswith("data.cohorts.")]
    words += [f"{name.rpartition('.')[2]} changed" for name in cohorts]
    if "data.subjects" not in changed and any(n.startswith("data.measures.") for n in changed):
        words.append("measures changed")
    return shorten(", ".join(words), 60, placeholder="...")


def _digest(table: pd.DataFrame | pd.Series) -> str:
    return fingerprint(table.to_json(double_precision=15))[:8]


def _text(value: Any) -> str:
    """A long value is cut, and ends in its fingerprint so that two of them still differ."""
    text = json.dumps(value, ensure_ascii=False) if isinstance(value, list) else str(value)
    if len(text) > _LONGEST_VALUE:
        return f"{text[: _LONGEST_VALUE - 12]}... {fingerprint(text)[:8]}"
    return text

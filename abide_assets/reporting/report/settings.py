"""The table of the models: what each is, what it chose in training, and what was set for it."""

import ast
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from statistics import median_low
from typing import Any

import pandas as pd

from abide_assets.catalog import FEATURES, VIEWS
from abide_assets.catalog.view import DIAGRAM_KERNELS
from abide_assets.catalog.views.topology import is_topological
from abide_assets.preparation.known_columns import also_read, description_of
from abide_assets.reporting.report.blocks import Blocks, listing, only_if, written
from abide_assets.reporting.shown import Shown
from abide_assets.results.analysis import Analysis
from abide_assets.study.models import StudyModel
from abide_assets.wording import joined

# What a fit recorded of itself.
Notes = Mapping[str, Any]
_LONGEST_LIST = 5
# Each is a position in a list of a kernel's settings, which only kernels on diagrams have.
_CANDIDATES = "choices"


def settings(shown: Shown) -> Blocks:
    rows = [
        {
            "model": shown.title(*model.key),
            "description": _description(shown.analysis, model),
            "chosen": "; ".join(_chosen(shown.analysis, model, notes)),
            "fixed": "; ".join(_fixed(model, notes[0])) if notes else "",
        }
        for model, notes in notes_of(shown.analysis)
    ]
    summary = " What a model chose is the median over its training splits, with the range."
    yield from listing(
        "The models, with their settings as fitted."
        + only_if(any(row["chosen"] for row in rows), summary),
        pd.DataFrame(rows),
        {"Model": "model", "What it is": "description", "It chose": "chosen", "Set": "fixed"},
    )


def notes_of(analysis: Analysis) -> list[tuple[StudyModel, list[Notes]]]:
    """Each model, with the notes of its finished fits."""
    notes = defaultdict(list)
    for one in (analysis, *analysis.outside.values()):
        for fit, record in one.fit_records.finished:
            notes[fit.model.key].append(record.notes)
    return [(model, notes[model.key]) for model in analysis.study.every_model]


def validates(notes: Notes) -> bool:
    """Whether the fit set part of its training split aside, to watch its loss."""
    return any("validation" in curve for curve in notes["curves"])


def _description(analysis: Analysis, model: StudyModel) -> str:
    description = description_of(analysis.inputs, model)
    if analysis.inputs.quality["volumes"].isna().all():
        for view in FEATURES.values():
            if view.from_matrices:
                description = description.replace(view.words, VIEWS[view.from_matrices].words)
    return description


def _chosen(analysis: Analysis, model: StudyModel, notes: Sequence[Notes]) -> Iterator[str]:
    for name in dict.fromkeys(name for one in notes for name in one["chosen"]):
        values = [one["chosen"][name] for one in notes if name in one["chosen"]]
        if not isinstance(values[0], list):
            yield f"{name.replace('_', ' ')} {_spread(values)}"
        elif name == _CANDIDATES:
            for (view, part), positions in zip(
                _views(model), zip(*values, strict=False), strict=False
            ):
                if view in DIAGRAM_KERNELS:
                    yield f"kernel setting no. {_spread([at + 1 for at in positions])} for {part}"
        elif len(values[0]) > 1:
            spreads = [_spread(part) for part in zip(*values, strict=False)]
            if len(parts := _parts(analysis, model)) == len(spreads):
                spreads = [f"{one} for {part}" for one, part in zip(spreads, parts, strict=True)]
            yield f"{name} {joined(spreads)}"


def _parts(analysis: Analysis, model: StudyModel) -> list[str]:
    """What a model that chooses a list has an entry for."""
    if model.spans_parcellations:
        covariates = also_read(analysis.inputs, model.learner)
        return [*model.parcellations, *model.measures, *filter(None, [covariates])]
    measures = joined(list(model.measures))
    return [*(part for _, part in _views(model)), *filter(None, [measures])]


def _views(model: StudyModel) -> Iterator[tuple[str, str]]:
    """Each view with its words, and one of topology once for each dimension."""
    for view in model.views:
        for part in ("H₀", "H₁") if is_topological(view) else (VIEWS[view].words,):
            yield view, part


def _spread(values: Sequence[float]) -> str:
    middle, low, high = (_short(pick(values)) for pick in (median_low, min, max))
    return middle if low == high else f"{middle} ({low} to {high})"


def _fixed(model: StudyModel, notes: Notes) -> Iterator[str]:
    """Not what is left open, nor what the description or the fit shows to have no effect."""
    for name, text in notes["settings"].items():
        try:
            value = ast.literal_eval(text)
        except (ValueError, SyntaxError):
            value = text
        idle = name.startswith("validation") and not validates(notes)
        idle |= name == "widths" and model.starts_from_autoencoders
        if value in (None, {}) or value == model.parameters.own_code or idle:
            continue
        yield f"{name} = {_value(value)}"


def _value(value: Any) -> str:
    if not isinstance(value, list | tuple):
        return _short(value)
    if len(value) > _LONGEST_LIST and all(isinstance(item, int | float) for item in value):
        return f"{len(value)} values from {_short(min(value))} to {_short(max(value))}"
    return ", ".join(map(_value, value))


def _short(value: Any) -> str:
    return written(float(f"{value:.3g}"), "g") if isinstance(value, float) else str(value)

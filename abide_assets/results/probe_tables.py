"""Builds the tables that need further fits: the permutation test and the learning curve.

Each table has a function that lists those fits, which its asset runs first.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from abide_assets.errors import StoreError

if TYPE_CHECKING:
    import pandas as pd

    from abide_assets.fitting.plan import Fit, Plan
    from abide_assets.results.analysis import Analysis
    from abide_assets.store.entry import Entry
    from abide_assets.study.models import StudyModel
    from abide_assets.study.study import Study


class Probe(NamedTuple):
    plan: Plan
    fits: list[Fit]
    # What the progress bar calls them.
    work: str


def probed_models(study: Study) -> list[StudyModel]:
    """The kernel models: those cheap enough to refit on every shuffle of the labels."""
    return [model for model in study.classifiers if model.probed]


def permutation_probes(analysis: Analysis) -> Iterator[Probe]:
    from abide_assets.fitting.probes import shuffled_fits, shuffled_labels

    for plan in _plans(analysis):
        yield Probe(plan, shuffled_fits(plan, shuffled_labels(plan)), "shuffled labels")


def learning_curve_probes(analysis: Analysis) -> Iterator[Probe]:
    for plan in _plans(analysis):
        for share, fits in _fits_by_share(plan).items():
            yield Probe(plan, fits, f"{share:.0%} of the training set")


def label_permutation(analysis: Analysis) -> pd.DataFrame:
    import numpy as np
    import pandas as pd

    from abide_assets.fitting.probes import shuffled_fits, shuffled_labels

    rows, permutation_summary = [], analysis.study.target.permutation_summary
    for plan in _plans(analysis):
        shuffled = shuffled_labels(plan)
        fits = shuffled_fits(plan, shuffled)
        records = _records(fits)
        held = np.concatenate([fit.split.test for fit in fits])
        observed, *null = np.hstack([record.arrays["score"] for record in records])
        for kind, labelings in shuffled.items():
            scores, null = np.array(null[: len(labelings)]), null[len(labelings) :]
            summary = permutation_summary(plan.labels[held], observed, labelings[:, held], scores)
            rows.append({**_name(plan), "shuffle": kind, **summary})
    return pd.DataFrame(rows)


def learning_curve(analysis: Analysis) -> pd.DataFrame:
    import numpy as np
    import pandas as pd

    from abide_assets.evaluation.columns import with_intervals
    from abide_assets.fitting.records import held_out_scores

    study, rows = analysis.study, []
    for plan in _plans(analysis):
        for share, fits in _fits_by_share(plan).items():
            records = _records(fits)
            scores = pd.concat(
                held_out_scores(analysis.inputs, fit, record, "kfold")
                for fit, record in zip(fits, records, strict=True)
            )
            measured = study.target.metrics(
                scores,
                scores.drop_duplicates("split").assign(seconds=np.nan),
                analysis.inputs.subjects,
                seed=study.seed,
            )[["n", *with_intervals(*study.target.on_curve)]]
            size = round(np.mean([len(fit.split.train) for fit in fits]))
            rows.append(
                {**_name(plan), "share": share, "training_subjects": size}
                | measured.to_dict("records")[0]
            )
    return pd.DataFrame(rows)


def _plans(analysis: Analysis) -> list[Plan]:
    from abide_assets.fitting.plan import Plan
    from abide_assets.fitting.probes import first_folds

    plans = (Plan(analysis.inputs, model) for model in probed_models(analysis.study))
    return [plan for plan in plans if first_folds(plan)]


def _fits_by_share(plan: Plan) -> dict[float, list[Fit]]:
    from abide_assets.fitting.probes import first_folds, reduced_fits

    shares = plan.inputs.study.evaluation.learning_curve
    parts = {share: reduced_fits(plan, share) for share in shares}
    parts[1.0] = [plan.partition(split.name) for split in first_folds(plan)]
    return {
        share: fits
        for share, fits in sorted(parts.items())
        if not any(fit.split.skipped for fit in fits)
    }


def _records(fits: list[Fit]) -> list[Entry]:
    records = [record for fit in fits if (record := fit.record()) is not None]
    if len(records) < len(fits):
        title = fits[0].model.title
        raise StoreError(
            f"A further fit of {title} is missing or was replaced. Run the study again."
        )
    return records


def _name(plan: Plan) -> dict[str, str]:
    return {"parcellation": plan.model.parcellation, "model": plan.model.name}

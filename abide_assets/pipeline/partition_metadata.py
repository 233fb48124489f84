"""What a model's partitions show in Dagster."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import pandas as pd
from dagster import MetadataValue

from abide_assets.fitting.plan import Fit, Plan
from abide_assets.fitting.records import held_out_scores
from abide_assets.preparation.partitions import FINAL


def partition_metadata(
    plan: Plan, fits: Sequence[Fit], fresh: Collection[str]
) -> dict[str, dict[str, Any]]:
    """For fits that are finished or skipped. `fresh` names those that were fitted just now."""
    metadata: dict[str, dict[str, Any]] = {}
    held_out = []
    for fit in fits:
        name, record = fit.split.name, fit.record()
        if record is None:
            metadata[name] = {"status": f"skipped: {fit.split.skipped}"}
            continue
        status = "fitted" if name in fresh else "already finished"
        metadata[name] = {"status": status, **_fit_metadata(fit, record.notes)}
        if "score" in record.arrays:
            # Each test cohort stands by itself.
            scheme = name if fit.split.cohort else fit.split.scheme
            held_out.append(held_out_scores(plan.inputs, fit, record, scheme))
    if held_out:
        scores = pd.concat(held_out, ignore_index=True)
        target, timed = (
            plan.inputs.study.target,
            scores.drop_duplicates("split").assign(seconds=0.0),
        )
        measured = target.split_metrics(scores, timed).set_index("split")
        for name, row in measured[[*target.per_split, "n"]].round(4).to_dict("index").items():
            metadata[name] = {key: row[key] for key in row if pd.notna(row[key])} | metadata[name]
        # A model's page shows its last partition. The verdict joins these once there is one.
        if len(fits) == len(plan.inputs.splits):
            first, schemes = target.per_split[0], measured["scheme"]
            sums = (measured[first] * measured["n"]).groupby(schemes).sum()
            means = sums / measured["n"].groupby(schemes).sum()
            overall = {f"{first} ({scheme})": round(mean, 4) for scheme, mean in means.items()}
            metadata[FINAL] = overall | metadata[FINAL]
    return metadata


def _fit_metadata(fit: Fit, notes: Mapping[str, Any]) -> dict[str, Any]:
    return {
        "training_subjects": len(fit.split.train),
        "seconds": round(notes["seconds"], 2),
        **{f"chosen_{name}": str(value) for name, value in notes["chosen"].items()},
        **{f"last_{name}": curve[-1] for name, curve in notes["curves"].items() if curve},
        **({"path": MetadataValue.path(fit.model_file)} if fit.model_file else {}),
        "fingerprint": fit.key,
    }

"""A copy of a final model that may leave the study's store."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from abide_assets.scoring.final_model import FinalModel
from abide_assets.scoring.study_changes import TABLES
from abide_assets.scoring.training_scans import KEPT
from abide_assets.store.entry import open_entry, write_entry


def write_shareable(model: FinalModel, path: Path) -> None:
    """It has no digest of a scan or of a table, and still refuses unlike scans."""
    entry = open_entry(model.file)
    arrays = dict(entry.arrays)
    for name in _digest_arrays(entry.notes["estimator"]):
        arrays[name] = np.zeros_like(arrays[name])
    about = {key: value for key, value in model.about.items() if key not in (KEPT, TABLES, "table")}
    typical = {name: asdict(one) for name, one in model.typical.items()}
    notes = {**entry.notes, "about": about, "typical": typical}
    more_arrays, more_notes = model.explainer.stored() if model.explainer else ({}, {})
    write_entry(path, entry.key, arrays | more_arrays, notes | more_notes)


def _digest_arrays(node: Any) -> list[str]:
    """A diagram kernel names its support scans, which only saves time within the study."""
    if isinstance(node, dict) and "digests" in node:
        return [node["digests"]["array"]]
    children = node.values() if isinstance(node, dict) else node if isinstance(node, list) else ()
    return [name for child in children for name in _digest_arrays(child)]

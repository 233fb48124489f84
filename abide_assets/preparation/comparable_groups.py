"""Refuses a cohort in which a confound tells the groups apart, and says what would mend it."""

import json
from typing import TYPE_CHECKING

import numpy as np

from abide_assets.errors import StudyError
from abide_assets.evaluation.confounds import ADJUSTED, TOGETHER
from abide_assets.evaluation.significance import ALPHA
from abide_assets.preparation.measure_confounds import measures_behind
from abide_assets.views.sample import ABSENT
from abide_assets.wording import joined

if TYPE_CHECKING:
    from abide_assets.preparation.inputs import StudyInputs

# In a handful of subjects, a column can part the groups by chance.
_SURE = 0.001


def require_comparable_groups(inputs: "StudyInputs") -> None:
    table = inputs.confounds[inputs.confounds["status"] == ADJUSTED].set_index("confound")
    target, size = inputs.study.target, len(inputs.subjects)
    lost = [target.too_little_left(share, size) for share in table["comparable_share"]]
    decisive = list(table.index[np.array(lost, dtype=bool) & (table["p_value"] < _SURE)])
    if not decisive:
        return
    names = [name for name in decisive if name != TOGETHER]
    if not names:
        linked = table.index[table["p_value"] < ALPHA].drop(TOGETHER)
        names = list(linked if len(linked) else table.index.drop(TOGETHER))
    how = "each" if len(names) > 1 and decisive != [TOGETHER] else "taken together"
    cause = f"{joined(names)}, {how}," if len(names) > 1 else names[0]
    if inputs.study.cohort.target:
        raise StudyError(
            f"The target {target.name!r} follows from {cause} without a look at the brain, so "
            "this study could find nothing else. Add subjects who differ in the target but not "
            "in that. If a column only repeats the target, remove it from the table."
        )
    remedies = dict.fromkeys(_remedy(inputs, name) for name in names)
    raise StudyError(
        f"Cases and controls can be told apart by {cause} without a look at the brain, so this "
        f"study could find nothing else. {' '.join(remedies)}"
    )


def _remedy(inputs: "StudyInputs", confound: str) -> str:
    if confound == "missing regions":
        return " ".join(_ignoring_gaps(inputs, name) for name in inputs.features).strip()
    if name := measures_behind(confound, inputs.study.measures):
        return f"Add the values that [measures.{name}] lacks, or list their columns under `ignore`."
    if confound in ("volumes", "runs") and (cuts := _cuts(inputs)):
        return f"Cut all scans to one length: set {joined(cuts)}."
    if confound in ("volumes", "runs"):
        return "Give every subject scans of one kind, and as many runs: narrow `files` to one each."
    if gaps := inputs.confounds.set_index("confound")["left_out"][confound]:
        return (
            f"Fill in the {confound} of the {gaps:,} subjects who lack it, or add cases and "
            f"controls who are alike in {confound}."
        )
    if confound == "site":
        return "No setting can undo that: add cases and controls who were scanned at one site."
    return f"No setting can undo that: add cases and controls who are alike in {confound}."


def _cuts(inputs: "StudyInputs") -> list[str]:
    kept = inputs.quality[inputs.quality["reason"].isna()]
    cuts = []
    for name, volumes in kept.groupby("parcellation")["volumes"]:
        if volumes.notna().all() and volumes.nunique() > 1:
            # A few very short scans are better left out than made the measure of all.
            usual = volumes.quantile(0.05, interpolation="higher")
            length = int(usual if volumes.min() < 0.8 * usual else volumes.min())
            cuts.append(f"`max_volumes = {length}` in [parcellations.{name}]")
            if length > volumes.min():
                cuts.append(f"`min_volumes = {length}` in [quality]")
    return cuts


def _ignoring_gaps(inputs: "StudyInputs", parcellation: str) -> str:
    store, rows = inputs.features[parcellation], inputs.rows[parcellation]
    missing = store.missing[rows[rows != ABSENT]]
    if (missing == missing[0]).all():
        return f"Add the scans that {parcellation} lacks." if ABSENT in rows else ""
    case = inputs.subjects["label"].to_numpy(bool)[rows != ABSENT]
    telling = np.abs(missing[case].mean(axis=0) - missing[~case].mean(axis=0)) > 0.5
    chosen = telling if telling.any() else missing.any(axis=0)
    regions = json.dumps(np.array(store.regions)[chosen].tolist(), ensure_ascii=False)
    return (
        f"Leave those regions out for everyone: set `ignore_regions = {regions}` in "
        f"[parcellations.{parcellation}]."
    )

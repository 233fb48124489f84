"""`python -m abide_assets_tests.store.golden` records what is new, and changes nothing recorded."""

import json
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from abide_assets.scoring import model_folder
from abide_assets.scoring.final_model import find_final
from abide_assets.store.entry import SUFFIX, write_entry
from abide_assets.store.format import FORMAT
from abide_assets_tests.store.golden.simulated import FOLDER, fit_study, new_scores, summaries


def read(path):
    return json.loads(path.read_text()) if path.exists() else {}


def write(path, content):
    lines = (f" {json.dumps(name)}: {json.dumps(value)}" for name, value in content.items())
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def rounded(values):
    return [float(f"{value:.7g}") for value in values]


def record(plans):
    stored = FOLDER / f"format_{FORMAT}"
    if not stored.exists():
        arrays = {"values": np.arange(6, dtype=np.float32).reshape(2, 3), "flags": np.array([True])}
        write_entry(stored / f"entry{SUFFIX}", "golden", arrays, {"text": "simulated é"})
    scores, versions = read(stored / "scores.json"), read(FOLDER / "versions.json")
    for name in (name for name in plans if name not in scores):
        file = shutil.copy(plans[name].partition("final").model_file, stored / f"{name}{SUFFIX}")
        scores[name] = rounded(new_scores(file))
    for name, (version, values) in summaries(plans).items():
        if versions.get(name, {}).get("versions") != version:
            versions[name] = {"versions": version, "values": rounded(values)}
    if not (sent := FOLDER / f"sent_format_{model_folder.FORMAT}").exists():
        plan = plans["ridge_measured"]
        final = find_final(plan.inputs.study, plan.inputs.home, plan.model)
        model_folder.pack(plan.inputs.study, plan.model, final, sent / model_folder.DATA)
    write(stored / "scores.json", scores)
    write(FOLDER / "versions.json", versions)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        record(fit_study(Path(scratch)))

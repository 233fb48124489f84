"""`python -m benchmarks.growth [SUBJECTSxREGIONSxFOLDS[:MODEL] ...]`: large simulated studies.

Each cohort is written as text files, and run from an empty home on every core. Unless a model is
named, the study is of `svm_corr` and `ridge_tangent`, and the topological features are timed too.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from abide_assets.cohort.simulate import simulate_cohort
from abide_assets.pipeline.instance import DEFINITIONS, open_instance
from abide_assets.store.home import Home
from benchmarks.timing import print_table
from benchmarks.watch import Usage, watch

SIZES = ("1000x200x10", "10000x200x10", "1000x1000x3")
VOLUMES = 200
# Ripser's time grows with about the cube of the regions.
MOST_REGIONS_FOR_DIAGRAMS = 400
TOPOLOGY = ("diagrams", "images", "landscapes")
STEPS = ("time_series", "connectivity", "quality", *TOPOLOGY, "svm_corr", "ridge_tangent", "report")
WHOLE = "whole study"
# Any other step gets a row if it takes this long.
SECONDS_WORTH_A_ROW = 5
STUDY = """
[cohort]
source = "files"
simulated = true
table = "participants.tsv"
case = "ASD"
control = "TC"
columns = { subject = "participant_id", diagnosis = "group", site = "site", motion = "mean_fd" }

[parcellations.coarse]
files = "coarse/{subject}_timeseries.tsv"
labels = "coarse_labels.tsv"

[validation]
leave_site_out = false
"""


class Cost(NamedTuple):
    seconds: float
    peak: float | None

    def __str__(self) -> str:
        return f"{self.seconds:,.1f} s" + (f", {self.peak:.1f} GiB" if self.peak else "")


def grow(subjects: int, regions: int, folds: int, model: str, folder: Path) -> dict[str, Cost]:
    """What each step costs, and the whole study."""
    simulate_cohort(
        folder, subjects=subjects, regions=regions, volumes=VOLUMES, parcellations=["coarse"]
    )
    home = Home(folder / "home")
    models = [model] if model else ["svm_corr", "ridge_tangent"]
    study = f"models = {models}\n{STUDY}folds = {folds}"
    (folder / "models.toml").write_text(study)
    usage = watch("abide", "run", folder / "models.toml", ABIDE_HOME=home.root)
    cells = _steps(home, usage) | {WHOLE: Cost(usage.seconds, usage.peak())}
    if not model and regions <= MOST_REGIONS_FOR_DIAGRAMS:
        (folder / "shapes.toml").write_text(f'models = ["rf_pi", "rf_pl"]\n{STUDY}')
        selection = ",".join(f"shapes/coarse/{name}" for name in ("time_series", *TOPOLOGY))
        usage = watch(
            *("dagster", "asset", "materialize", "-m", DEFINITIONS, "--select", selection),
            ABIDE_HOME=home.root,
            ABIDE_STUDY=folder / "shapes.toml",
            DAGSTER_HOME=home.dagster,
        )
        cells = _steps(home, usage) | cells
    return cells


def _steps(home: Home, usage: Usage) -> dict[str, Cost]:
    with open_instance(home) as instance:
        steps = instance.get_run_step_stats(instance.get_runs(limit=1)[0].run_id)
    spans = {
        step.step_key.rpartition("__")[2]: (step.start_time, step.end_time)
        for step in steps
        if step.start_time and step.end_time
    }
    return {name: Cost(end - start, usage.peak(start, end)) for name, (start, end) in spans.items()}


def main() -> None:
    columns = {}
    for size in sys.argv[1:] or SIZES:
        shape, _, model = size.partition(":")
        subjects, regions, folds = map(int, shape.split("x"))
        with TemporaryDirectory() as folder:
            title = f"{subjects:,} × {regions:,}, {folds} folds"
            columns[title] = grow(subjects, regions, folds, model, Path(folder))
    costs = [pair for cells in columns.values() for pair in cells.items()]
    slow = [step for step, cost in costs if cost.seconds >= SECONDS_WORTH_A_ROW and step != WHOLE]
    steps = [step for step in STEPS if step in dict(costs)]
    rows = [
        (step, *(str(cells.get(step, "")) for cells in columns.values()))
        for step in dict.fromkeys([*steps, *slow, WHOLE])
    ]
    print_table(("Simulated subjects × regions", *columns), rows)


if __name__ == "__main__":
    main()

"""A whole study through `abide run`, against an expert's script. Both read files, on all cores."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from abide_assets.store.home import Home
from abide_assets.workers.cores import worker_count
from abide_assets.workers.hardware import ONE_THREAD
from benchmarks import expert_script
from benchmarks.timing import Cohort, Row
from benchmarks.watch import watch

STUDY = f"""
models = ["svm_corr", "ridge_tangent"]

[cohort]
source = "files"
table = "participants.tsv"
case = "1"
control = "0"
columns = {{ subject = "subject", diagnosis = "label", site = "site" }}

[parcellations.cc200]
files = "scans/{{subject}}.1D"

[validation]
folds = {expert_script.FOLDS}
leave_site_out = false
"""


def run(cohort: Cohort) -> Iterator[Row]:
    unlimited = dict.fromkeys(ONE_THREAD, None)
    with TemporaryDirectory() as scratch:
        folder, home = Path(scratch), Home(Path(scratch, "home"))
        _write(cohort, folder)
        ours = watch("abide", "run", folder / "two.toml", ABIDE_HOME=home.root, **unlimited)
        peer = watch("python", expert_script.__file__, folder, **unlimited)
        metrics = pd.read_parquet(home.results("two") / "metrics.parquet").set_index("model")
    yield Row(
        f"Study of svm_corr and ridge_tangent, {expert_script.FOLDS} folds, {worker_count()} cores",
        ours.seconds,
        "A pyRiemann and scikit-learn script",
        peer.seconds,
        peak=ours.peak(),
        note=(
            f"ridge_tangent {metrics['accuracy']['ridge_tangent']:.1%} against "
            f"{float(peer.output.split()[-1]):.1%}; the peer's peak is {peer.peak():.1f} GiB"
        ),
    )


def _write(cohort: Cohort, folder: Path) -> None:
    subjects = [f"s{number:04}" for number in range(len(cohort.files))]
    (folder / "scans").mkdir()
    for subject, file in zip(subjects, cohort.files, strict=True):
        (folder / "scans" / f"{subject}.1D").write_bytes(file.read_bytes())
    table = pd.DataFrame({"subject": subjects, "label": cohort.labels, "site": cohort.sites})
    table.to_csv(folder / "participants.tsv", sep="\t", index=False)
    (folder / "two.toml").write_text(STUDY)

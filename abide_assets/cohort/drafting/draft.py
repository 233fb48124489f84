"""All that was made of a folder, and its text as a study file."""

import os
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from abide_assets.catalog.learner import NUMBER, TWO_GROUPS
from abide_assets.catalog.model import first_models
from abide_assets.cohort.drafting.columns import ColumnGuess
from abide_assets.cohort.drafting.groups import Groups
from abide_assets.cohort.drafting.questions import Questions
from abide_assets.cohort.drafting.reading import span
from abide_assets.cohort.drafting.scans import MATRICES, ScanGuess
from abide_assets.cohort.drafting.toml_lines import codes, comment, setting
from abide_assets.cohort.tables.usual_names import USUAL_NAMES

FOLDS = 10


@dataclass
class Draft:
    """`counts` has the subjects of each diagnosis. `unused` scans are written as comments."""

    folder: Path
    study_file: Path
    questions: Questions
    findings: list[str] = field(default_factory=list)
    table: Path | None = None
    simulated: bool = False
    groups: Groups = field(default_factory=Groups)
    counts: Counter[str] = field(default_factory=Counter)
    # The column to predict in place of the diagnosis, and how many subjects have a value.
    target: str | None = None
    rated: int = 0
    columns: ColumnGuess = field(default_factory=lambda: ColumnGuess({}))
    used: list[ScanGuess] = field(default_factory=list)
    unused: list[ScanGuess] = field(default_factory=list)

    def text(self) -> str:
        findings = [*self.findings, *map(_finding, self.used)]
        if self.unused:
            findings.append(f"Other sets of scans, which are commented out: {len(self.unused)}.")
        lines = [
            "# Found:",
            *(line for finding in findings for line in comment(finding, "# - ", "#   ")),
            "#",
            *comment(f"Next: abide check {self.study_file.name}"),
            "",
            "seed = 0",
            setting("models", first_models(NUMBER if self.target else TWO_GROUPS)),
            *self._cohort(),
        ]
        for scan in self.used or [ScanGuess("", "scans")]:
            lines += ["", *self._parcellation(scan)]
        for scan in self.unused:
            lines += ["", f"# [parcellations.{scan.name}]", f"# {self._files(scan)}"]
        sizes = [sum(self.counts[code] for code in group) for group in self.groups if group]
        sizes = [self.rated // 2] if self.target else sizes
        lines += ["", "[validation]", f"folds = {max(2, min([FOLDS, *sizes]))}"]
        return "\n".join(lines) + "\n"

    def _line(self, name: str, value: object) -> str:
        if isinstance(value, Path):
            value = Path(os.path.relpath(value, self.study_file.parent)).as_posix()
        line = setting(name.rpartition(".")[2], value, self.questions.open.get(name))
        return f"# {line}" if name in self.questions.withheld and value is not None else line

    def _cohort(self) -> list[str]:
        sex_codes, covariates = self.columns.sex_codes, self.columns.covariates
        needed = "subject" if self.target else "subject and diagnosis"
        return [
            "",
            "[cohort]",
            'source = "files"',
            self._line("table", self.table),
            *([self._line("target", self.target)] if self.target else []),
            self._line("case", codes(self.groups.case)),
            self._line("control", codes(self.groups.control)),
            *([self._line("sex_codes", sex_codes)] if sex_codes else []),
            *(["simulated = true"] if self.simulated else []),
            "# Further confounds to adjust for. A symptom would take the condition with it.",
            setting("covariates", covariates) if covariates else '# covariates = ["..."]',
            '# Filters: sites = ["..."], sex = "male", age = [6, 18], max_mean_fd = 0.2',
            "",
            "[cohort.columns]",
            f"# All but {needed} are optional. Those who share a `group`, such as a",
            "# family, stay on one side of every split. `fold` gives your own folds.",
            *(self._line(f"columns.{role}", self.columns.roles.get(role)) for role in USUAL_NAMES),
        ]

    def _files(self, scan: ScanGuess) -> str:
        return self._line(
            f"{scan.name}.files", self.folder / scan.pattern if scan.pattern else None
        )

    def _parcellation(self, scan: ScanGuess) -> list[str]:
        keys = [
            key
            for key in ("layout", "matrix", "triangle", "variable", "image", "labels")
            if key in scan.settings or f"{scan.name}.{key}" in self.questions.open
        ]
        return [
            f"[parcellations.{scan.name}]",
            self._files(scan),
            *(self._line(f"{scan.name}.{key}", scan.settings.get(key)) for key in keys),
        ]


def _finding(scan: ScanGuess) -> str:
    if scan.fault:
        return f"{scan.name}: files that cannot be read yet."
    found = f"{scan.name}: {scan.kind} of {len(scan.runs):,} subjects"
    is_settled = not all(one.unsettled_rows for one in scan.scans)
    if is_settled:
        found += f"; those read have {span(scan.sizes(1))} regions"
        if scan.kind != MATRICES:
            found += f" and {span(scan.sizes(0))} volumes"
    return f"{found}."

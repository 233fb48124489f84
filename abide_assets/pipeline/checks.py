"""The asset checks: what each looks for, in which table, and how gravely it fails."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from dagster import (
    AssetCheckResult,
    AssetCheckSeverity,
    AssetCheckSpec,
    AssetKey,
    MetadataValue,
    TableRecord,
)

from abide_assets.catalog.learner import NUMBER, TWO_GROUPS
from abide_assets.errors import InputError
from abide_assets.results import findings
from abide_assets.results.contents import TABLES
from abide_assets.study.study import Study

if TYPE_CHECKING:
    import pandas as pd

    from abide_assets.results.analysis import Analysis

_FAULTS_LISTED = 100
_FAULTS_PRINTED = 3
_WARN = AssetCheckSeverity.WARN


@dataclass(frozen=True)
class Check:
    table: str
    # Returns the faults, in words. The check is named after this function.
    find: Callable[["pd.DataFrame", "Analysis"], list[str]]
    description: str
    severity: AssetCheckSeverity = AssetCheckSeverity.ERROR
    blocking: bool = False
    targets: tuple[str, ...] = (TWO_GROUPS, NUMBER)

    @property
    def name(self) -> str:
        return self.find.__name__


CHECKS = (
    Check(
        "phenotypes", findings.schema_holds, "Columns have their types and ranges.", blocking=True
    ),
    Check("quality", findings.no_duplicate_scans, "No two subjects share a scan.", _WARN),
    Check("quality", findings.no_constant_regions, "Every region has a signal.", _WARN),
    Check(
        "splits",
        findings.no_train_test_overlap,
        "No subject, scan or group is on both sides of a split.",
        blocking=True,
    ),
    Check(
        "splits",
        findings.splits_as_planned,
        "No split is skipped, and no held-out subject's relative is dropped from training.",
        _WARN,
    ),
    Check(
        "predictions",
        findings.every_subject_predicted_once,
        "Each model scores each of its subjects once per scheme and repeat.",
    ),
    # Such a model is useless, but its results are true, and the other models' stand.
    Check(
        "predictions",
        findings.both_classes_predicted,
        "No model predicts one class for everyone.",
        _WARN,
        targets=(TWO_GROUPS,),
    ),
    Check(
        "predictions",
        findings.predictions_vary,
        "No model predicts one value for everyone.",
        _WARN,
        targets=(NUMBER,),
    ),
)


def _checks_of(study: Study, table: str) -> list[Check]:
    return [check for check in CHECKS if check.table == table and study.predicts in check.targets]


def check_specs(study: Study, table: str) -> list[AssetCheckSpec]:
    key = AssetKey([study.name, table])
    return [
        AssetCheckSpec(
            check.name, asset=key, description=check.description, blocking=check.blocking
        )
        for check in _checks_of(study, table)
    ]


def run_checks(name: str, table: "pd.DataFrame", analysis: "Analysis") -> list[AssetCheckResult]:
    return [_run(check, table, analysis) for check in _checks_of(analysis.study, name)]


def require_blocking_checks(analysis: "Analysis") -> None:
    for check in (check for check in CHECKS if check.blocking):
        name = check.table
        table = analysis.phenotypes() if name == "phenotypes" else analysis.table(name)
        if lines := fault_lines(_run(check, table, analysis).metadata):
            raise InputError("\n".join([f"{name} fails its check {check.name}:", *lines]))


def fault_lines(metadata: Mapping[str, Any]) -> list[str]:
    """The first few faults in a check's metadata, for a log or a terminal."""
    records = metadata["found"].records if "found" in metadata else []
    lines = [record.data["fault"] for record in records[:_FAULTS_PRINTED]]
    if (more := metadata["faults"].value - len(lines)) > 0:
        lines[-1] += f" ({more} more like it)"
    return lines


def _run(check: Check, table: "pd.DataFrame", analysis: "Analysis") -> AssetCheckResult:
    faults = check.find(table, analysis)
    for name, cohort in analysis.further.items():
        if check.table in TABLES and cohort.has_rows_in(TABLES[check.table]):
            faults += [f"In {name}: {one}" for one in check.find(cohort.table(check.table), cohort)]
    # Records, since Dagster reads a description as Markdown, and faults quote users' names.
    found = [TableRecord({"fault": f"{fault}."}) for fault in faults[:_FAULTS_LISTED]]
    return AssetCheckResult(
        check_name=check.name,
        passed=not faults,
        severity=check.severity,
        metadata={"faults": len(faults)} | ({"found": MetadataValue.table(found)} if found else {}),
    )

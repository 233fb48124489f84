"""Logs a study's results to its MLflow experiment, and marks earlier runs as superseded."""

import json
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING

from abide_assets.preparation.inputs import StudyInputs
from abide_assets.results.analysis import Analysis
from abide_assets.results.leaderboard import Leaderboard
from abide_assets.tracking.addresses import DAGSTER
from abide_assets.tracking.markdown import link_row
from abide_assets.tracking.mlflow_pages import HISTORY, Pages, history_view, ranking_view
from abide_assets.tracking.mlflow_store import (
    NOTE,
    cause,
    connect,
    experiment_id,
    mlflow_failures,
    ui_address,
)
from abide_assets.tracking.run_history import RunHistory, is_superseded
from abide_assets.tracking.run_parameters import describe_change
from abide_assets.tracking.tracked_report import log_report
from abide_assets.tracking.tracked_runs import TrackedRun, tracked_runs

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import DatasetInput, Run

_KEY = "fingerprint"
_OWN_LINE = re.compile(
    r"(Simulated data\. )?(\*\*Verdict: [^.]+\. )?(\[[\w ]+\]\(#/experiments/\S+\)( \| )?)+"
)


class Tracker:
    """MLflow decides no result, so its failure is reported in `problem` and stops nothing."""

    def __init__(self, analysis: Analysis) -> None:
        self.analysis, self.home = analysis, analysis.inputs.home
        self.problem: str | None = None
        # Once the study is logged: by parcellation, model and split.
        self.split_links: dict[tuple[str, str, str], str] = {}
        self._site = f"{ui_address(self.home)}/"

    def report_link(self) -> str | None:
        with self._guard():
            if (page := self._report_page()) and not self.analysis.fit_records.unfinished:
                return self._site + page
        return None

    def log_study(self, dagster_run: str | None) -> dict[str, str]:
        """Returns links to the report, each scheme's ranking and each run."""
        wanted = list(tracked_runs(self.analysis))
        self.problem = None
        with self._guard():
            pages, report = Pages(self._history.experiment), self._report_page()
            schemes = list(dict.fromkeys(run.parameters["scheme"] for run in wanted))
            links = {"report": report} if report else {}
            links |= {f"{name} ranking": pages.view(name) for name in schemes}
            links["every run"] = pages.view(HISTORY)
            self._describe_experiment(links, schemes)

            earlier, current = self._finished_runs(), []
            for run in wanted:
                same = (found for found in earlier if found.data.tags[_KEY] == run.key)
                logged = next(same, None) or self._log(run, earlier, dagster_run)
                self._annotate(logged, run, report)
                current.append(logged)
                links[run.name] = pages.run(logged.info.run_id)
                for split in run.splits:
                    self.split_links.setdefault(split, self._site + links[run.name])
            self._history.make_current(earlier, current)
            return {name: self._site + page for name, page in links.items()}
        return {}

    @contextmanager
    def _guard(self) -> Iterator[None]:
        try:
            # The results must hold still while they are logged. Their lock always comes first.
            with self.analysis.results.lock(), self.home.lock("mlflow"):
                yield
        except mlflow_failures() as error:
            self.problem = (
                "MLflow could not be updated. The results are kept, and the next run logs them. "
                f"({cause(error)})"
            )

    @cached_property
    def _client(self) -> "MlflowClient":
        return connect(self.home)

    @cached_property
    def _history(self) -> RunHistory:
        experiment = experiment_id(self._client, self.home, self.analysis.study.name)
        return RunHistory(self._client, experiment, self.analysis.inputs.store_id)

    def _report_page(self) -> str | None:
        run_id = log_report(self._client, self._history, self.analysis)
        return run_id and Pages(self._history.experiment).report(run_id)

    def _describe_experiment(self, links: dict[str, str], schemes: list[str]) -> None:
        """The description's first line is ours, and the rest is the user's."""
        experiment = self._history.experiment
        found = self._client.get_experiment(experiment).tags
        leaderboard = Leaderboard(self.analysis)
        data = "Simulated data. " if self.analysis.study.simulated else ""
        if leaderboard.settled:
            best = leaderboard.best
            data += f"**Verdict: {best['verdict']}** ({best['parcellation']}/{best['model']}). "
        notes = [line for line in found.get(NOTE, "").splitlines() if not _OWN_LINE.fullmatch(line)]
        target = self.analysis.study.target
        tags = {NOTE: "\n".join([data + link_row(links), *notes])} | history_view(target)
        for scheme in schemes:
            tags |= ranking_view(scheme, target)
        for name, value in tags.items() - found.items():
            self._client.set_experiment_tag(experiment, name, value)

    def _finished_runs(self) -> list["Run"]:
        """A run that was cut off while it was being logged is no record of anything."""
        runs = self._history.runs_tagged(_KEY)
        for run in (run for run in runs if run.info.status != "FINISHED"):
            self._client.delete_run(run.info.run_id)
        return [run for run in runs if run.info.status == "FINISHED"]

    def _log(self, run: TrackedRun, earlier: list["Run"], dagster_run: str | None) -> "Run":
        from mlflow.entities import Metric, Param

        same = ("model", "parcellation", "scheme", "test_cohort")
        same_model = {name: run.parameters[name] for name in same if name in run.parameters}
        before = [one for one in earlier if same_model.items() <= one.data.params.items()]
        name = run.name
        if before:
            last = min(before, key=is_superseded)
            change = describe_change(last.data.params, run.parameters)
            name = f"{name} #{len(before) + 1} {change}".rstrip()
        tags = {_KEY: run.key} | ({"dagster_run_id": dagster_run} if dagster_run else {})
        created = self._history.create(name, tags)
        run_id, now = created.info.run_id, int(time.time() * 1000)
        self._client.log_batch(
            run_id,
            metrics=[Metric(name, value, now, step) for name, step, value in run.metrics],
            params=[Param(*parameter) for parameter in run.parameters.items()],
            synchronous=True,
        )
        self._client.log_inputs(run_id, self._datasets(run))
        self._client.set_terminated(run_id)
        return created

    def _annotate(self, logged: "Run", run: TrackedRun, report: str | None) -> None:
        """What can change while a model's result does not: its verdict, rank and report."""
        links = {"Report and figures": report} if report else {}
        links["All models"] = Pages(self._history.experiment).view(run.parameters["scheme"])
        if dagster_run := logged.data.tags.get("dagster_run_id"):
            links["Dagster run"] = f"{DAGSTER.address()}/runs/{dagster_run}"
        self._history.set_tags(logged, run.tags)
        self._history.set_note(logged, "\n\n".join([run.verdict, link_row(links), run.description]))

    def _datasets(self, run: TrackedRun) -> list["DatasetInput"]:
        inputs, tested = self.analysis.inputs, run.parameters.get("test_cohort")
        found = [self._dataset(inputs, "cohort", "training" if tested else "cross-validation")]
        for name, one in inputs.further.items():
            if one.trains or name == tested:
                found.append(
                    self._dataset(one, f"cohort {name}", "training" if one.trains else "test")
                )
        return found

    @staticmethod
    def _dataset(inputs: StudyInputs, name: str, use: str) -> "DatasetInput":
        """Sizes and a fingerprint. It names nobody."""
        from mlflow.entities import Dataset, DatasetInput, InputTag

        study = inputs.study
        labels, sites = study.target.values(inputs.subjects), inputs.subjects["site"]
        sizes = {"num_rows": len(labels), **study.target.counts(labels), "sites": sites.nunique()}
        dataset = Dataset(
            f"{study.name} {name}",
            inputs.key[:8],
            source_type="local",
            source=json.dumps({"uri": study.cohort.title}),
            profile=json.dumps(sizes),
        )
        return DatasetInput(dataset, [InputTag("mlflow.data.context", use)])

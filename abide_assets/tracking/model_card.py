"""What an exported model says of itself: what it is, how it did, and what it is not for."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from abide_assets.catalog.learner import NUMBER, TWO_GROUPS
from abide_assets.errors import AbideError, StudyError
from abide_assets.evaluation.confounds import confound_notes
from abide_assets.evaluation.verdicts import subjects_in
from abide_assets.fitting.plan import Plan
from abide_assets.preparation.inputs import StudyInputs
from abide_assets.preparation.partitions import FINAL, OUTSIDE
from abide_assets.reporting.report.blocks import estimate
from abide_assets.results.analysis import Analysis
from abide_assets.results.leaderboard import best_of, every_ranking
from abide_assets.results.schemes import SCHEME_TITLES
from abide_assets.scoring.final_model import FinalModel
from abide_assets.scoring.scores import caveat
from abide_assets.store.entry import SUFFIX, intact_entry
from abide_assets.store.home import Home
from abide_assets.study.models import StudyModel
from abide_assets.study.recipe import flat, in_effect
from abide_assets.study.source import source_of
from abide_assets.study.study import Study
from abide_assets.tracking.markdown import plain, verdict_line
from abide_assets.wording import joined

_CARD = """# {title}

{verdict}

**{caveat}**

{description} It was fitted on {subjects:,} subjects of the study `{study}`{groups}.{twice} {case}

## Performance

{performance}

## Use

In this folder, `pip install -r requirements.txt` installs what it needs. Then:

    abide predict FOLDER --out scores.csv{options} FILE...

## Input

For `mlflow.pyfunc.load_model`, a table with a row per scan. `file` is the scan's path where the
model runs, and rows with one `subject` are scored together. {needs}

{parcellations}

`{inputs}` lists the regions' labels and the measures' columns, in the model's order. A file with
no labels must have its regions in that order.

## Output

{output}

## Settings

{settings}

## Limits

- The scans must be preprocessed as the training scans were. One that is plainly unlike them is
  refused.
{limits}
- It names no training subject. A diagram kernel or a user's own estimator may hold their features.
"""


class _Words(NamedTuple):
    output: str
    limits: str
    # Each column of the table of performance, and its heading.
    measures: dict[str, str]


_WORDS = {
    TWO_GROUPS: _Words(
        """\
`score` is above zero, and `predicted` is 1, for a predicted case. `probability` is not a risk:
it takes no account of how rare cases are in a population.{probability}""",
        """\
- At another scanner or in another population the threshold can be far off, and accuracy lower.
- Age, sex, motion and site can differ between the groups, and a model can learn them.""",
        {
            "auc_adjusted": "Adjusted AUC",
            "accuracy": "Accuracy",
            "sensitivity": "Sensitivity",
            "specificity": "Specificity",
        },
    ),
    NUMBER: _Words(
        "`predicted` and `score` are both the predicted value, in the target's own units.",
        """\
- Predictions lean towards the training mean: low values come out too high, and high ones too low.
- At another scanner or in another population they can all be far off.
- Site, motion and other confounds can go with the target, and a model can learn them.""",
        {"r_adjusted": "Adjusted r", "r": "r", "r2": "R²", "mae": "Mean absolute error"},
    ),
}
NO_VERDICT = "The model's card has no verdict and no performance. "
INPUTS = "inputs.json"
NO_FIGURES = "No cross-validated figures for this very fit were at hand when it was exported."


@dataclass(frozen=True)
class Evidence:
    """What the study found of a final model's recipe."""

    analysis: Analysis
    # The model's rows of the study's ranking.
    rows: pd.DataFrame
    # Whom it was trained on, in a few words.
    trained_on: str
    # How many of those are probably another of them, under a second name.
    repeated: int
    # Each validation that the study plans, but has no up-to-date result of.
    unfinished: list[str]


def find_evidence(study: Study, home: Home, model: StudyModel, final: FinalModel) -> Evidence:
    """Raises unless the study's data are at hand and gave this very model."""
    if (home.results(study.name) / "metrics.parquet").is_file():
        analysis = Analysis(StudyInputs(study, home))
        plan = Plan(analysis.inputs, model)
        if (fit := plan.partition(FINAL)).key != final.key:
            raise StudyError("The study's data, settings or libraries have changed since this fit.")
        if analysis.fit_records.finished:
            metrics = every_ranking(analysis)
            own = (metrics[["parcellation", "model"]] == list(model.key)).all(axis=1)
            if len(rows := metrics[own & metrics["complete"]]):
                return Evidence(
                    analysis,
                    rows,
                    study.target.describe(plan.labels[fit.split.train]),
                    analysis.inputs.pool.repeated(fit.split.train),
                    list(_unfinished(analysis, model)),
                )
    raise StudyError("The model's validation is not finished.")


def _unfinished(analysis: Analysis, model: StudyModel) -> Iterator[str]:
    for one in (*analysis.outside.values(), analysis):
        for row in one.fit_records.coverage.to_dict("records"):
            if (row["parcellation"], row["model"]) == model.key and not row["complete"]:
                yield _validation(row["scheme"], one.cohort)


def _validation(scheme: str, cohort: str | None) -> str:
    return SCHEME_TITLES[scheme] + (f" `{cohort}`" if scheme == OUTSIDE else "")


def _lacking(evidence: Evidence) -> str | None:
    if not evidence.unfinished:
        return None
    return f"Left out, for lack of an up-to-date result: {joined(evidence.unfinished)}."


def card_and_evidence(
    study: Study, home: Home, model: StudyModel, final: FinalModel
) -> tuple[str, Evidence | None, str | None]:
    """The last is a warning, if the card lacks some or all of its figures."""
    try:
        evidence = find_evidence(study, home, model, final)
    except AbideError as error:
        warning = f"{NO_VERDICT}{error}"
        return model_card(model, final, None), None, warning
    lacking = _lacking(evidence)
    partly = lacking and f"The model's card is incomplete. {lacking}"
    return model_card(model, final, evidence), evidence, partly


def model_inputs(final: FinalModel) -> str:
    """The text of the file `INPUTS`."""
    names = {"regions": final.about["regions"], "measures": dict(final.about.get("measures", ()))}
    return json.dumps(names, indent=1, ensure_ascii=False)


def model_card(model: StudyModel, final: FinalModel, evidence: Evidence | None) -> str:
    about, subjects = final.about, final.about["training_subjects"]
    needs = [f"It needs {plain(name)}." for name in (*final.covariates, *final.further_covariates)]
    if final.recipe.harmonize:
        needs.append("A scan is harmonized only if `site` names a training site.")
    regions = [f"- `{name}`: {len(labels)} regions" for name, labels in about["regions"].items()]
    lacking = "is scored from scans alone" if final.learner.adds_measures else "is refused"
    regions += [
        f"- `{name}`: {len(columns):,} measures, from the tables that `--measure-files` or the "
        f"column `measures_{name}` names. A subject without them {lacking}."
        for name, columns in about.get("measures", ())
    ]
    options = " --table TABLE" if final.covariates or final.further_covariates else ""
    options += "".join(f" --measure-files '{name}=TABLES'" for name in final.recipe.measures)
    if own_code := model.parameters.own_code:
        options += " --trust-code"
        needs.append(f"It runs its sender's code, {plain(own_code)}.")
    verdict, groups, twice = verdict_line("none", NO_FIGURES), "", ""
    if evidence:
        own = evidence.rows[evidence.rows["scheme"] != OUTSIDE]
        best = best_of(own if len(own) else evidence.rows)
        verdict = verdict_line(best["verdict"], best["reason"])
        groups = f": {plain(evidence.trained_on)}"
        if evidence.repeated:
            people = subjects - evidence.repeated
            twice = f" They are probably {people:,} people, as some have more than one name."
    words = _WORDS[final.recipe.predicts]
    # A fit that today's study does not match may be from a release that did otherwise.
    probability = " It holds for equally many cases and controls." if evidence else ""
    return _CARD.format(
        title=f"{model.name} on {model.parcellation}",
        verdict=verdict,
        caveat=caveat(final, adapted=False),
        description=about["description"],
        subjects=subjects,
        study=about["study"],
        groups=groups,
        twice=twice,
        inputs=INPUTS,
        output=words.output.format(probability=probability),
        limits=words.limits,
        case=_what_it_predicts(final),
        options=options,
        needs=" ".join(needs),
        parcellations="\n".join(regions) or "No scan is read.",
        performance=_performance(evidence, words.measures) if evidence else "Not known.",
        settings=_settings(final),
    )


def _what_it_predicts(final: FinalModel) -> str:
    if final.target:
        return plain(f'It predicts the column "{final.target}".')
    settings = final.about.get("settings", {})
    source = source_of(settings)
    return plain(source.what_a_case_is(settings)) if source else ""


def _performance(evidence: Evidence, headings: dict[str, str]) -> str:
    lines = [
        "Of the same recipe on held-out subjects, with 95% intervals.\n",
        f"| Validation | Verdict | Subjects | {' | '.join(headings.values())} |",
        "|---" * (3 + len(headings)) + "|",
    ]
    for row in evidence.rows.to_dict("records"):
        measures = " | ".join(estimate(name, ".3f", 1)(row) for name in headings)
        where = _validation(row["scheme"], row.get("cohort"))
        lines.append(f"| {where} | {row['verdict']} | {subjects_in(row)} | {measures} |")
    if lacking := _lacking(evidence):
        lines += ["", lacking]
    tested = evidence.rows[evidence.rows["scheme"] == OUTSIDE].to_dict("records")
    notes = confound_notes(evidence.analysis.table("confounds"))
    notes += [f"On the test cohort {row['cohort']}: {row['reason']}" for row in tested]
    return "\n".join([*lines, "", plain(" ".join(notes))]).rstrip()


def _settings(final: FinalModel) -> str:
    """The learner's own, defaults included, and then the cohort's. None that is left open."""
    record = intact_entry(final.file.with_name(f"{FINAL}.record{SUFFIX}"), final.key)
    learner = dict(record.notes["settings"] if record else final.recipe.settings)
    learner = {key: value for key, value in learner.items() if str(value) != "None"}
    recipe = {key: getattr(final.recipe, key) for key in ("harmonize", "regress_confounds")}
    recipe["pretraining"] = final.recipe.pretraining or {}
    cohort = in_effect(final.about.get("settings", {}))
    parts = {
        "Model": flat(learner | recipe),
        "Cohort and scans": {
            key: value for key, value in cohort.items() if value not in (None, [])
        },
    }
    return "\n".join(
        f"- {part}: " + plain(", ".join(f"{key} = {value}" for key, value in settings.items()))
        for part, settings in parts.items()
    )

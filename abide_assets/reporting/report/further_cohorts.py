"""What the opening and the methods say of test cohorts, and of cohorts that only train."""

from collections.abc import Iterator

import pandas as pd

from abide_assets.reporting.report.answer import confound_sentences, verdict_sentences
from abide_assets.reporting.report.blocks import Blocks, Text, only_if
from abide_assets.reporting.shown import Shown
from abide_assets.results.analysis import Analysis
from abide_assets.wording import joined


def verdicts(shown: Shown) -> Blocks:
    for name, tested in shown.tested.items():
        notes = shown.analysis.further[name].inputs.notes
        if not tested.settled:
            yield Text(" ".join(notes), f"No result: no model scored the test cohort {name}.")
            continue
        best, facts = tested.best, tested.facts
        what = only_if(not facts.of_groups, f"predicting {facts.target} ")
        lead = f"{best['verdict'].capitalize()}: {best['title']}, {what}on the test cohort {name}."
        sentences = [*verdict_sentences(tested), *_called(tested), *_how_picked(tested)]
        if pd.notna(best[f"{facts.measure}_low"]):
            sentences.append("Brackets hold 95% intervals.")
        yield Text(" ".join(sentences), lead)
        yield Text(" ".join([*notes, *confound_sentences(tested)]))


def validation(analysis: Analysis) -> Iterator[str]:
    """Sentences for the methods."""
    tested = analysis.study.test_cohorts
    if trainers := [name for name in analysis.further if name not in tested]:
        yield f"The subjects of {joined(trainers)} joined the training sets, and were never scored."
    if tested:
        yield (
            f"To score {joined(tested)}, each model was fitted once on all training subjects, less "
            "anyone who might also be in the cohort that it scored, going by their data. A test "
            "cohort was measured and adjusted by itself, and nothing was fitted or chosen on it."
        )


def _called(tested: Shown) -> Iterator[str]:
    """A model can rank a new cohort well, and still call nearly everyone a case."""
    if not tested.has_both_groups:
        return
    rows = tested.leading(tested.table("predictions"), 1)
    called, cases = rows["predicted"].mean(), rows["label"].mean()
    yield f"It calls {called:.0%} of them cases, and {cases:.0%} are."


def _how_picked(tested: Shown) -> Iterator[str]:
    metrics = tested.metrics
    if (rivals := metrics["imaging"].sum()) > 1:
        if tested.main.settled:
            yield f"Of the {rivals} imaging models tested, the main cohort ranked it first."
        else:
            yield f"Of {rivals} imaging models, it is the first by name."

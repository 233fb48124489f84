"""The opening: the verdict, and what a reader must know to judge it."""

import pandas as pd

from abide_assets.catalog.model import MODEL_KEYS
from abide_assets.evaluation.confounds import confound_notes
from abide_assets.evaluation.held_out import ADAPTED, OUTSIDE
from abide_assets.evaluation.significance import ALPHA
from abide_assets.evaluation.topology_verdict import topology_answer
from abide_assets.evaluation.verdicts import ABOVE_CHANCE, CONFOUNDED, largest_effect
from abide_assets.preparation.known_columns import baseline_words
from abide_assets.reporting.facts import Facts
from abide_assets.reporting.report.blocks import (
    Blocks,
    Text,
    estimate,
    listing,
    number,
    only_if,
    significant,
    with_validation,
)
from abide_assets.reporting.shown import Shown
from abide_assets.wording import counted, joined

_UNDER = {
    "kfold": "under cross-validation",
    "site": "on sites left out of training",
    "within": "within each site",
}
_NAMED = 3


def unfinished(shown: Shown) -> Blocks:
    parts = [with_validation(shown.named(shown.analysis.fit_records.coverage))]
    for name, one in shown.tested.items():
        planned = one.named(one.analysis.fit_records.coverage)
        parts.append(planned.assign(validation=f"Test cohort {name}"))
    coverage = pd.concat(parts)
    columns = {"Finished": number("splits"), "Planned": number("splits_planned")}
    yield from listing(
        "Splits fitted so far.", coverage, {"Model": "title", "Validation": "validation", **columns}
    )


def answer(shown: Shown) -> Blocks:
    if not shown.settled:
        return
    metrics, facts, study = shown.metrics, shown.facts, shown.study
    rivals = metrics[(metrics["scheme"] == shown.scheme) & metrics["imaging"]]
    yield _headline(shown, len(rivals))
    trainers = (one for one in shown.analysis.inputs.further.values() if one.trains)
    if added := [note for one in trainers for note in one.notes]:
        yield Text(" ".join(added))
    if notes := confound_sentences(shown):
        yield Text(" ".join(notes), "Confounds.")
    if len(comparisons := shown.table("comparisons")):
        yield Text(_what_holds(comparisons, facts), "Which differences hold up.")
    if len(verdicts := shown.table("topology_verdict")):
        yield Text(topology_answer(verdicts), "Does topology add anything to correlation?")
    if len(rivals) > 1:
        uneven = rivals["n"].nunique() > 1
        yield Text(
            f"It was picked from {len(rivals)} models by its {facts.adjusted()}, so it is likely "
            "to do somewhat worse on new data. Its verdict allows for that, but its interval does "
            "not."
            + only_if(shown.tested, " A test cohort has no part in the pick.")
            + only_if(uneven, " The models were not all scored on the same subjects."),
            "Picking the top model flatters it.",
        )
    shaped = any(one.study.cohort.shaped_the_ensemble for one in (shown, *shown.tested.values()))
    if shaped and any(model.learner.designed_on_abide for model in study.classifiers):
        yield Text(
            "Its design was chosen on those subjects, so only another cohort gives an independent "
            "figure.",
            "The ensemble’s figures on ABIDE I are development estimates.",
        )


def verdict_sentences(shown: Shown) -> list[str]:
    """Why the best model has its verdict, and its plain figures."""
    best, facts = shown.best, shown.facts
    sentences = [best["reason"]]
    if best["verdict"] == ABOVE_CHANCE:
        sentences.append(_plain_figures(best, facts))
    if best["verdict"] != CONFOUNDED and best["p_value_plain"] < ALPHA:
        effects = shown.analysis.table("confound_effects")
        own = (effects[MODEL_KEYS] == best[MODEL_KEYS].tolist()).all(axis=1)
        sentences.append(largest_effect(effects[own]))
    metrics = shown.metrics[shown.metrics["scheme"] == best["scheme"]]
    apart = list(metrics["title"][~metrics["imaging"] & ~metrics["is_baseline"]])
    if apart and best["imaging"] and "allowing for" in best["reason"]:
        sentences.append(
            f"The models allowed for include {joined(apart)}, set apart from the ranking for also "
            f"reading {facts.also_read}."
        )
    return [*filter(None, sentences), f"It was tested on {counted(best['n'], 'subject')}."]


def confound_sentences(shown: Shown) -> list[str]:
    return confound_notes(shown.table("confounds")) + _against_baseline(shown)


def _headline(shown: Shown, rivals: int) -> Text:
    best, metrics, facts = shown.best, shown.metrics, shown.facts
    rank = f"the best of {rivals} imaging models" if rivals > 1 else "the model"
    what = only_if(not facts.of_groups, f"predicting {facts.target} ")
    where = _UNDER[shown.scheme] + only_if(shown.further, " in the main cohort")
    lead = f"{best['verdict'].capitalize()}: {rank}, {best['title']}, {what}{where}."
    sentences = verdict_sentences(shown)
    for _, row in metrics[metrics["title"] == best["title"]].iterrows():
        if row["scheme"] not in (shown.scheme, ADAPTED):
            size = only_if(row["n"] != best["n"], f", on {counted(row['n'], 'subject')}")
            figure = f", at {estimate(facts.measure, '.3f', 1)(row)}"
            sentences.append(
                f"{_UNDER[row['scheme']].capitalize()} the verdict is “{row['verdict']}”"
                f"{only_if(pd.notna(row[facts.measure]), figure)}{size}."
            )
    return Text(" ".join([*sentences, "Brackets hold 95% intervals."]), lead)


def _plain_figures(best: pd.Series, facts: Facts) -> str:
    if facts.of_groups:
        other = "balanced accuracy", f"{best['balanced_accuracy']:.1%}"
    else:
        other = "mean absolute error", f"{significant(best['mae'])}, in the units of {facts.target}"
    if not facts.adjusted_for:
        return "Its {} is {}.".format(*other)
    plain = number(facts.plain, ".3f")(best)
    return f"Without adjustment, its {facts.word} is {plain} and its {' '.join(other)}."


def _against_baseline(shown: Shown) -> list[str]:
    metrics, facts = shown.metrics, shown.facts
    baselines = metrics[metrics["is_baseline"] & (metrics["scheme"] == shown.scheme)]
    if baselines.empty or pd.isna((baseline := baselines.iloc[0])[facts.plain]):
        return []
    model = f"A model of {baseline_words(shown.main.analysis.inputs)}, with no imaging,"
    if shown.scheme == OUTSIDE:
        model += " fitted on the training subjects and not on these,"
    if not baseline[facts.plain] > facts.chance:
        return [f"{model} does no better than chance."]
    return [f"{model} has a plain {facts.word} of {estimate(facts.plain, '.3f', 1)(baseline)}."]


def _what_holds(comparisons: pd.DataFrame, facts: Facts) -> str:
    sentences, gap = [], f"{facts.measure}_difference"
    for scheme, under in _UNDER.items():
        rows = comparisons[comparisons["scheme"] == scheme]
        if rows.empty:
            continue
        held = rows[rows["p_adjusted"] < ALPHA].sort_values(gap, key=abs, ascending=False)
        ahead = held[gap] > 0
        winners = held["title"].where(ahead, held["baseline_title"])
        losers = held["baseline_title"].where(ahead, held["title"])
        wins = [
            f"{joined(list(names), _NAMED)} over {loser}"
            for loser, names in winners.groupby(losers, sort=False)
        ]
        if len(wins) > _NAMED:
            wins[_NAMED:] = ["others below"]
        share = f"{len(held)} of {counted(len(rows), 'planned comparison')} held"
        sentences.append(f"{under.capitalize()}, {share}{only_if(wins, ': ')}{'; '.join(wins)}.")
    test = f"The test is of {facts.adjusted()}, at Holm’s p < {ALPHA:g}"
    return " ".join([*sentences, f"{test}; no other pair was tested."])

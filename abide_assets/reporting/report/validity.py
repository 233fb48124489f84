"""The sections on where the models err, and on whether their results are what they seem."""

import pandas as pd

from abide_assets.evaluation.verdicts import ABOVE_CHANCE
from abide_assets.reporting.facts import heading
from abide_assets.reporting.figures import result_data
from abide_assets.reporting.figures.result_data import MOST_SITES
from abide_assets.reporting.report.blocks import (
    Blocks,
    Picture,
    Text,
    estimate,
    listing,
    number,
    only_if,
    p_value,
    with_validation,
)
from abide_assets.reporting.shown import CURVES, SERIES_IN_A_ROW, Shown
from abide_assets.results.schemes import SCHEME_NAMES
from abide_assets.wording import joined

_LEVELS = {"site": "Sites", "subject": "Subjects", "case": "Cases", "control": "Controls"}


def predicted(shown: Shown) -> Blocks:
    facts = shown.facts
    removed = (
        f" On the right, what goes with {joined(list(facts.adjusted_for))} is taken out of both. "
        "The verdict rests on that."
    )
    yield Picture(
        "predicted",
        f"What {shown.best['title']} predicted for each held-out subject."
        + only_if(facts.repeated, " The points are of the first repeat, and r is of all.")
        + only_if(facts.adjusted_for and pd.notna(shown.best[facts.measure]), removed)
        + only_if(facts.several_sites, " To tell the sites’ means apart is no finding."),
    )


def errors(shown: Shown) -> Blocks:
    best, facts = shown.best, shown.facts
    if not facts.of_groups:
        return
    averaged = only_if(facts.repeated, ", averaged over repeats")
    if shown.metrics["title"].nunique() > SERIES_IN_A_ROW:
        yield Text(
            "From here on, a figure or table that has no room for every model shows the best "
            "ranked. The tables beside this report have them all."
        )
    pooled = " The scores of all splits are pooled, which can lower the AUC."
    yield Picture(
        "roc",
        f"ROC curves of the held-out scores{averaged}. A band is the 95% interval at each point, "
        f"from resampling subjects. The legend has the {facts.unadjusted()}"
        + only_if(shown.leading(shown.metrics, CURVES)["scheme"].nunique() > 1, ", panel by panel")
        + f".{only_if(best['splits'] > 1, pooled)}",
    )
    yield Picture(
        "confusion",
        f"Confusion matrices, {SCHEME_NAMES[shown.scheme].lower()}: the share of each row, and "
        f"its subjects{averaged}.",
    )
    if best["verdict"] == ABOVE_CHANCE and pd.notna(best["ppv"] + best["npv"]):
        yield Text(
            f"At a prevalence of {best['prevalence']:.2%}, {best['ppv']:.1%} of those whom "
            f"{best['title']} calls cases would be cases, and {best['npv']:.1%} of those it calls "
            "controls would be controls. These rest on the plain figures.",
            "Predictive values.",
        )
    if not shown.has_both_groups:
        return
    yield Picture(
        "calibration",
        "How often a stated probability comes true, by tenths; a marker’s area follows its "
        "number of predictions. Cases and controls weigh the same, as the probabilities assume.",
    )
    yield from listing(
        "Wilcoxon’s test of predictions against labels. It detects only whether one kind of error "
        "outnumbers the other, as it must with unequal groups, and does not measure accuracy.",
        with_validation(shown.leading(shown.table("error_balance"), CURVES)),
        {
            "Validation": "validation",
            "Model": "title",
            "False positives": number("false_positives"),
            "False negatives": number("false_negatives"),
            "z": number("z", ".2f"),
            "p": p_value("p_value"),
        },
        folded=True,
    )


def confounds(shown: Shown) -> Blocks:
    facts = shown.facts
    if sites := result_data.sites(shown):
        many = shown.analysis.inputs.subjects["site"].nunique() > MOST_SITES
        below = " A hollow marker is a site significantly below the rest, after Holm’s correction."
        yield Picture(
            "sites",
            f"{heading(facts.unadjusted())} at "
            f"{f'the {MOST_SITES} largest sites' if many else 'each site'}, with 95% intervals. "
            f"The dashed line is chance.{only_if(sites[0]['below_rest'].any(), below)}",
        )
    yield from _motion(shown)
    if subgroups := result_data.subgroups(shown):
        place = only_if(facts.several_sites, " from one site")
        matched = f" The matched subjects are pairs of a case and a control{place} who moved alike."
        yield Picture(
            "subgroups",
            "Parts of the same held-out predictions, with 95% intervals; nothing is refitted or "
            "adjusted." + only_if((subgroups[0]["grouping"] == "motion_matched").any(), matched),
        )
    yield from listing(
        "What imaging adds when its log-odds are added to those of the confound baseline. These "
        "are plain figures, and neither side counts as worse than chance.",
        with_validation(shown.leading(shown.measured("added_value", "auc_gain"), CURVES)),
        {
            "Validation": "validation",
            "Model": "title",
            "Confounds’ AUC": number("confounds_auc", ".3f"),
            "Combined AUC": number("combined_auc", ".3f"),
            "Gain in AUC": estimate("auc_gain", "+.3f", 1),
            "Gain in balanced accuracy (points)": estimate("balanced_accuracy_gain", "+.1f"),
        },
    )
    if costs := result_data.adaptation(shown):
        yield Picture(
            "adaptation",
            "Adapting to a new site assumes that about half of its subjects are cases. This is "
            "the change in accuracy when subsamples of each site have another share."
            + only_if(costs[0]["difference_low"].notna().any(), " Bands are 95% intervals."),
        )


def _motion(shown: Shown) -> Blocks:
    title, sites = shown.best["title"], shown.facts.several_sites
    yield Picture(
        "motion",
        f"Accuracy of {title} against head motion. Bars are 95% intervals"
        f"{only_if(sites, ', and a site’s area follows its size')}. A model that reads motion as "
        "the diagnosis would improve with motion among cases and worsen among controls.",
    )
    effects = with_validation(shown.leading(shown.table("motion_effects"), 1))
    if len(effects := effects.dropna(subset="correlation") if len(effects) else effects):
        yield from listing(
            f"Spearman’s correlation of the accuracy of {title} with head motion"
            f"{only_if(sites, '; among subjects it is adjusted for site')}. The p-values are not "
            "corrected.",
            effects.assign(level=effects["level"].map(_LEVELS)),
            {
                "Validation": "validation",
                "Among": "level",
                "n": number("n"),
                "Correlation": estimate("correlation", ".2f", 1),
                "p": p_value("p_value"),
            },
        )


def training(shown: Shown) -> Blocks:
    facts = shown.facts
    folds = "The first repeat’s folds" if facts.repeated else "The folds"
    if len(shuffles := result_data.shuffles(shown)):
        by_site = facts.several_sites and (shuffles["shuffle"] == "within_site").any()
        kept = "share of cases" if facts.of_groups else "mean"
        yield Picture(
            "label_permutation",
            f"{folds} fitted again, search included, with "
            f"{only_if(facts.of_groups, 'the ')}{facts.target} shuffled."
            + only_if(
                by_site,
                f" Shuffling within sites keeps each site’s {kept}, so it can leave a result "
                "above chance.",
            ),
        )
        yield from listing(
            "The permutation test. With B shuffles, p is at least 1 / (B + 1). It allows for no "
            f"confound{only_if(by_site, ' but site')}, so a small p is no finding unless the "
            "verdict agrees.",
            shuffles,
            {
                "Model": "title",
                **({"How": "shuffled"} if facts.several_sites else {}),
                "B": number("shuffles"),
                heading(facts.unadjusted()): number("observed", ".3f"),
                "Mean when shuffled": number("null", ".3f"),
                "p": p_value("p_value"),
            },
        )
    if curve := result_data.learning_curve(shown):
        yield Picture(
            "learning_curve",
            f"{folds} fitted again on parts of each training split, with 95% intervals."
            + only_if(curve[0]["title"].nunique() > 1, " Models are set slightly apart."),
        )
    if losses := result_data.loss_curves(shown):
        validated = " Validation subjects are part of the training split, never held-out subjects."
        corrupted = " An autoencoder’s inputs are corrupted in training only."
        yield Picture(
            "loss_curves",
            "Loss by epoch, with a line for each split."
            + only_if(losses[0]["curve"].str.contains("validation").any(), validated)
            + only_if(shown.study.pretraining, corrupted),
        )

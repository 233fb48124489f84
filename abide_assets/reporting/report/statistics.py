"""The methods' paragraph on how results were measured and tested."""

from collections.abc import Iterator

from abide_assets.evaluation.bootstrap import DRAWS, MIN_SITES
from abide_assets.reporting.report.blocks import only_if
from abide_assets.reporting.report.references import cite
from abide_assets.reporting.shown import facts_of
from abide_assets.results.analysis import Analysis
from abide_assets.wording import counted, joined


def statistics(analysis: Analysis) -> Iterator[str]:
    study, facts = analysis.study, facts_of(analysis)
    confounds, run = joined(list(facts.adjusted_for)), set(analysis.fit_records.coverage["scheme"])
    pooled = "of all held-out subjects together" + only_if(
        facts.repeated, ", averaged over repeats"
    )
    if facts.of_groups:
        yield f"The {facts.unadjusted()} is that {pooled}."
        if confounds:
            yield (
                "Adjusted figures weigh the held-out subjects so that cases and controls are alike "
                f"in {confounds} ({cite('overlap')})."
            )
    else:
        yield f"Pearson’s r between predicted and observed {facts.target} is that {pooled}."
        yield (
            f"For the verdict, {joined([*facts.adjusted_for, 'each split’s mean'])} "
            f"{'were' if confounds else 'was'} first regressed out of both"
            f"{only_if(confounds, ', which gives the adjusted r')}."
        )
    many = "site" in run and analysis.inputs.subjects["site"].nunique() >= MIN_SITES
    by_site = only_if(many, f", or of sites where {MIN_SITES} or more were left out in turn")
    yield (
        f"Variances are from {DRAWS:,} bootstrap draws of subjects{by_site}, and doubled where "
        f"splits share training data ({cite('shared')})."
    )
    rivals = sum(not model.learner.baseline for model in study.classifiers)
    yield (
        f"A model counts as above chance if its {facts.adjusted()} exceeds {facts.chance:g} at a "
        f"two-sided 5%{only_if(rivals > 1, ', corrected for the number of models')}."
    )
    if study.contrasts:
        yield (
            f"We tested {counted(len(study.contrasts), 'planned comparison')} of the "
            f"{facts.adjusted()}, two-sided, counting no model as worse than chance."
        )
    if rivals > 1 or study.contrasts or confounds:
        yield f"Corrections for several tests are Holm’s ({cite('holm')})."
    if study.evaluation.paper:
        yield f"Published figures are those of {cite(study.evaluation.paper)}."

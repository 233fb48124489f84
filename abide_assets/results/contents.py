"""The tables that a study can have.

Dagster's definitions read this, so the functions that build the tables import NumPy, pandas and
the statistics only when they are called.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from abide_assets.catalog.learner import TWO_GROUPS
from abide_assets.catalog.learners.baseline import BASELINE
from abide_assets.results import cohort_tables, fit_tables, pattern_tables, probe_tables
from abide_assets.study import recipe
from abide_assets.study.study import Study

if TYPE_CHECKING:
    import pandas as pd

    from abide_assets.results.analysis import Analysis

Build = Callable[["Analysis"], "pd.DataFrame"]

COHORT, RESULTS, VALIDITY, PATTERNS = "cohort", "results", "validity", "patterns"
# What draws on every other group, kept apart so that the groups' graph has no loop.
REPORT = "report"
# Stand-ins among a table's sources, for the assets that differ between studies.
CONNECTIVITY, MODELS, PROBED_FEATURES = "<connectivity>", "<models>", "<features>"


@dataclass(frozen=True)
class Table:
    # The table is named after this function.
    build: Build
    group: str
    sources: tuple[str, ...]
    description: str
    applies: Callable[[Study], object] = bool
    # Fits beyond the study's own, which must be finished before it is built.
    probes: Callable[["Analysis"], Iterator[probe_tables.Probe]] | None = None
    # The figure that Dagster shows on its asset.
    figure: str | None = None
    # The parts of the study file that can change it.
    sections: tuple[str, ...] = recipe.EVERYTHING

    @property
    def name(self) -> str:
        return self.build.__name__

    @property
    def by_cohort(self) -> bool:
        """Whether further cohorts get rows of their own, by a call of `build` for each."""
        of_all = self.sections == recipe.SPLITS
        return self.group in (COHORT, RESULTS, VALIDITY) and not (self.probes or of_all)

    @property
    def reads_fits(self) -> bool:
        """Whether it comes from the study's own fits."""
        return self.group != COHORT and self.probes is None


def _has_groups(study: Study) -> bool:
    return study.predicts == TWO_GROUPS


def _has_networks(study: Study) -> bool:
    return any(model.learner.loss_curves for model in study.every_model)


def _has_patterns(study: Study) -> bool:
    return any(model.has_pattern for model in study.classifiers)


def _has_hybrids(study: Study) -> bool:
    hybrids = {model.key for model in study.classifiers if len(model.views) > 1}
    return _has_groups(study) and any(model in hybrids for model, _ in study.contrasts)


def _of_cohort(build: Build, description: str) -> Table:
    return Table(build, COHORT, ("quality",), description, sections=recipe.COHORT)


def _result(
    build: Build,
    group: str,
    description: str,
    applies: Callable[[Study], object] = bool,
    figure: str | None = None,
) -> Table:
    return Table(build, group, ("predictions",), description, applies, figure=figure)


_TABLES = (
    Table(
        cohort_tables.quality,
        COHORT,
        (CONNECTIVITY,),
        "Each scan's volumes, missing regions, motion, duplicates and distance from the rest.",
        figure="quality",
        sections=recipe.COHORT,
    ),
    _of_cohort(cohort_tables.exclusions, "Everyone who is left out, with the reason."),
    _of_cohort(cohort_tables.site_summary, "Who is in the study at each site."),
    _of_cohort(
        cohort_tables.same_person,
        "Pairs of subjects who are probably one person, and so stay on one side of every split.",
    ),
    _of_cohort(
        cohort_tables.confounds,
        "How each confound, and each unused column of the table, goes with what is predicted.",
    ),
    Table(
        cohort_tables.splits,
        COHORT,
        ("same_person", "confounds"),
        "Who trains and who is held out in each partition.",
        sections=recipe.SPLITS,
    ),
    Table(
        fit_tables.predictions,
        RESULTS,
        (MODELS,),
        "Every held-out subject's score, by model and split.",
        figure="predicted",
    ),
    _result(fit_tables.split_metrics, RESULTS, "Each model's measures on each split."),
    _result(
        fit_tables.metrics,
        RESULTS,
        "Each model's measures under each scheme, with 95% intervals.",
        figure="ranking",
    ),
    _result(
        fit_tables.confound_effects,
        RESULTS,
        "How much of each model's AUC, or r, each confound accounts for.",
    ),
    Table(
        fit_tables.verdicts,
        RESULTS,
        ("metrics", "confound_effects"),
        "Whether each model is above chance once the confounds are adjusted for, and why.",
        figure="ranking",
    ),
    _result(
        fit_tables.comparisons,
        RESULTS,
        "Paired tests of the adjusted AUC or r in the declared contrasts, with Holm's correction.",
        figure="differences",
    ),
    _result(
        fit_tables.site_metrics,
        RESULTS,
        "Measures at each site, and whether it falls below the rest.",
        figure="sites",
    ),
    _result(
        fit_tables.loss_curves,
        RESULTS,
        "Each network's loss by epoch and split.",
        _has_networks,
        figure="loss_curves",
    ),
    Table(
        fit_tables.topology_verdict,
        RESULTS,
        ("comparisons",),
        "Whether topology adds anything to correlation, for each hybrid model.",
        _has_hybrids,
    ),
    Table(
        fit_tables.replication,
        REPORT,
        ("metrics", "site_metrics", "comparisons", "error_balance", "severity"),
        "Each published figure beside ours, and whether they agree.",
        lambda study: study.evaluation.paper,
        figure="replication",
    ),
    _result(
        fit_tables.error_balance,
        VALIDITY,
        "Wilcoxon's test of false positives against negatives.",
        _has_groups,
    ),
    _result(
        fit_tables.motion_effects,
        VALIDITY,
        "Accuracy against head motion, by site and by subject.",
        _has_groups,
    ),
    _result(
        fit_tables.subgroups, VALIDITY, "Measures by sex, age, motion, site and each covariate."
    ),
    _result(
        fit_tables.reliability, VALIDITY, "How often a stated probability comes true.", _has_groups
    ),
    _result(
        fit_tables.added_value,
        VALIDITY,
        "What imaging adds on top of the confound baseline.",
        lambda study: _has_groups(study) and BASELINE in study.models,
    ),
    _result(
        fit_tables.adaptation_costs,
        VALIDITY,
        "What adapting to a new site gives or costs, by that site's share of cases.",
        lambda study: study.validation.adapt_to_site,
    ),
    Table(
        probe_tables.label_permutation,
        VALIDITY,
        ("splits", PROBED_FEATURES),
        "The models that refit cheaply, fitted again on shuffled labels.",
        lambda study: study.evaluation.permutations or study.evaluation.cohort_shuffles,
        probe_tables.permutation_probes,
    ),
    Table(
        probe_tables.learning_curve,
        VALIDITY,
        ("splits", PROBED_FEATURES),
        "The models that refit cheaply, fitted again on parts of each training split.",
        lambda study: study.evaluation.learning_curve,
        probe_tables.learning_curve_probes,
    ),
    _result(
        pattern_tables.connections,
        PATTERNS,
        "The connections that matter most to each model on connectivity.",
        _has_patterns,
        figure="connections",
    ),
    _result(
        pattern_tables.significant_connections,
        PATTERNS,
        "Every connection that goes with the target beyond the confounds, family-wise.",
        _has_patterns,
    ),
    _result(
        pattern_tables.brain_networks,
        PATTERNS,
        "Each model's pattern, summed over each pair of brain networks.",
        _has_patterns,
        figure="brain_networks",
    ),
    Table(
        pattern_tables.severity,
        PATTERNS,
        ("connections",),
        "How those connections go with symptom severity among cases.",
        lambda study: (
            _has_groups(study) and _has_patterns(study) and study.cohort.has_column("severity")
        ),
    ),
)
TABLES = {table.name: table for table in _TABLES}


def tables_of(study: Study) -> dict[str, Table]:
    return {name: table for name, table in TABLES.items() if table.applies(study)}

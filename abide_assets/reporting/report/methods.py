"""The methods, written from the study's own settings."""

import platform
from collections.abc import Iterable, Iterator

import pandas as pd

from abide_assets.catalog import VIEWS, Learner
from abide_assets.catalog.learners.autoencoders import PRETRAINING
from abide_assets.catalog.view import Feature, TensorView, View
from abide_assets.catalog.views.connectivity import CORRELATIONS
from abide_assets.catalog.views.topology import is_topological
from abide_assets.models.measures import CLIP
from abide_assets.preparation.inputs import StudyInputs
from abide_assets.preparation.known_columns import also_read, baseline_words, known_covariates
from abide_assets.preparation.partitions import plan_partitions
from abide_assets.reporting.figures.cohort_data import topological_parcellation
from abide_assets.reporting.report import further_cohorts, interpretation
from abide_assets.reporting.report.blocks import Blocks, Text, listing, only_if
from abide_assets.reporting.report.cohort import people_in
from abide_assets.reporting.report.references import cite, cited_in
from abide_assets.reporting.report.settings import notes_of, settings, validates
from abide_assets.reporting.report.statistics import statistics
from abide_assets.reporting.shown import Shown, facts_of
from abide_assets.results.analysis import Analysis
from abide_assets.store.fingerprint import library_versions
from abide_assets.study.models import StudyModel
from abide_assets.study.study import Topology
from abide_assets.wording import counted, joined

_LIBRARIES = ("abide-assets", "numpy", "scipy", "scikit-learn", "numba")
_ENGINES = {"ripser": "ripser", "giotto": "giotto-tda"}
_QUALITY_LIMITS = {
    "min_volumes": "fewer than {} volumes",
    "max_missing_regions": "more than {} missing regions",
    "max_distance": "a distance from the rest above {:g}",
}


def methods(shown: Shown) -> Blocks:
    written = paragraphs(shown)
    for title, text in written.items():
        yield Text(text, f"{title}.")
    yield from settings(shown)
    references = pd.DataFrame(cited_in(" ".join(written.values())), columns=["citation", "work"])
    yield from listing("References.", references, {"Cited as": "citation", "Work": "work"})


def paragraphs(shown: Shown) -> dict[str, str]:
    analysis = shown.analysis
    parts: dict[str, Iterable[str]] = {
        "Data": _data(analysis.inputs),
        **{
            f"{'Training' if one.trains else 'Test'} cohort {name}": _data(one)
            for name, one in analysis.inputs.further.items()
        },
        "Features": _features(analysis),
        "Models": _models(analysis),
        "Validation": _validation(analysis),
        "Statistics": statistics(analysis),
        "Interpretation": [
            *interpretation.methods(shown),
            f"Maps of subjects are by t-SNE ({cite('tsne')}).",
        ],
        "Software": _software(analysis),
    }
    return {title: " ".join(sentences) for title, sentences in parts.items()}


def _data(inputs: StudyInputs) -> Iterator[str]:
    study, cohort = inputs.study, inputs.study.cohort
    kind = "simulated" if cohort.is_simulated else "resting-state fMRI"
    yield f"We analysed {kind} data of {people_in(inputs)}, {cohort.credit}."
    filters = [
        cohort.sites and f"the sites {joined(list(cohort.sites))}",
        cohort.sex and f"{cohort.sex} subjects",
        cohort.age and f"ages {cohort.age[0]:g} to {cohort.age[1]:g}",
        cohort.max_mean_fd and f"a mean framewise displacement under {cohort.max_mean_fd:g}",
        cohort.only,
        *cohort.filter_words(),
    ]
    if any(filters):
        yield f"The cohort was limited to {'; '.join(str(kept) for kept in filters if kept)}."
    if limits := study.quality.model_dump(exclude_none=True):
        faults = [_QUALITY_LIMITS[name].format(limit) for name, limit in limits.items()]
        yield f"Scans with {' or '.join(faults)} were left out."
    for name, parcellation in study.parcellations.items():
        yield (
            f"The parcellation {cohort.parcellation_words(name, parcellation)} "
            f"had {counted(len(inputs.features[name].regions), 'region')} "
            f"and {counted((inputs.rows[name] >= 0).sum(), 'subject')}."
        )
        if parcellation.max_volumes:
            yield f"Its scans were cut to their first {parcellation.max_volumes:,} volumes."
        if ignored := [str(region) for region in parcellation.ignore_regions]:
            yield f"These regions counted as missing for everyone: {joined(ignored, 10)}."
    for name, table in inputs.measures.items():
        have = inputs.subjects["subject"].isin(table.values.index).sum()
        columns = counted(table.values.shape[1], "column")
        yield f"The measures named {name} had {columns} and {counted(have, 'subject')}."


def _features(analysis: Analysis) -> Iterator[str]:
    study, quality = analysis.study, analysis.inputs.quality
    timed = quality["volumes"].notna()
    if timed.any():
        missing = only_if(quality["missing_regions"].any(), ", and 0 for a missing region")
        yield f"Connectivity was Pearson’s r of each pair of regions’ time series{missing}."
    if not timed.all():
        where = only_if(timed.any(), " where scans came as such")
        yield f"Connectivity was read from ready matrices{where}."
    read = {view for model in study.classifiers for view in model.views}
    views, topology = [view for view in VIEWS.values() if view.name in read], study.topology
    topological = [view for view in views if is_topological(view.name)]
    for view in views:
        if not isinstance(view, Feature | TensorView) or view.name == CORRELATIONS:
            continue
        readers = _names(model for model in study.classifiers if view.name in model.views)
        if view in topological:
            continue
        if not (isinstance(view, Feature) and view.from_matrices):
            yield f"For {readers} we took {_view_words(view, topology)}."
        elif timed.any():
            where = "" if timed.all() else ", where scans came as time series"
            yield f"For {readers} we took {_view_words(view, topology)} instead{where}."
    for name in dict.fromkeys(filter(None, (m.learner.embedding for m in study.classifiers))):
        readers = _names(model for model in study.classifiers if model.learner.embedding == name)
        yield f"For {readers} we then took {_view_words(VIEWS[name], topology)}."
    if topological:
        used = [_view_words(view, topology) for view in topological]
        yield (
            "Vietoris–Rips persistence diagrams in dimensions 0 and 1 were computed from √(1 − r) "
            f"with {_ENGINES[topology.engine]}, and read through {joined(used)}."
        )
    yield from _measures(analysis)


def _measures(analysis: Analysis) -> Iterator[str]:
    inputs, readers = analysis.inputs, [m for m in analysis.study.classifiers if m.measures]
    if not readers:
        return
    tables = [inputs.measures[name].values for model in readers for name in model.measures]
    gaps = any(table.isna().any(axis=None) for table in tables)
    yield (
        f"Measures were read by {_names(readers)}. They were standardized on each training split "
        f"and clipped at {CLIP:g} standard deviations"
        f"{only_if(gaps, ', and a missing value took the training mean')}."
    )
    if not all(inputs.subjects["subject"].isin(table.index).all() for table in tables):
        if names := _names(model for model in readers if model.learner.adds_measures):
            yield f"Subjects without them were scored from their scans alone by {names}."
        if names := _names(model for model in readers if not model.learner.adds_measures):
            yield f"Subjects without them were left out of {names}."


def _names(models: Iterable[StudyModel]) -> str:
    return joined([*dict.fromkeys(model.name for model in models)])


def _view_words(view: View, topology: Topology) -> str:
    words = view.detail(**view.chosen_settings(topology)) if view.detail else view.words
    return f"{words} ({view.reference.citation})" if view.reference else words


def _learner_words(analysis: Analysis, learner: Learner) -> str:
    citation = learner.reference.citation if learner.reference else ""
    inputs = analysis.inputs
    covariates = baseline_words(inputs) if learner.baseline else also_read(inputs, learner)
    return learner.words.format(citation=citation, covariates=covariates)


def _models(analysis: Analysis) -> Iterator[str]:
    models, known = analysis.study.classifiers, known_covariates(analysis.inputs)
    learners = [_learner_words(analysis, one) for one in dict.fromkeys(m.learner for m in models)]
    # Commas would not part descriptions that have commas of their own.
    listed = joined(learners)
    if len(learners) > 1 and any("," in one for one in learners):
        listed = f"{'; '.join(learners[:-1])}; and {learners[-1]}"
    facts = facts_of(analysis)
    yield f"{'We' if facts.of_groups else f'To predict {facts.target}, we'} fitted {listed}."
    yield from filter(None, dict.fromkeys(model.learner.detail for model in models))
    regressed = [name for name in known if name != "site"]
    for setting, applies, what in (
        ("harmonize", "site" in known, f"Sites were harmonized with ComBat ({cite('combat')})"),
        ("regress_confounds", bool(regressed), f"We regressed out {joined(regressed)}"),
    ):
        if applies and (names := _names(m for m in models if getattr(m.parameters, setting))):
            yield f"{what} for {names}."
    if names := _names(model for model in models if model.pretrained):
        autoencoders = _learner_words(analysis, PRETRAINING.learner)
        yield f"{autoencoders} were trained in each split for {names}."
    stopped = (
        model
        for model, notes in notes_of(analysis)
        if any("best_epoch" in one["chosen"] and validates(one) for one in notes)
    )
    if names := _names(stopped):
        yield (
            f"For {names} we used early stopping: part of each training split was set aside, "
            "and the weights with the lowest loss on it were kept."
        )


def _validation(analysis: Analysis) -> Iterator[str]:
    study, facts, subjects = analysis.study, facts_of(analysis), analysis.inputs.subjects
    plan, schemes = study.validation, [partition.scheme for partition in plan_partitions(study)]
    strata = ["diagnosis" if facts.of_groups else f"quartile of {facts.target}"]
    how = f"stratified by {joined(['site', *strata] if facts.several_sites else strata)}"
    how = "on the table’s own folds" if study.cohort.has_column("fold") else how
    repeats = only_if(facts.repeated, f", repeated {plan.repeats} times")
    within = only_if(facts.several_sites, " within each site")
    designs = {
        "kfold": f"{schemes.count('kfold') // plan.repeats}-fold cross-validation {how}{repeats}",
        "site": "leaving out each site in turn",
        "within": f"{plan.within_site_folds}-fold cross-validation{within}",
    }
    run = set(analysis.fit_records.coverage["scheme"])
    if used := [design for scheme, design in designs.items() if scheme in run]:
        yield f"Models were validated by {', and by '.join(used)}."
    yield from further_cohorts.validation(analysis)
    yield "Everything fitted or chosen saw the training split only."
    together = {
        "shared a value of the table’s group column": subjects["group"].dropna().duplicated().any(),
        "were probably one person by their data": len(analysis.inputs.same_person),
    }
    if reasons := [reason for reason, applies in together.items() if applies]:
        yield f"Subjects who {' or '.join(reasons)} stayed on one side of each split."
    if plan.adapt_to_site and "site" in run:
        yield "Only the results marked as adapted used a new site’s unlabelled scans."


def _software(analysis: Analysis) -> Iterator[str]:
    study = analysis.study
    engine = [_ENGINES[study.topology.engine]] if topological_parcellation(study) else []
    torch = ["torch"] if any(model.uses_torch for model in study.every_model) else []
    versions = library_versions(*_LIBRARIES, *torch, "nilearn", *engine)
    software = [f"{name} {version}" for name, version in versions.items() if version]
    yield f"We used Python {platform.python_version()}, {joined(software)}."
    yield f"The seed was {study.seed}, and the data’s fingerprint is {analysis.inputs.key}."

"""Figure 2 of Rathore et al. 2019 for any subject of a study."""

from matplotlib.figure import Figure

from abide_assets.cohort.names import listing
from abide_assets.cohort.subjects import SubjectIndex
from abide_assets.errors import StudyError
from abide_assets.features.connectivity import to_matrices
from abide_assets.preparation.inputs import StudyInputs
from abide_assets.reporting.figures.style import mark, short, styled
from abide_assets.reporting.figures.topology import subject_topology


@styled()
def subject_figure(inputs: StudyInputs, subject: str, parcellation: str | None = None) -> Figure:
    """The subject's matrix, diagram, landscapes and images, in one of the study's parcellations."""
    study = inputs.study
    parcellation = parcellation or next(iter(study.parcellations))
    if parcellation not in study.parcellations:
        known = ", ".join(study.parcellations)
        raise StudyError(f"{study.name} has no parcellation {parcellation!r}. It has {known}.")
    scanned = list(inputs.located[parcellation].files)
    found = SubjectIndex(scanned).find(subject)
    if found is None:
        raise StudyError(
            f"{study.name} has no scan of {subject!r} in {parcellation}. "
            f"Its subjects are {listing(scanned)}."
        )
    connectivity = inputs.features[parcellation].connectivity[scanned.index(found[0])]
    figure = subject_topology(to_matrices(connectivity), study.topology)
    figure.supxlabel(f"Subject {short(found[0])}, {parcellation}")
    mark(figure, study.simulated)
    return figure

"""The sections on what the scans themselves look like."""

from abide_assets.reporting.figures.cohort_data import (
    COMPONENTS,
    MOST_EMBEDDED,
    topological_parcellation,
)
from abide_assets.reporting.report.blocks import Blocks, Picture
from abide_assets.results.leaderboard import Leaderboard


def topology(leaderboard: Leaderboard) -> Blocks:
    parcellation = topological_parcellation(leaderboard.study)
    yield Picture(
        "subject_topology",
        f"The study’s first subject in {parcellation}. H₀ tracks connected components and H₁ "
        "loops. Later landscapes are paler, and images are cropped to their mass. "
        "“abide figure” draws this for any subject.",
    )
    yield Picture(
        "group_topology",
        f"Means of each group in {parcellation}, with no adjustment for confounds. "
        "The H₁ contours enclose the densest 50% and 90% of a group’s points.",
    )


def embeddings(leaderboard: Leaderboard) -> Blocks:
    study = leaderboard.study
    many = len(leaderboard.analysis.inputs.subjects) > MOST_EMBEDDED
    sample = f" At most {MOST_EMBEDDED:,} subjects are drawn, at random." if many else ""
    yield Picture(
        "tsne_correlations",
        f"t-SNE of the correlations in {next(iter(study.parcellations))}, from at most "
        f"{COMPONENTS} principal components. It keeps neighbours together; long distances mean "
        f"little.{sample}",
    )
    for parcellation in list(study.pretraining)[:1]:
        yield Picture(
            "tsne_codes",
            f"The same for the last autoencoder’s codes in {parcellation}. These autoencoders "
            "were trained on the whole cohort, and no accuracy in this report rests on them.",
        )

"""The works that the methods may cite."""

from abide_assets.catalog import LEARNERS, VIEWS
from abide_assets.catalog.learners.autoencoders import HEINSFELD
from abide_assets.catalog.learners.network import RATHORE
from abide_assets.study.source import sources

# A key's citation in the text, and its entry in the list.
# Views, learners and sources declare their own.
REFERENCES: dict[str, tuple[str, str]] = {
    "heinsfeld": HEINSFELD,
    "rathore": RATHORE,
    "combat": (
        "Johnson et al. 2007",
        "Adjusting batch effects in microarray expression data using empirical Bayes methods. "
        "Biostatistics 8, 118–127.",
    ),
    "overlap": (
        "Li et al. 2018",
        "Balancing covariates via propensity score weighting. Journal of the American Statistical "
        "Association 113, 390–400.",
    ),
    "shared": (
        "Bengio and Grandvalet 2004",
        "No unbiased estimator of the variance of k-fold cross-validation. Journal of Machine "
        "Learning Research 5, 1089–1105.",
    ),
    "holm": (
        "Holm 1979",
        "A simple sequentially rejective multiple test procedure. Scandinavian Journal of "
        "Statistics 6, 65–70.",
    ),
    "haufe": (
        "Haufe et al. 2014",
        "On the interpretation of weight vectors of linear models in multivariate neuroimaging. "
        "NeuroImage 87, 96–110.",
    ),
    "yeo": (
        "Yeo et al. 2011",
        "The organization of the human cerebral cortex estimated by intrinsic functional "
        "connectivity. Journal of Neurophysiology 106, 1125–1165.",
    ),
    "westfall": (
        "Westfall and Young 1993",
        "Resampling-Based Multiple Testing: Examples and Methods for p-Value Adjustment. Wiley.",
    ),
    "tsne": (
        "van der Maaten and Hinton 2008",
        "Visualizing data using t-SNE. Journal of Machine Learning Research 9, 2579–2605.",
    ),
}


def cite(key: str) -> str:
    return REFERENCES[key][0]


def cited_in(text: str) -> list[tuple[str, str]]:
    known = [
        *REFERENCES.values(),
        *(view.reference for view in VIEWS.values()),
        *(learner.reference for learner in LEARNERS.values()),
        *(reference for source in sources() for reference in source.references.items()),
    ]
    cited = {reference for reference in known if reference and reference[0] in text}
    return sorted(cited, key=lambda reference: reference[0].casefold())

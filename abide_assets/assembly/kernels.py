"""Hands a sample's views to a kernel machine, and keeps only what scoring new subjects needs."""

from collections.abc import Iterator
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator

from abide_assets.catalog import DIAGRAM_KERNELS
from abide_assets.catalog.view import computed_on
from abide_assets.features.kernels.candidate import Candidate
from abide_assets.views.pairwise import family
from abide_assets.views.sample import Sample


class _Term(NamedTuple):
    """One part of one view, such as the H1 images, with the kernels that it offers."""

    view: str
    part: int
    candidates: list[Candidate]
    kernels: list[np.ndarray]


class OnKernels(BaseEstimator):
    """A linear term is kept as weights; a diagram kernel's as its support diagrams."""

    def __init__(self, estimator: Any, views: tuple[str, ...]) -> None:
        self.estimator = estimator
        self.views = views

    def fit(self, train: Sample, labels: np.ndarray, groups: np.ndarray) -> Self:
        terms = list(self._terms(train))
        kernels = [term.kernels for term in terms]
        machine = self.estimator.fit(kernels, labels, groups, **_clipping(terms))
        self.terms_ = [
            _keep(train, term, term.candidates[choice], coef)
            for term, choice, coef in zip(terms, machine.choices_, machine.view_coef_, strict=True)
            if coef.any()
        ]
        return self

    def decision_function(self, sample: Sample) -> np.ndarray:
        scores = np.full(len(sample), self.estimator.intercept_)
        for term in self.terms_:
            view, part = term["view"], term["part"]
            if view in DIAGRAM_KERNELS:
                diagrams = np.split(term["points"], term["ends"][:-1])
                candidate = Candidate(term["layer"], term["scale"])
                rows = sample.against(view, part, candidate.layer, diagrams, term["digests"])
                scores += candidate.kernel(rows) @ term["coef"]
            else:
                scores += sample.times(view, part, term["weights"])
        return scores

    # A regressor's score is its prediction.
    predict = decision_function

    def scores_under(
        self, labelings: np.ndarray, train: Sample, test: Sample, groups: np.ndarray
    ) -> np.ndarray:
        """The (labelings, test) scores of a whole refit, search included, on each labeling."""
        terms = list(self._terms(train))
        kernels = [term.kernels for term in terms]
        rows = [_rows(term, train, test) for term in terms]
        return self.estimator.scores_under(labelings, kernels, rows, groups, **_clipping(terms))

    def _terms(self, train: Sample) -> Iterator[_Term]:
        for view in self.views:
            for part, layers in enumerate(train.pairwise(view)):
                linear = view not in DIAGRAM_KERNELS
                candidates = [Candidate(0, None)] if linear else family(view).candidates(layers)
                kernels = [candidate.kernel(layers[candidate.layer]) for candidate in candidates]
                yield _Term(view, part, candidates, kernels)


def _clipping(terms: list[_Term]) -> dict[str, list[bool]]:
    """The keyword that names the indefinite kernels. Without any, no learner needs to know it."""
    indefinite = [term.view in DIAGRAM_KERNELS and family(term.view).indefinite for term in terms]
    return {"indefinite": indefinite} if any(indefinite) else {}


def _keep(train: Sample, term: _Term, chosen: Candidate, coef: np.ndarray) -> dict[str, Any]:
    kept: dict[str, Any] = {"view": term.view, "part": term.part}
    if term.view not in DIAGRAM_KERNELS:
        return kept | {"weights": train.weighted_sum(term.view, term.part, coef)}
    support = train.subset(np.flatnonzero(coef))
    diagrams = support.view(computed_on(term.view))[term.part]
    return kept | {
        "layer": chosen.layer,
        "scale": chosen.scale,
        "coef": coef[coef != 0],
        "points": np.concatenate(diagrams),
        "ends": np.cumsum([len(diagram) for diagram in diagrams]),
        "digests": support.digests,
    }


def _rows(term: _Term, train: Sample, test: Sample) -> list[np.ndarray]:
    """Each candidate's kernel between the test and the training subjects."""
    if term.view not in DIAGRAM_KERNELS:
        vectors = test.view(term.view)[term.part].astype(np.float64)
        return [train.times(term.view, term.part, vectors.T).T]
    diagrams = train.view(computed_on(term.view))[term.part]
    return [
        offer.kernel(test.against(term.view, term.part, offer.layer, diagrams, train.digests))
        for offer in term.candidates
    ]

"""Exact t-SNE in two dimensions (van der Maaten and Hinton 2008).

For the few thousand points of a figure, matrix products over every pair take a fraction of the
time of scikit-learn's tree.
"""

import numpy as np

PERPLEXITY = 30
# Steps, how much neighbours' attraction is exaggerated, and momentum.
_PHASES = ((75, 12, 0.5), (225, 1, 0.8))
# Rows of the (points, points) matrices that are held at once, so that they stay in the cache.
_BLOCK = 64


def tsne(components: np.ndarray) -> np.ndarray:
    """(points, 2), from (points, k) principal components, the largest first."""
    affinities = neighbour_affinities(components).astype(np.float32)
    points = (1e-4 * components[:, :2] / components[:, 0].std()).astype(np.float32)
    for steps, exaggeration, momentum in _PHASES:
        # The learning rate of Belkina et al. 2019, which needs few steps.
        rate = len(points) / exaggeration
        velocity, gains = np.zeros_like(points), np.ones_like(points)
        for _ in range(steps):
            slope = gradient(points, affinities, exaggeration)
            gains = np.where(velocity * slope < 0, gains + 0.2, gains * 0.8).clip(0.01)
            velocity = momentum * velocity - rate * gains * slope
            points += velocity
    return points


def neighbour_affinities(components: np.ndarray) -> np.ndarray:
    """The symmetric (points, points) chances of being neighbours, which sum to one."""
    count = len(components)
    perplexity = min(PERPLEXITY, max(1, (count - 1) / 3))
    lengths = (components**2).sum(axis=1)
    distances = lengths[:, None] + lengths - 2 * components @ components.T
    np.fill_diagonal(distances, np.inf)
    most = min(count - 1, 3 * PERPLEXITY)
    nearest = np.argpartition(distances, most - 1, axis=1)[:, :most]
    gaps = np.take_along_axis(distances, nearest, axis=1).astype(float)
    gaps -= gaps.min(axis=1, keepdims=True)
    gaps /= gaps.mean(axis=1, keepdims=True).clip(1e-30)

    # Bisects each point's log precision, until it has that many neighbours in effect.
    log_precision = np.zeros((count, 1))
    for step in 8 / 2 ** np.arange(16):
        energy = np.exp(log_precision) * gaps
        chances = np.exp(-energy)
        total = chances.sum(axis=1, keepdims=True)
        chances /= total
        entropy = np.log(total) + (chances * energy).sum(axis=1, keepdims=True)
        log_precision += np.where(entropy > np.log(perplexity), step, -step)
    affinities = np.zeros((count, count))
    np.put_along_axis(affinities, nearest, chances, axis=1)
    return (affinities + affinities.T) / (2 * count)


def gradient(points: np.ndarray, affinities: np.ndarray, exaggeration: float = 1) -> np.ndarray:
    """A quarter of the gradient of the Kullback-Leibler divergence."""
    count = len(points)
    ones, lengths = np.ones_like(points[:, :1]), (points**2).sum(axis=1, keepdims=True)
    # Their product is one plus each pair's squared distance.
    left = np.hstack([-2 * points, 1 + lengths, ones])
    right = np.hstack([points, ones, lengths]).T.copy()
    with_ones = np.hstack([points, ones])
    pull, push, total = np.empty_like(with_ones), np.empty_like(with_ones), -float(count)
    for start in range(0, count, _BLOCK):
        rows = slice(start, start + _BLOCK)
        closeness = left[rows] @ right
        np.reciprocal(closeness, out=closeness)
        total += float((closeness @ ones).sum())
        pull[rows] = (closeness * affinities[rows]) @ with_ones
        closeness *= closeness
        push[rows] = closeness @ with_ones
    force = exaggeration * pull - push / total
    return force[:, 2:] * points - force[:, :2]

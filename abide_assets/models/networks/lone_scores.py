"""Scores one subject at a time, so that nothing else that is being scored can change the score."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.overrides import TorchFunctionMode

_COMPANIONS = 15
_DROPOUTS = {
    functional.dropout,
    functional.dropout1d,
    functional.dropout2d,
    functional.dropout3d,
    functional.alpha_dropout,
    functional.feature_alpha_dropout,
}


class NoDropout(TorchFunctionMode):
    """`functional.dropout(x)` stays on in `eval()`, which its callers seldom mean."""

    def __torch_function__(
        self, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        if function in _DROPOUTS:
            kwargs = kwargs | {"training": False}
        return function(*args, **kwargs)


class LoneScorer:
    """Each subject meets the same random numbers, the same buffers and the same `company`.

    Use it on the CPU, inside `training_device`, which restores the caller's random state.
    """

    def __init__(
        self,
        network: nn.Module,
        outputs: Callable[[nn.Module, Tensor], Tensor],
        seed: int,
        company: np.ndarray | None,
    ) -> None:
        self._network, self._outputs, self._seed = network.eval(), outputs, seed
        self._buffers = [buffer.clone() for buffer in network.buffers()]
        self.company = company

    def __call__(self, subject: np.ndarray) -> float:
        if self.company is None:
            return self._first(subject[None])
        # A short scan's companions are cut to its length.
        return self._first(np.concatenate([subject[None], self.company[:, : len(subject)]]))

    def find_company(self, subjects: np.ndarray) -> None:
        """A module that uses its batch's statistics needs a batch, so it gets a made-up one.

        The companions have the training subjects' means and covariances, but are none of them.
        """
        mean = subjects.mean(axis=0)
        weights = np.random.default_rng(self._seed).normal(size=(_COMPANIONS, len(subjects)))
        weights = (weights / np.sqrt(len(subjects))).astype(np.float32)
        company = mean + np.tensordot(weights, subjects - mean, axes=1)
        needed = self.mixes(company) or self._fails_alone(subjects[0])
        self.company = company if needed else None

    def mixes(self, subjects: np.ndarray) -> bool:
        """Whether the first of five subjects' score depends on which others are in its batch."""
        one, another = self._first(subjects[[0, 1, 2]]), self._first(subjects[[0, 3, 4]])
        return not np.isclose(one, another, rtol=1e-5, atol=1e-6)

    def _fails_alone(self, subject: np.ndarray) -> bool:
        try:
            return not np.isfinite(self._first(subject[None]))
        except Exception:  # A user's module can fail on a batch of one in any way.
            return True

    def _first(self, batch: np.ndarray) -> float:
        torch.default_generator.manual_seed(self._seed)
        with torch.no_grad():
            for buffer, saved in zip(self._network.buffers(), self._buffers, strict=False):
                buffer.copy_(saved)
            with NoDropout():
                return self._outputs(self._network, torch.tensor(batch))[0].item()

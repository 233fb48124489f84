"""The networks against PyTorch at its fastest, with the same shapes and batch size."""

from collections.abc import Callable, Iterator
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from abide_assets.models.folds import stratified_folds
from abide_assets.models.networks.autoencoders import DenoisingAutoencoder, StackedAutoencoders
from abide_assets.models.networks.branches import WIDTHS, BranchNetwork
from abide_assets.models.networks.devices import has_bfloat16
from abide_assets.models.networks.scaling import fit_scaling
from abide_assets.models.networks.sdae import FineTunedNetwork
from abide_assets.models.networks.training import train
from benchmarks.timing import Cohort, Row, timed

PEER = "PyTorch with a fused optimizer"
CPU = torch.device("cpu")


def run(cohort: Cohort) -> Iterator[Row]:
    def training_split(folds: int) -> tuple[np.ndarray, np.ndarray]:
        kept = stratified_folds(cohort.labels, folds, seed=0, sites=cohort.sites) > 0
        return cohort.connectivity[kept], cohort.labels[kept].astype(np.int64)

    # The first optimizer of a process pays for PyTorch's late imports.
    torch.optim.SGD([torch.zeros(1)], lr=0.1)
    yield _pre_training(training_split(10)[0])
    yield _fine_tuning(*training_split(10))
    yield _branch_network(*training_split(5))


def _pre_training(features: np.ndarray) -> Row:
    defaults = StackedAutoencoders()
    width, corruption, epochs = defaults.widths[0], defaults.corruption[0], defaults.epochs[0]
    inputs = torch.from_numpy(fit_scaling(features)[1])
    rows = torch.arange(len(inputs))

    def ours() -> None:
        network = DenoisingAutoencoder(inputs, rows, width, corruption, epochs)
        optimizer = network.optimizer(defaults.learning_rate)
        train(network, network, optimizer, rows, epochs=epochs, batch_size=defaults.batch_size)

    size = inputs.shape[1]
    plain = nn.Sequential(
        nn.Dropout(corruption), nn.Linear(size, width), nn.Tanh(), nn.Linear(width, size)
    )
    optimizer = torch.optim.Adam(plain.parameters(), lr=1e-4, fused=True)
    peer = _plain_epoch(
        plain, optimizer, functional.mse_loss, inputs, inputs, defaults.batch_size, 1
    )
    return Row(
        "Pre-training epoch",
        timed(ours)[0] / epochs,
        PEER,
        peer,
        note=f"First autoencoder; ours includes its set-up, spread over {epochs} epochs. "
        + _precision(),
    )


def _fine_tuning(features: np.ndarray, labels: np.ndarray) -> Row:
    model = FineTunedNetwork(device="cpu")
    plain = _plain_classifier(
        [features.shape[1], *model.widths], lambda width: [nn.Tanh(), nn.Dropout(model.dropout)]
    )
    return Row(
        "Fine-tuning epoch",
        timed(lambda: model.fit(features, labels))[0] / model.epochs,
        PEER,
        _plain_classifier_epoch(plain, model, features, labels, epochs=2),
        note=f"Ours is a whole fit, divided by its {model.epochs} epochs. " + _precision(),
    )


def _branch_network(features: np.ndarray, labels: np.ndarray) -> Row:
    model = BranchNetwork(device="cpu")
    plain = _plain_classifier(
        [features.shape[1], *WIDTHS[model.depth]],
        lambda width: [nn.BatchNorm1d(width), nn.ReLU(), nn.Dropout(model.dropout)],
    )
    return Row(
        "nn3_corr, one fit",
        timed(lambda: model.fit([features], labels))[0],
        PEER,
        _plain_classifier_epoch(plain, model, features, labels, epochs=30) * model.epochs,
        extrapolated=True,
        note="Ours is in float32, and includes scaling, the Gram matrix and the stored weights.",
    )


def _precision() -> str:
    if has_bfloat16(CPU):
        return "Both use this processor's bfloat16."
    return "This processor has no bfloat16, so both use float32."


def _plain_classifier(sizes: list[int], after: Callable[[int], list[nn.Module]]) -> nn.Module:
    hidden = [part for pair in pairwise(sizes) for part in (nn.Linear(*pair), *after(pair[1]))]
    return nn.Sequential(*hidden, nn.Linear(sizes[-1], 2))


def _plain_classifier_epoch(
    network: nn.Module,
    like: FineTunedNetwork | BranchNetwork,
    features: np.ndarray,
    labels: np.ndarray,
    epochs: int,
) -> float:
    optimizer = torch.optim.SGD(
        network.parameters(), like.learning_rate, 0.9, nesterov=True, fused=True
    )
    inputs, targets = torch.from_numpy(fit_scaling(features)[1]), torch.from_numpy(labels)
    loss = functional.cross_entropy
    return _plain_epoch(network, optimizer, loss, inputs, targets, like.batch_size, epochs)


def _plain_epoch(
    network: nn.Module,
    optimizer: torch.optim.Optimizer,
    loss: Callable[[Tensor, Tensor], Tensor],
    inputs: Tensor,
    targets: Tensor,
    batch_size: int,
    epochs: int,
) -> float:
    """Seconds per epoch, once a first step has allocated the optimizer's state."""

    def step(batch: Tensor) -> None:
        optimizer.zero_grad()
        with torch.autocast("cpu", torch.bfloat16, enabled=has_bfloat16(CPU)):
            value = loss(network(inputs[batch]), targets[batch])
        value.backward()
        optimizer.step()

    def work() -> None:
        for _ in range(epochs):
            for batch in torch.randperm(len(inputs)).tensor_split(len(inputs) // batch_size):
                step(batch)

    step(torch.arange(batch_size))
    return timed(work)[0] / epochs

"""The one training loop. It deals in row numbers, so the data never leaves the device."""

import math
from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import Tensor, nn

from abide_assets.errors import TrainingError
from abide_assets.models.networks.devices import has_bfloat16

Curves = dict[str, list[float]]


def train(
    network: nn.Module,
    loss: Callable[[Tensor], Tensor],
    optimizer: torch.optim.Optimizer,
    rows: Tensor,
    *,
    epochs: int,
    batch_size: int,
    validation_rows: Tensor | None = None,
    patience: int | None = None,
    anneal: bool = False,
    mixed_precision: bool = True,
) -> Curves:
    """Minimize `loss`, the mean loss of some rows, and return its value in each epoch.

    Rows left over are spread among the batches, since batch normalization fails on a batch of
    one. With validation rows, the network ends with the weights of its best epoch, and
    stops once `patience` epochs have not bettered it.
    `anneal` lowers the learning rates along a half cosine.
    """
    mixed = mixed_precision and has_bfloat16(rows.device)

    def evaluate(batch: Tensor) -> Tensor:
        if not mixed:
            return loss(batch)
        with torch.autocast(rows.device.type, torch.bfloat16):
            return loss(batch)

    curves: Curves = {}

    def record(name: str, value: Tensor) -> float:
        curve = curves.setdefault(name, [])
        curve.append(value.item())
        if not math.isfinite(curve[-1]):
            raise TrainingError(
                f"The {name.replace('_', ' ')} became {curve[-1]} in epoch {len(curve)}. "
                "Lower `learning_rate`."
            )
        return curve[-1]

    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, epochs) if anneal else None
    best: dict[str, Tensor] = {}
    network.train()
    for epoch in range(epochs):
        # Summed on the device: reading each batch's loss would make a GPU wait.
        total = torch.zeros((), device=rows.device)
        shuffled = rows[torch.randperm(len(rows), device=rows.device)]
        for batch in shuffled.tensor_split(max(1, len(rows) // batch_size)):
            optimizer.zero_grad()
            value = evaluate(batch)
            value.backward()
            optimizer.step()
            total.add_(value.detach(), alpha=len(batch) / len(rows))
        record("training_loss", total)
        if schedule is not None:
            schedule.step()
        if validation_rows is not None:
            network.eval()
            with torch.no_grad():
                latest = record("validation_loss", evaluate(validation_rows))
            losses = curves["validation_loss"]
            if latest == min(losses):
                for name, tensor in network.state_dict().items():
                    best[name] = best[name].copy_(tensor) if name in best else tensor.clone()
            network.train()
            if epoch - losses.index(min(losses)) == patience:
                break
    if best:
        network.load_state_dict(best)
    network.eval()
    return curves


def nesterov(
    parameters: Iterable[Any], rate: float, device: torch.device, decay: float = 0
) -> torch.optim.SGD:
    return torch.optim.SGD(
        parameters, rate, momentum=0.9, weight_decay=decay, nesterov=True, fused=_fuses(device)
    )


def adam(
    parameters: Iterable[Any], rate: float, device: torch.device, decay: float = 0
) -> torch.optim.Adam:
    return torch.optim.Adam(parameters, rate, weight_decay=decay, fused=_fuses(device))


def adamw(
    parameters: Iterable[Any], rate: float, device: torch.device, decay: float = 0
) -> torch.optim.AdamW:
    return torch.optim.AdamW(parameters, rate, weight_decay=decay, fused=_fuses(device))


OPTIMIZERS: dict[str, Callable[..., torch.optim.Optimizer]] = {
    "adam": adam,
    "adamw": adamw,
    "sgd": nesterov,
}


def _fuses(device: torch.device) -> bool:
    # A fused step passes over the weights once. MPS lacks it in the oldest PyTorch supported.
    return device.type != "mps"

"""Users' modules, most of them with a habit that could spoil a score, and scans for them."""

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from abide_assets.features.connectivity import standardize


def scans(runs, seed=0, coupling=0.0):
    """`runs` has each subject's run lengths. `coupling` ties the first two regions together."""
    generator, made = np.random.default_rng(seed), []
    for lengths, tie in zip(runs, np.broadcast_to(coupling, len(runs)), strict=True):
        noise = [generator.normal(size=(length, 6)) for length in lengths]
        for run in noise:
            run[:, 1] += tie * run[:, 0]
        made.append(np.concatenate([standardize(run) for run in noise]).astype(np.float32))
    return made


class Rows(nn.Module):
    """Takes matrices or series."""

    def __init__(self, regions, outputs=1):
        super().__init__()
        self.each_row, self.head = nn.Linear(regions, 16), nn.Linear(16, outputs)

    def forward(self, subjects):
        return self.head(self.each_row(subjects).square().mean(1)).squeeze()


class Spy(nn.Module):
    """Reads all that could show a scan's length or its runs, and nothing else."""

    def __init__(self, regions):
        super().__init__()
        self.head = nn.Linear(5, 1)

    def forward(self, series):
        count = torch.full((len(series),), series.shape[1] / 20, device=series.device)
        clues = [
            count,
            (series == 0).float().mean((1, 2)),
            10 * series.mean(1).abs().mean(1),
            10 * (series.square().mean(1) - 1).abs().mean(1),
            10 * series[:, :20].mean(1).abs().mean(1),
        ]
        return self.head(torch.stack(clues, 1))


class Summing(Rows):
    """Its score's mean and spread both follow the length."""

    def forward(self, series):
        return self.each_row(series).square().sum((1, 2)) / 400


class Flat(nn.Sequential):
    """Takes one length only."""

    def __init__(self, regions):
        super().__init__(nn.Flatten(), nn.LazyLinear(1))


class Centring(nn.Linear):
    def __init__(self, features):
        super().__init__(features, 1)

    def forward(self, values):
        return super().forward(values - values.mean(0))


class Untracked(nn.Sequential):
    def __init__(self, features):
        super().__init__(
            nn.BatchNorm1d(features, track_running_stats=False), nn.Linear(features, 2)
        )


class Attending(Centring):
    """Without `batch_first`, attention runs across the subjects."""

    def forward(self, values):
        return super().forward(values + (values @ values.T).softmax(1) @ values / 4)


class Dropping(nn.Linear):
    def __init__(self, features):
        super().__init__(features, 1)

    def forward(self, values):
        return super().forward(functional.dropout(values - 0.3, 0.5))


class Noisy(Dropping):
    def forward(self, values):
        return super().forward(values + torch.randn_like(values) / 20)


class Remembering(Dropping):
    def __init__(self, features):
        super().__init__(features)
        self.register_buffer("mean", torch.zeros(features))

    def forward(self, values):
        self.mean = 0.9 * self.mean + 0.1 * values.mean(0)
        return super().forward(values - self.mean + 0.3)


class Counting(Rows):
    """Notes what it is given."""

    seen = []  # noqa: RUF012

    def forward(self, subjects):
        self.seen.append((self.training, subjects))
        return super().forward(subjects)

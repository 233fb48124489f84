"""Three networks of the ml4fmri package as a study's own modules: `pip install ml4fmri`."""

from importlib.metadata import version

from ml4fmri import models
from torch import Tensor, nn

# A study watches this, so another release of the package refits the models.
__version__ = version("ml4fmri")


class LogitsOnly(nn.Module):
    """The package's networks return their logits, and then what their own loss function needs."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, subjects: Tensor) -> Tensor:
        return self.network(subjects)[0]


class MeanMLP(LogitsOnly):
    def __init__(self, regions: int, outputs: int = 2) -> None:
        super().__init__(models.meanMLP(regions, outputs))


class BrainNetworkTransformer(LogitsOnly):
    def __init__(self, regions: int, outputs: int = 2) -> None:
        super().__init__(models.BNT(regions, outputs))


class BrainNetCNN(LogitsOnly):
    def __init__(self, regions: int, outputs: int = 2) -> None:
        network = models.BrainNetCNN(regions, outputs)
        network.e2econv1 = EdgeToEdge(network.e2econv1)
        network.e2econv2 = EdgeToEdge(network.e2econv2)
        super().__init__(network)


class EdgeToEdge(nn.Module):
    """The package's layer, several times faster: it broadcasts where the original makes copies."""

    def __init__(self, layer: nn.Module) -> None:
        super().__init__()
        self.rows, self.columns = layer.cnn1, layer.cnn2

    def forward(self, edges: Tensor) -> Tensor:
        return self.rows(edges) + self.columns(edges)

"""Train and compare autism classifiers on resting-state fMRI. For research, not diagnosis."""

import ast
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from abide_assets.errors import AbideError as AbideError
    from abide_assets.fitting.predict import OutsideTable as OutsideTable
    from abide_assets.fitting.predict import predict as predict
    from abide_assets.models.combat import ComBat as ComBat
    from abide_assets.models.confounds import ConfoundClassifier as ConfoundClassifier
    from abide_assets.models.confounds import ConfoundRegression as ConfoundRegression
    from abide_assets.models.confounds import ConfoundRegressor as ConfoundRegressor
    from abide_assets.models.cpm import CPMClassifier as CPMClassifier
    from abide_assets.models.cpm import CPMRegressor as CPMRegressor
    from abide_assets.models.ensemble import Ensemble as Ensemble
    from abide_assets.models.ensemble import EnsembleRegressor as EnsembleRegressor
    from abide_assets.models.forest import Forest as Forest
    from abide_assets.models.networks.autoencoders import StackedAutoencoders as StackedAutoencoders
    from abide_assets.models.networks.branches import BranchNetwork as BranchNetwork
    from abide_assets.models.networks.module import ModuleClassifier as ModuleClassifier
    from abide_assets.models.networks.module import ModuleRegressor as ModuleRegressor
    from abide_assets.models.networks.sdae import FineTunedNetwork as FineTunedNetwork
    from abide_assets.models.ridge import KernelRidge as KernelRidge
    from abide_assets.models.ridge import KernelRidgeRegressor as KernelRidgeRegressor
    from abide_assets.models.routing import routed_auc as routed_auc
    from abide_assets.models.svm import KernelSVM as KernelSVM
    from abide_assets.models.tangent import TangentRidge as TangentRidge
    from abide_assets.models.tangent import TangentRidgeRegressor as TangentRidgeRegressor
    from abide_assets.models.tangent import TangentSpace as TangentSpace
    from abide_assets.pipeline.launch import run_study as run_study
    from abide_assets.preparation.study_data import load_data as load_data
    from abide_assets.study.load import load_study as load_study

# The lines above are the one list of public names. Each is imported on first use: PyTorch and
# Dagster take seconds, and most programs need neither.
_MODULES = {
    alias.name: node.module
    for node in ast.walk(ast.parse(Path(__file__).read_bytes()))
    if isinstance(node, ast.ImportFrom) and node.module and node.module.startswith(__name__)
    for alias in node.names
}
__all__ = sorted(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return __all__

"""A user's own scikit-learn estimator as one of a study's learners."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Mapping
from pkgutil import resolve_name
from typing import Any, Self

import numpy as np
import sklearn
from joblib import parallel_config
from scipy import special
from sklearn.base import BaseEstimator, is_classifier, is_regressor
from sklearn.utils.validation import check_is_fitted

from abide_assets.assembly.inner_groups import fit_with_groups
from abide_assets.errors import StoreError, TrainingError
from abide_assets.models.binary import BinaryClassifier
from abide_assets.models.own_code import (
    files_beside_study,
    import_own_class,
    module_of,
    running_own_code,
)
from abide_assets.models.regressor import Regressor

_LIBRARIES = ("sklearn", "numpy", "scipy")
# Pipelines hold score functions and kernels. Other library functions could do anything.
_HARMLESS_FUNCTIONS = ("sklearn.feature_selection.", "sklearn.metrics.")
# Keeps the log-odds of a probability of 0 or 1 finite.
_LEAST_PROBABILITY = 1e-6


class _Own(BaseEstimator, ABC):
    """Fits `Class(**arguments)`, or what a function of that name returns, and keeps it by skops."""

    def __init__(
        self,
        estimator: str = "",
        arguments: Mapping[str, Any] | None = None,
        random_state: int = 0,
    ) -> None:
        self.estimator = estimator
        self.arguments = arguments
        self.random_state = random_state

    def fit(self, X: np.ndarray, y: np.ndarray, groups: np.ndarray | None = None) -> Self:
        from skops.io import dumps

        y, groups = self._fit_labels(y, groups, len(X))
        # For what draws from NumPy's global state, such as an unseeded splitter in a search.
        np.random.seed(self.random_state)  # noqa: NPY002
        with running_own_code(self.estimator), _in_this_process():
            model = self._build()
            fit_with_groups(model, X, y, np.arange(len(y)) if groups is None else groups)
            self.skops_ = np.frombuffer(dumps(model), dtype=np.uint8)
        self.sklearn_version_ = sklearn.__version__
        # The final model has no held-out subject on whom a fault in storing it would show.
        self._new_scores(X[:2])
        return self

    def require_right_kind(self) -> None:
        """Refuses a classifier of a number, or a regressor of groups, before any data is read."""
        with running_own_code(self.estimator):
            model = self._build()
            # Any other class does not say what it is, so its first fit has to show.
            if isinstance(model, BaseEstimator) and (fault := self._wrong_kind(model)):
                raise TrainingError(f"{self.estimator} is {fault}.")

    @abstractmethod
    def _wrong_kind(self, model: Any) -> str | None: ...

    @abstractmethod
    def _ask(self, model: Any, X: np.ndarray) -> np.ndarray:
        """The fitted estimator's scores."""

    def _new_scores(self, X: np.ndarray) -> np.ndarray:
        check_is_fitted(self)
        with running_own_code(self.estimator), _in_this_process():
            scores = np.asarray(self._ask(self._load(), X), dtype=np.float64)
        if scores.shape not in ((len(X),), (len(X), 1)):
            raise TrainingError(
                f"{self.estimator} gave scores of shape {scores.shape} for {len(X)} subjects. "
                "It must give one for each."
            )
        return scores.ravel()

    def _build(self) -> Any:
        make = import_own_class(self.estimator)
        takes_seed = "random_state" in inspect.signature(make).parameters
        seed = {"random_state": self.random_state} if takes_seed else {}
        model = make(**{**seed, **(self.arguments or {})})
        settings = model.get_params() if hasattr(model, "get_params") else {}
        for name, value in settings.items():
            if name.rpartition("__")[2] == "random_state" and value is None:
                model.set_params(**{name: self.random_state})
        return model

    def _load(self) -> Any:
        from skops.io import get_untrusted_types, loads

        if self.sklearn_version_ != sklearn.__version__:
            raise StoreError(
                f"{self.estimator} was fitted under scikit-learn {self.sklearn_version_}, and this "
                f"is {sklearn.__version__}. Install that version, or run the study again."
            )
        import_own_class(self.estimator)
        data = self.skops_.tobytes()
        held = get_untrusted_types(data=data)
        module = module_of(self.estimator)
        own = {name.partition(".")[0] for name in (module, *files_beside_study(module))}
        if foreign := [name for name in held if not _is_trusted(name, own)]:
            raise TrainingError(
                f"The fitted {self.estimator} holds {', '.join(foreign)}, which cannot be stored "
                "safely. Keep to classes of scikit-learn, NumPy and SciPy, and to classes and "
                "functions at the top level of your module."
            )
        return loads(data, trusted=held)


class OwnEstimator(BinaryClassifier, _Own):
    def decision_function(self, X: np.ndarray) -> np.ndarray:
        """The stored estimator's own decision function, or else its log-odds of a case."""
        return self._new_scores(X)

    def _wrong_kind(self, model: Any) -> str | None:
        ranks = hasattr(model, "decision_function") or hasattr(model, "predict_proba")
        if is_regressor(model) and not ranks:
            return (
                "a regressor, but the study predicts two groups. Name a classifier, such as "
                "sklearn.linear_model:LogisticRegression, or set `target` in [cohort]"
            )
        return None

    def _ask(self, model: Any, X: np.ndarray) -> np.ndarray:
        if hasattr(model, "decision_function"):
            return model.decision_function(X)
        if hasattr(model, "predict_proba"):
            case = np.asarray(model.predict_proba(X), dtype=np.float64)[:, 1]
            return special.logit(case.clip(_LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY))
        raise TrainingError(
            f"{self.estimator} has neither decision_function nor predict_proba. "
            "It needs one of them to rank subjects."
        )


class OwnRegressor(Regressor, _Own):
    """The estimator gets the target in its own units, as it would from `cross_val_score`."""

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self._new_scores(X)

    def _wrong_kind(self, model: Any) -> str | None:
        if is_classifier(model):
            return (
                "a classifier, but the study predicts a number. Name a regressor, such as "
                "sklearn.linear_model:Ridge"
            )
        return None

    def _ask(self, model: Any, X: np.ndarray) -> np.ndarray:
        return model.predict(X)


def _in_this_process() -> parallel_config:
    """Overrides `n_jobs`: other fits have the cores, and a new process could not find the code."""
    return parallel_config(backend="sequential")


def _is_trusted(name: str, own_packages: set[str]) -> bool:
    package = name.partition(".")[0]
    if package not in (*_LIBRARIES, *own_packages):
        return False
    try:
        found = resolve_name(name)
    except (ImportError, AttributeError, ValueError):
        return False  # A lambda, or something defined inside a function.
    harmless = isinstance(found, type) or name.startswith(_HARMLESS_FUNCTIONS)
    return harmless or package not in _LIBRARIES

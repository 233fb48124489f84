"""A user's own `torch.nn.Module`, trained by the same loop as the built-in networks."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from typing import Annotated, Any, Literal, Self

import numpy as np
import torch
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted
from torch import Tensor, nn
from torch.nn import functional

from abide_assets.errors import TrainingError
from abide_assets.models import limits
from abide_assets.models.binary import BinaryClassifier
from abide_assets.models.calibration import Calibrator
from abide_assets.models.checks import (
    UnusableInput,
    checked_seed,
    is_list_of_tables,
    new_features,
    training_features,
)
from abide_assets.models.folds import quartiles, stratified_folds
from abide_assets.models.networks.devices import Device, training_device
from abide_assets.models.networks.lone_scores import LoneScorer, NoDropout
from abide_assets.models.networks.module_inputs import Inputs, Windows, checked_tensors
from abide_assets.models.networks.training import OPTIMIZERS, Curves, train
from abide_assets.models.networks.window_scores import scores_by_length, window_scores
from abide_assets.models.own_code import import_own_class, running_own_code
from abide_assets.models.regressor import Regressor
from abide_assets.models.threshold import class_midpoint

# Validation subjects are set aside in twentieths.
_PARTS = 20
_STOPPING_SHARE = limits.number("from 0.05 to 0.5", lambda value: 0.05 <= value <= 0.5)
# How many training subjects stand for them all, once the module is trained.
_REFERENCE_SUBJECTS = 128
_TRIAL_WIDTH = 32


class _OwnModule(BaseEstimator):
    """Trains `Class(width, **arguments)`, named "package.module:Class".

    `X` is an array of (subjects, features) or of (subjects, any, regions), which the module gets
    unscaled, in float32. Or it is a list of (volumes, regions) scans, which it gets as windows of
    one length. `width` is the size of the last axis.

    Parameters
    ----------
    module : str
        The class's import path.
    arguments : dict or None
        Its further keyword arguments.
    epochs, batch_size : int
    learning_rate : float
    device : str
        "auto", or one of PyTorch's, such as "cpu" or "cuda".
    random_state : int
    optimizer : "adam", "adamw" or "sgd"
    weight_decay : float
    schedule : "cosine" or "constant"
        Whether the learning rate falls along a half cosine.
    max_gradient_norm : float or None
    mixed_precision : bool
        Whether to train in bfloat16, where the hardware has it.
    patience : int or None
        Stop after this many epochs without a lower validation loss, and keep the best weights.
    validation_share : float
        The part of the subjects that `patience` sets aside, as whole groups.
    window : int or None
        The volumes in a window. By default, those of the shortest training scan.

    Attributes
    ----------
    state_ : dict of arrays
        The module's `state_dict`.
    curves_ : dict of lists
        Each epoch's losses.
    best_epoch_ : int or None
        With `patience`, the epoch whose weights were kept, from 1.
    window_ : int or None
    """

    features_: int
    state_: dict[str, np.ndarray]
    curves_: Curves
    best_epoch_: int | None
    # Models of earlier releases have none of these.
    window_: int | None = None
    subject_shape_: tuple[int, ...] = ()
    company_: np.ndarray | None = None
    by_length_: np.ndarray

    def __init__(
        self,
        module: str = "",
        arguments: Mapping[str, Any] | None = None,
        epochs: Annotated[int, limits.EPOCHS] = 30,
        batch_size: Annotated[int, limits.BATCH_SIZE] = 64,
        learning_rate: Annotated[float, limits.POSITIVE] = 1e-3,
        device: Device = "auto",
        random_state: int = 0,
        *,
        optimizer: Annotated[Literal["adam", "adamw", "sgd"], limits.one_of(OPTIMIZERS)] = "adam",
        weight_decay: Annotated[float, limits.SHARE] = 0.0,
        schedule: Annotated[
            Literal["cosine", "constant"], limits.one_of(["cosine", "constant"])
        ] = "cosine",
        max_gradient_norm: Annotated[float | None, limits.optional(limits.POSITIVE)] = None,
        mixed_precision: Annotated[bool, limits.one_of([True, False])] = True,
        patience: Annotated[int | None, limits.optional(limits.EPOCHS)] = None,
        validation_share: Annotated[float, _STOPPING_SHARE] = 0.2,
        window: Annotated[int | None, limits.optional(limits.whole(10, 50_000))] = None,
    ) -> None:
        self.module = module
        self.arguments = arguments
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.device = device
        self.random_state = random_state
        self.optimizer = optimizer
        self.weight_decay = weight_decay
        self.schedule = schedule
        self.max_gradient_norm = max_gradient_norm
        self.mixed_precision = mixed_precision
        self.patience = patience
        self.validation_share = validation_share
        self.window = window

    def require_right_outputs(self, axes: int) -> None:
        """Tries made-up subjects with that many axes, before any data is read."""
        batch = torch.ones(3, *[_TRIAL_WIDTH] * axes)
        try:
            with torch.random.fork_rng([]), torch.no_grad():
                network = import_own_class(self.module)(_TRIAL_WIDTH, **(self.arguments or {}))
                outputs = network.eval()(batch)
        except Exception:
            return  # It may need the real sizes, so its first fit has to show.
        if isinstance(outputs, Tensor) and outputs.ndim == 2 and len(outputs) == len(batch):
            self._outputs(lambda _: outputs, batch)

    def _training_inputs(self, X: Any) -> Inputs:
        limits.check_settings(self)
        self.seed_ = checked_seed(self.random_state)
        inputs: Inputs
        if not is_list_of_tables(X):
            inputs = training_features(self, X, np.float32)
        elif isinstance(X, list | tuple):
            inputs = Windows(X, self.window)
            self._require_volumes(inputs, inputs.shape[1])
        else:
            inputs = checked_tensors(X)
        self.window_ = inputs.shape[1] if isinstance(inputs, Windows) else None
        if self.window and not self.window_:
            raise UnusableInput("`window` is for a list of time series. Remove it.")
        self.subject_shape_, self.features_ = tuple(inputs.shape[1:]), inputs.shape[-1]
        return inputs

    def _set_aside(self, strata: np.ndarray, groups: np.ndarray | None) -> np.ndarray:
        """Whether each subject is for validation."""
        if not self.patience:
            return np.zeros(len(strata), bool)
        part = stratified_folds(strata, _PARTS, self.seed_, groups)
        # Evenly spaced parts, as a small cohort fills them in order, one stratum after another.
        count = round(_PARTS * self.validation_share)
        held = np.isin(part, np.arange(count) * _PARTS // count)
        if min(held.sum(), (~held).sum()) < 2:
            raise TrainingError("There are too few subjects to set some aside. Remove `patience`.")
        return held

    def _train(self, inputs: Inputs, targets: np.ndarray, held: np.ndarray) -> None:
        size = max(*inputs.shape, int(np.prod(inputs.shape[1:])))
        with (
            running_own_code(self.module),
            training_device(self.device, self.seed_, size) as device,
        ):
            network = self._build().to(device)
            if not list(network.parameters()):
                raise TrainingError(f"{self.module} has no weights to train. Check `module`.")
            wanted = torch.tensor(targets, dtype=torch.float32, device=device)
            # Vectors stay on the device. Larger inputs go there a batch at a time.
            vectors = torch.tensor(inputs, device=device) if len(inputs.shape) == 2 else None
            generator = np.random.default_rng(self.seed_)

            def batch(rows: Tensor) -> Tensor:
                if vectors is not None:
                    return vectors[rows]
                subjects = rows.cpu().numpy()
                if isinstance(inputs, Windows) and network.training:
                    return torch.from_numpy(inputs.drawn(subjects, generator)).to(device)
                return torch.from_numpy(inputs[subjects]).to(device)

            def loss(rows: Tensor) -> Tensor:
                parts = rows.tensor_split(max(1, len(rows) // self.batch_size))
                with nullcontext() if network.training else NoDropout():
                    outputs = [self._outputs(network, batch(part)) for part in parts]
                return self._loss(torch.cat(outputs), wanted[rows])

            rows, aside = (torch.tensor(np.flatnonzero(s), device=device) for s in (~held, held))
            self.curves_ = train(
                network,
                loss,
                self._optimizer(network, device),
                rows,
                epochs=self.epochs,
                batch_size=self.batch_size,
                validation_rows=aside if self.patience else None,
                patience=self.patience,
                anneal=self.schedule == "cosine",
                mixed_precision=self.mixed_precision,
            )
        losses = self.curves_.get("validation_loss")
        self.best_epoch_ = len(losses) - int(np.argmin(losses[::-1])) if losses else None
        self.state_ = {
            name: tensor.cpu().numpy().copy() for name, tensor in network.state_dict().items()
        }
        self._prepare_scoring(inputs)

    def _optimizer(self, network: nn.Module, device: torch.device) -> torch.optim.Optimizer:
        make = OPTIMIZERS[self.optimizer]
        optimizer = make(network.parameters(), self.learning_rate, device, self.weight_decay)
        if norm := self.max_gradient_norm:

            def clip(*_: Any) -> None:
                nn.utils.clip_grad_norm_(network.parameters(), norm)

            optimizer.register_step_pre_hook(clip)
        return optimizer

    def _prepare_scoring(self, inputs: Inputs) -> None:
        some = np.unique(np.linspace(0, len(inputs) - 1, _REFERENCE_SUBJECTS, dtype=int))
        with self._scorer() as score:
            score.find_company(inputs[some])
            self.company_ = score.company
            self.by_length_ = np.empty((0, 3))
            # A stated `window` is kept to: it refuses shorter scans.
            if isinstance(inputs, Windows) and not self.window:
                self.by_length_ = scores_by_length(score, inputs, some)

    def _new_scores(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        inputs: Inputs
        if len(self.subject_shape_) < 2:
            inputs = new_features(self, X, np.float32)
        else:
            inputs = Windows(X, self.window_) if self.window_ else checked_tensors(X)
            if inputs.shape[1:] != self.subject_shape_:
                raise UnusableInput(
                    f"Expected subjects of shape {self.subject_shape_}, got {inputs.shape[1:]}."
                )
        return self._scores(inputs, np.arange(len(inputs)))

    def _scores(self, inputs: Inputs, subjects: np.ndarray) -> np.ndarray:
        with self._scorer() as score:
            if isinstance(inputs, Windows):
                self._require_volumes(inputs, self.least_volumes)
                return window_scores(score, inputs, subjects, self.by_length_)
            if not self.subject_shape_:
                self._allow_for_earlier_release(score)
            return np.array([score(inputs[subject]) for subject in subjects], np.float32)

    def _allow_for_earlier_release(self, score: LoneScorer) -> None:
        """Such a model stored no company. Noise will do, unless the company changes a score."""
        noise = np.random.default_rng(0).standard_normal((8, self.features_), np.float32) / 4
        if score.mixes(noise):
            raise TrainingError(
                f"{self.module} mixes its batch, so this model's scores would depend on who else "
                "is scored. Fit it again with `abide run`."
            )
        score.find_company(noise)

    @property
    def least_volumes(self) -> int:
        """What a scan's longest run must have for the fitted model to score it."""
        return int(self.by_length_[:, 0].min(initial=self.window_)) if self.window_ else 0

    def _require_volumes(self, inputs: Windows, least: int) -> None:
        if (shortest := inputs.lengths.min()) < least:
            raise UnusableInput(
                f"A scan has {shortest} volumes in its longest run, and {self.module} needs "
                f"{least}. Leave the scan out, or train with `window = {shortest}`."
            )

    @contextmanager
    def _scorer(self) -> Iterator[LoneScorer]:
        # Seeded as in training, for whatever the module draws but leaves out of its state.
        # Models of earlier releases have no `seed_`.
        seed = getattr(self, "seed_", self.random_state)
        with running_own_code(self.module), training_device("cpu", seed):
            network = self._build()
            try:
                network.load_state_dict({k: torch.tensor(v) for k, v in self.state_.items()})
            except RuntimeError as error:
                raise TrainingError(
                    f"The stored weights no longer fit {self.module}. Fit the model again."
                ) from error
            yield LoneScorer(network, self._outputs, seed, self.company_)

    def _build(self) -> nn.Module:
        build = import_own_class(self.module)
        if not (isinstance(build, type) and issubclass(build, nn.Module)):
            raise TrainingError(
                f"`module` must name a torch.nn.Module class; {self.module} is not."
            )
        try:
            return build(self.features_, **(self.arguments or {}))
        except TypeError as error:
            raise TrainingError(
                f"Cannot call {self.module}({self.features_}, **arguments): {error}. "
                "Check `arguments`."
            ) from error

    def _outputs(self, network: Callable[[Tensor], Any], batch: Tensor) -> Tensor:
        """One number for each subject."""
        outputs, subjects = network(batch), len(batch)
        if isinstance(outputs, Tensor):
            found = f"shape {tuple(outputs.shape)}"
            # `squeeze()` takes the subjects' axis from a batch of one.
            if outputs.shape[:1] == (subjects,) or subjects == 1:
                columns = outputs.float().reshape(subjects, -1)
                if columns.shape[1] == 1:
                    return columns[:, 0]
                if columns.shape[1] == 2 and isinstance(self, BinaryClassifier):
                    return columns[:, 1] - columns[:, 0]
        else:
            found = f"a {type(outputs).__name__}"
        raise TrainingError(
            f"{self.module} returned {found} for {subjects} subjects. "
            f"It must return a tensor with {self._expected} for each."
        )


class ModuleClassifier(BinaryClassifier, _OwnModule):
    __doc__ = _OwnModule.__doc__

    _expected = "one or two logits"
    _loss = staticmethod(functional.binary_cross_entropy_with_logits)
    threshold_ = 0.0

    def fit(self, X: Any, y: np.ndarray, groups: np.ndarray | None = None) -> Self:
        inputs = self._training_inputs(X)
        labels, groups = self._fit_labels(y, groups, len(inputs))
        held = self._set_aside(labels, groups)
        self._train(inputs, labels, held)
        self.threshold_, self.calibrator_ = 0.0, None
        # No weight was trained on the validation subjects, so they spare a refit for calibration.
        if len(np.unique(labels[held])) == 2:
            scores = self._scores(inputs, np.flatnonzero(held))
            self.threshold_ = float(class_midpoint(scores, labels[held]))
            self.calibrator_ = Calibrator().fit(scores - self.threshold_, labels[held])
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """The (subjects,) log-odds of `classes_[1]`."""
        return self._new_scores(X) - self.threshold_


class ModuleRegressor(Regressor, _OwnModule):
    """As `ModuleClassifier`. The module returns one number, and learns the standardized target."""

    _expected = "one number"
    _loss = staticmethod(functional.mse_loss)

    def fit(self, X: Any, y: np.ndarray, groups: np.ndarray | None = None) -> Self:
        inputs = self._training_inputs(X)
        values, groups = self._fit_labels(y, groups, len(inputs))
        self.mean_, self.spread_ = float(values.mean()), float(values.std())
        held = self._set_aside(quartiles(values), groups)
        self._train(inputs, (values - self.mean_) / (self.spread_ or 1), held)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The (subjects,) values, in the target's units."""
        return self._new_scores(X).astype(np.float64) * self.spread_ + self.mean_

"""What all trainers share: scikit-learn's conventions around `_train(examples) -> Network`."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from ..arrays import Array
from ..errors import require
from ..examples import Examples
from ..features import Feature, quantise
from ..network import Network


class NetworkEstimator(BaseEstimator):
    """A subclass has `_train`, and keyword settings that include `cells` and `random_state`."""

    random_state: Any

    def _train(self, examples: Examples, rng: np.random.Generator) -> Network:
        raise NotImplementedError

    def _targets(self, y: Array) -> dict[str, Any]:
        """The `task`, `targets` and `classes` of the examples."""
        raise NotImplementedError

    def fit(self, X: Any, y: Any) -> Self:
        """Train on rows of numbers, or on images shaped `(rows, height, width)`."""
        return self.fit_examples(self._examples(X, y))

    def fit_examples(self, examples: Examples) -> Self:
        """Train on rows that are already codes."""
        seed = check_random_state(self.random_state).randint(1 << 31)
        self.network_ = self._train(examples, np.random.default_rng(seed))
        return self

    def _examples(self, X: Any, y: Any) -> Examples:
        image = X.shape[1:] if getattr(X, "ndim", 2) == 3 else None
        outputs = getattr(y, "columns", [getattr(y, "name", None) or "label"])
        values, y = validate_data(self, _flat(X), y, multi_output=True)
        names = getattr(self, "feature_names_in_", [f"x{k}" for k in range(values.shape[1])])
        features = _covering(names, values, image is not None)
        targets = self._targets(y)
        if len(outputs) != (count := targets["targets"].shape[1]):
            outputs = [f"y{k}" for k in range(count)]
        codes = quantise(features, values)
        return Examples(features, codes, names=tuple(map(str, outputs)), image=image, **targets)

    def _codes(self, X: Any) -> Array:
        check_is_fitted(self)
        return self.network_.quantise(validate_data(self, _flat(X), reset=False))


class NetworkClassifier(ClassifierMixin, NetworkEstimator):
    """One column of labels gives a vote; several columns of 0 and 1 give bits."""

    def _targets(self, y: Array) -> dict[str, Any]:
        if y.ndim == 2 and y.shape[1] > 1:
            require(np.isin(y, (0, 1)).all(), "several label columns must each hold only 0 and 1")
            self.classes_ = np.arange(y.shape[1])
            return {"task": "bits", "targets": y.astype(np.int64)}
        y = column_or_1d(y, warn=True)
        check_classification_targets(y)
        self.classes_, index = np.unique(y, return_inverse=True)
        return {"task": "vote", "targets": index[:, None], "classes": tuple(self.classes_.tolist())}

    def predict(self, X: Any) -> Array:
        codes = self._codes(X)
        return self.network_.head.decode(self.network_.evaluate(codes))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()  # type: ignore[no-untyped-call]
        tags.classifier_tags.multi_label = True
        tags.input_tags.three_d_array = True
        return tags


class NetworkRegressor(RegressorMixin, NetworkEstimator):
    """Each column of numbers gives a level."""

    def _targets(self, y: Array) -> dict[str, Any]:
        return {"task": "levels", "targets": y.astype(np.float64).reshape(len(y), -1)}

    def predict(self, X: Any) -> Array:
        codes = self._codes(X)
        return self.network_.head.decode(self.network_.evaluate(codes))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()  # type: ignore[no-untyped-call]
        tags.target_tags.multi_output = True
        return tags


def _flat(X: Any) -> Any:
    return X.reshape(len(X), -1) if getattr(X, "ndim", 2) == 3 else X


def _covering(names: Sequence[str], values: Array, is_image: bool) -> tuple[Feature, ...]:
    if is_image:  # every pixel gets one width, even a corner that is always dark
        pixel = Feature.covering("", np.array([values.min(), values.max(), values.flat[0]]), 8)
        return tuple(Feature(name, pixel.bits, pixel.scale, pixel.offset) for name in names)
    return tuple(
        Feature.covering(name, column) for name, column in zip(names, values.T, strict=True)
    )

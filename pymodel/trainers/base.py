"""What all trainers share: scikit-learn's conventions around `_train(dataset) -> Network`."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Self

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import check_array, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, check_X_y, column_or_1d, validate_data

from lutwise.errors import require
from lutwise.pymodel.arrays import Array, Floats, Ints
from lutwise.pymodel.coding import dataframe_columns, encode, is_dataframe
from lutwise.pymodel.confidence import decision_scores, probabilities
from lutwise.pymodel.data.dataset import ClassWeight, Dataset
from lutwise.pymodel.data.inputs import read_inputs
from lutwise.pymodel.data.labels import warn_of_twins
from lutwise.pymodel.heads import Vote
from lutwise.pymodel.layers import Encoder, Layer
from lutwise.pymodel.names import match
from lutwise.pymodel.network import Network
from lutwise.pymodel.reading.arrays import Scan, frame_inputs

from .calibration import calibrated

_CLASS_STRIDE = 32


class NetworkEstimator(BaseEstimator):
    """A subclass has `_train`, and keyword settings that include `cells` and `random_state`."""

    random_state: Any
    scan: Scan = None  # a setting of the families that can scan
    class_weight: ClassWeight = None  # a setting of classifiers only
    get_params: Callable[..., dict[str, Any]]
    set_params: Callable[..., Self]

    def _train(self, dataset: Dataset, rng: np.random.Generator) -> Network:
        raise NotImplementedError

    def _targets(self, y: Array) -> dict[str, Any]:
        """The `task`, `targets` and `classes` of the dataset."""
        raise NotImplementedError

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train on rows of numbers, a frame, or images shaped `(rows, height, width)`.

        `sample_weight` is how much each row counts. A row of weight 0 is left out.
        """
        dataset = self._dataset(self._checked(X, reset=True), y)
        return self._fit(dataset.weighted(sample_weight, self.class_weight))

    def fit_dataset(self, dataset: Dataset) -> Self:
        """Train on rows that are already codes."""
        require(
            not dataset.frame or "scan" in self.get_params(),
            "only the lut and sparse families can scan series, windows and pictures; choose one",
        )
        vars(self).pop("feature_names_in_", None)
        self._describe(dataset, np.array(dataset.classes or 0).dtype)
        return self._fit(dataset.weighted(None, self.class_weight))

    def predict(self, X: Any) -> Array:
        codes = self._codes(X)
        return self.network_.head.decode(self.network_.evaluate(codes))

    def _fit(self, dataset: Dataset) -> Self:
        dataset = without_weightless_rows(dataset)
        network = self._train(dataset, np.random.default_rng(self._seed()))
        layers = [_with_exact_gaps(layer, dataset) for layer in network.layers]
        network = replace(network, layers=layers, image=dataset.image)
        network = replace(network, group=dataset.group, scaled=dataset.scaled)
        is_calibrated = getattr(network.head, "temperatures", ())
        self.network_ = network if is_calibrated else calibrated(network, dataset)
        return self

    def _seed(self) -> int:
        return int(check_random_state(self.random_state).randint(1 << 31))

    def _checked(self, X: Any, reset: bool = False) -> Any:
        """A frame as it is, or an array of numbers. With `reset`, its columns are noted."""
        if self.scan:
            return check_array(X, allow_nd=True, ensure_all_finite=False)
        if is_dataframe(X) and not issparse(X):  # one kind of sparse matrix is a dict
            if reset:
                names = [*X] if isinstance(X, dict) else getattr(X, "column_names", [*X.columns])
                vars(self).pop("feature_names_in_", None)
                if all(isinstance(name, str) for name in names):
                    self.feature_names_in_ = np.array(names, object)
            return X
        # scikit-learn's checks take longer than answering a row, so a plain array skips them.
        is_plain = type(X) is np.ndarray and X.dtype.kind in "biuf" and X.ndim in (2, 3) and X.size
        is_unnamed = not hasattr(self, "feature_names_in_")
        if is_plain and is_unnamed and (reset or X[0].size == self.n_features_in_):
            return X
        is_images = getattr(X, "ndim", 2) == 3
        flat = X.reshape(len(X), -1) if is_images else X
        values = validate_data(self, flat, reset=reset, ensure_all_finite=False)
        return values.reshape(X.shape) if is_images else values

    def _dataset(self, X: Any, y: Any) -> Dataset:
        """The dataset of rows that have been `_checked`."""
        if is_dataframe(y):
            names = tuple(name for name, _ in dataframe_columns(y))
        else:
            names = (str(getattr(y, "name", None) or "label"),)
        inputs = frame_inputs(X, self.scan) if self.scan else read_inputs(X)
        y = y.to_numpy() if hasattr(y, "to_numpy") else y  # scikit-learn would make Int64 float
        is_plain = type(y) is np.ndarray and y.dtype.kind in "biuU"
        if not (is_plain and y.shape == inputs["codes"].shape[:1]):
            _, y = check_X_y(inputs["codes"], y, allow_nd=True, multi_output=True, estimator=self)
        targets = self._targets(y)
        if len(names) != (count := targets["targets"].shape[1]):
            names = tuple(f"y{k}" for k in range(count))
        dataset = Dataset(**inputs, **targets, names=names)
        self._describe(dataset, y.dtype)
        return dataset

    def _describe(self, dataset: Dataset, label_dtype: np.dtype[Any]) -> None:
        """Note what is taken and given. Labels are given in the type that they came in."""
        self.n_features_in_ = len(dataset.features)
        self._output_names, self._label_dtype = dataset.names, label_dtype
        if dataset.task == "vote":
            self.classes_ = np.array(dataset.classes, label_dtype)
        elif dataset.task == "bits":
            self.classes_ = np.arange(len(dataset.names))

    def _codes(self, X: Any) -> Ints:
        """A frame is matched by name."""
        check_is_fitted(self)
        if self.network_.pools:
            return self.network_.quantise(X)
        return encode(self.network_.features, self._checked(X), self.network_.image)

    def _in_order(self, y: Any) -> Any:
        """A frame of several outputs, with its columns as they were in training."""
        check_is_fitted(self)
        if not is_dataframe(y) or len(self._output_names) == 1:
            return y
        names, columns = zip(*dataframe_columns(y), strict=True)
        places = [place for place in match(self._output_names, names, "y") if place is not None]
        if not places:
            return y
        require(len(places) == len(self._output_names), f"y needs the columns {self._output_names}")
        return np.column_stack([columns[place] for place in places])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()  # type: ignore[no-untyped-call]
        tags.input_tags.allow_nan = True
        return tags


class NetworkClassifier(ClassifierMixin, NetworkEstimator):
    """One column of labels gives a vote; several columns of 0 and 1 give bits."""

    def predict(self, X: Any) -> Array:
        codes = self._codes(X)
        return self._labels(self.network_.evaluate(codes), isinstance(self.network_.head, Vote))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of rows that are wholly right."""
        y = self._in_order(y)
        return float(accuracy_score(y, self.predict(X), sample_weight=sample_weight))

    def decision_function(self, X: Any) -> Floats:
        """The scores behind the answers, in the network's own whole units.

        Each class has a column, and the highest wins. For two classes there is one score, the
        second's lead. Each yes/no output has a column, and is 1 where its score is above 0.
        """
        codes = self._codes(X)
        scores, head = decision_scores(self.network_, codes), self.network_.head
        is_binary = isinstance(head, Vote) and len(head.classes) == 2
        return scores[:, 1] - scores[:, 0] if is_binary else scores

    def predict_proba(self, X: Any) -> Floats:
        """The probability of each of `classes_`, or that each yes/no output is 1.

        These are the scores under a temperature that was fitted on held-out rows.
        """
        codes = self._codes(X)
        return probabilities(self.network_, codes)

    def _labels(self, outputs: Ints, is_vote: bool) -> Array:
        return self.classes_[outputs[:, 0]] if is_vote else outputs.astype(self._label_dtype)

    def _targets(self, y: Array) -> dict[str, Any]:
        if y.ndim == 2 and y.shape[1] > 1:
            require(np.isin(y, (0, 1)).all(), "several label columns must each hold only 0 and 1")
            return {"task": "bits", "targets": y.astype(np.int64)}
        y = y if y.ndim == 1 else column_or_1d(y, warn=True)
        require(y.dtype != object or None not in y, "a label is missing; drop its row")
        if y.dtype.kind not in "biuU":
            check_classification_targets(y)
        classes = np.unique(y[::_CLASS_STRIDE])  # sorting all of a column of text is slow
        targets = classes.searchsorted(y)
        if (is_other := targets == classes.searchsorted(y, "right")).any():
            classes = np.union1d(classes, y[is_other])
            targets = classes.searchsorted(y)
        warn_of_twins([label for label in classes.tolist() if isinstance(label, str)])
        return {"task": "vote", "targets": targets[:, None], "classes": tuple(classes.tolist())}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()  # type: ignore[no-untyped-call]
        tags.classifier_tags.multi_label = True
        tags.input_tags.three_d_array = True
        return tags


class NetworkRegressor(RegressorMixin, NetworkEstimator):
    """Each column of numbers gives a level."""

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R², the share of the variance that is explained."""
        return float(r2_score(self._in_order(y), self.predict(X), sample_weight=sample_weight))

    def _targets(self, y: Array) -> dict[str, Any]:
        return {"task": "levels", "targets": y.astype(np.float64).reshape(len(y), -1)}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()  # type: ignore[no-untyped-call]
        tags.target_tags.multi_output = True
        return tags


def without_weightless_rows(dataset: Dataset) -> Dataset:
    if dataset.weights is None or dataset.weights.all():
        return dataset
    return dataset.take(dataset.weights > 0)


def _with_exact_gaps(layer: Layer, dataset: Dataset) -> Layer:
    """A cut that only missing values passed in training must not let a large reading pass too."""
    if not isinstance(layer, Encoder):
        return layer
    cuts = layer.cuts.copy()
    for k, feature in enumerate(dataset.features):
        if feature.nullable:
            codes = dataset.codes[..., k]
            largest = codes.max(where=codes < feature.top, initial=0)
            cuts[(layer.wires == k) & (cuts >= largest) & (cuts < feature.top)] = feature.highest
    return replace(layer, cuts=cuts)

"""What the WiSARD estimators share: learning at once or in batches, forgetting, and saving."""

from dataclasses import fields, replace
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from lutwise.errors import InputError, require
from lutwise.files import PathLike
from lutwise.pymodel.arrays import Array, Ints
from lutwise.pymodel.coding import encode
from lutwise.pymodel.data.dataset import ClassWeight, Dataset
from lutwise.pymodel.features import quantise
from lutwise.pymodel.network import Network
from lutwise.pymodel.trainers.base import NetworkEstimator, without_weightless_rows
from lutwise.pymodel.tuples import Tuples

from . import archive
from .budget import network_of
from .model import Model
from .replay import MAX_BYTES, ReplayBuffer, Rows, read_values
from .state import Fitted, fitted_from, fitted_state, settings_from, settings_state
from .tuple_settings import TupleSettings


class NoNetworkError(InputError, AttributeError):
    """No circuit runs this model. As for any attribute that is absent, `hasattr` says False."""


class WisardEstimator(NetworkEstimator):
    """A subclass has the settings of `TupleSettings`, `_empty_model` and `_batch_targets`."""

    hashes = 1
    _fitted: Fitted
    _network: Network | None

    def _empty_model(self, tuples: Tuples, schema: Dataset, rng: np.random.Generator) -> Model:
        raise NotImplementedError

    def _batch_targets(self, y: Any, may_be_new: bool) -> Array:
        """The `targets` of later rows."""
        raise NotImplementedError

    @property
    def _has_circuit(self) -> bool:
        """Whether a circuit can run these settings."""
        return True

    @property
    def model_(self) -> Model:
        """The tables. If later batches have outgrown them, they are fitted again first."""
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        model, replay, _, seed = self._fitted
        if replay.is_stale:
            dataset = replay.dataset(model.schema)
            self._build(dataset, ReplayBuffer(dataset.features, replay.rows), seed)
        return self._fitted.model.tuned()

    @property
    def network_(self) -> Network:  # type: ignore[override]
        """The same model for a chip, as it stands now. If none can run it, the error says why."""
        model = self.model_
        if self._network is None:
            try:
                self._network = network_of(model, self._fitted.budget)
            except InputError as error:
                raise NoNetworkError(str(error)) from None
        return self._network

    @property
    def mapping_(self) -> Ints:
        """The bits that address each RAM, numbered `feature * levels + level`."""
        return self.model_.rams.tuples.mapping

    def save(self, path: PathLike) -> None:
        """Write the whole estimator, which after `load` can go on learning and forgetting.

        The file holds the rows that it has kept. For a chip, save `network_` instead.
        """
        check_is_fitted(self)
        names = vars(self).get("feature_names_in_")
        state = {
            "estimator": type(self).__name__,
            "settings": settings_state(self.get_params()),
            "feature_names": None if names is None else names.tolist(),
            "label_dtype": self._label_dtype.str,
            "fitted": fitted_state(self._fitted),
        }
        archive.write(state, path)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Read what `save` wrote, or a pickle from lutwise 0.1. No code in the file is run."""
        with archive.reading(path) as state:
            kind = state["estimator"]
            require(kind == cls.__name__, f"it holds a {kind}, so use {kind}.load")
            self = cls(**settings_from(state["settings"]))
            self._fitted, self._network = fitted_from(state["fitted"]), None
            self._describe(self._fitted.model.schema, np.dtype(state["label_dtype"]))
            if state["feature_names"] is not None:
                self.feature_names_in_ = np.array(state["feature_names"], object)
        return self

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Start afresh on rows of numbers, a frame, or images shaped `(rows, height, width)`.

        `sample_weight` is how much each row counts; one of the median weight counts once.
        """
        X = self._checked(X, reset=True)
        return self._start(X, self._dataset(X, y).weighted(sample_weight, self.class_weight))

    def _fit(self, dataset: Dataset) -> Self:
        return self._build(dataset, ReplayBuffer(dataset.features), self._seed())

    def _start(self, X: Any, dataset: Dataset) -> Self:
        _, values = read_values(dataset.features, X)
        # Given tuples of plain bits suit any rows, so those need never be fitted again.
        is_final = values.dtype == np.bool_ and not self._tuple_settings().searches
        keeps = not is_final and values.nbytes <= MAX_BYTES
        rows = Rows(*map(np.array, Rows.of(values, dataset))) if keeps else None
        return self._build(dataset, ReplayBuffer(dataset.features, rows), self._seed())

    def _build(self, dataset: Dataset, replay: ReplayBuffer, seed: int) -> Self:
        settings, dataset = self._tuple_settings(), without_weightless_rows(dataset)
        rng = np.random.default_rng(seed)
        sample_seed = rng.integers(1 << 31)  # so that every candidate holds out the same rows

        def empty(tuples: Tuples) -> Model:
            return self._empty_model(tuples, dataset, np.random.default_rng(sample_seed))

        model, budget = settings.trained(dataset, empty, rng), settings.budget
        network = network_of(model.tuned(), budget) if budget else None
        self._fitted, self._network = Fitted(model, replay, budget, seed), network
        return self

    def _tuple_settings(self) -> TupleSettings:
        names = [field.name for field in fields(TupleSettings)][:-1]
        return TupleSettings(**{n: getattr(self, n) for n in names}, has_circuit=self._has_circuit)

    def _partial_fit(self, X: Any, y: Any, sample_weight: Any) -> None:
        if not self.__sklearn_is_fitted__():
            X = self._checked(X, reset=True)
            dataset = self._dataset(X, y)
            self._start(X, dataset.weighted(sample_weight, self._batch_class_weight(dataset)))
            return
        model, replay, *_ = self._fitted
        features, values = read_values(replay.features, self._checked(X))
        replay.check(features, values, model.rows)
        batch = self._batch(values, y, sample_weight, may_be_new=True)
        model.learn(without_weightless_rows(batch))
        replay.add(features, Rows.of(values, batch))
        self._network = None
        if replay.is_full:
            features = self.model_.schema.features
            self._fitted = self._fitted._replace(replay=ReplayBuffer(features))

    def _forget(self, X: Any, y: Any, sample_weight: Any) -> Self:
        model, replay = self.model_, self._fitted.replay
        _, values = read_values(replay.features, self._checked(X))
        batch = self._batch(values, y, sample_weight, may_be_new=False)
        found = replay.find(Rows.of(values, batch))
        model.forget(without_weightless_rows(batch))
        replay.remove(found)
        self._network = None
        return self

    def _batch(self, values: Array, y: Any, sample_weight: Any, may_be_new: bool) -> Dataset:
        require(np.shape(y)[:1] == values.shape[:1], f"y must have {len(values)} rows, as X has")
        targets = self._batch_targets(self._in_order(y), may_be_new)
        schema = self._fitted.model.schema  # only now, since the targets may have added classes
        codes = self._as_codes(values)
        codes = quantise(schema.features, values) if codes is None else codes
        batch = replace(schema, codes=codes, targets=targets, weights=None)
        return batch.weighted(sample_weight, self._batch_class_weight(batch))

    def _batch_class_weight(self, batch: Dataset) -> ClassWeight:
        require(
            self.class_weight != "balanced",
            'class_weight="balanced" needs all the rows at once; to learn or forget in batches, '
            "give a weight for each label, such as class_weight={0: 1, 1: 30}",
        )
        if isinstance(self.class_weight, dict):  # some of its classes may be yet to come
            return {label: self.class_weight.get(label, 1) for label in batch.classes}
        return self.class_weight

    def _codes(self, X: Any) -> Ints:
        schema = self.model_.schema
        is_plain = type(X) is np.ndarray and X.shape[1:] in ((self.n_features_in_,), schema.image)
        codes = self._as_codes(X.reshape(len(X), -1)) if is_plain and len(X) else None
        return encode(schema.features, self._checked(X), schema.image) if codes is None else codes

    def _as_codes(self, values: Array) -> Ints | None:
        """Bits or bytes that are plainly codes already. Encoding takes longer than answering."""
        top = self._fitted.model.raw_top
        if values.dtype == np.bool_:
            return values.view(np.uint8) if top == 1 else None
        is_in_range = top and values.dtype == np.uint8 and top // 16 <= values.max() <= top
        return values if is_in_range else None

    def _scores(self, X: Any) -> Array:
        codes = self._codes(X)
        return self._fitted.model.scores(codes)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_fitted")

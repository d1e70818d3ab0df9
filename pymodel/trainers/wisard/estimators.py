"""WiSARD (Aleksander et al., 1984): random n-tuples that learn each row by one write."""

from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.utils.multiclass import unique_labels
from sklearn.utils.validation import check_array, column_or_1d

from lutwise.errors import require
from lutwise.files import PathLike
from lutwise.pymodel.arrays import Array, Floats, Ints
from lutwise.pymodel.confidence import to_probabilities
from lutwise.pymodel.data.dataset import ClassWeight, Dataset
from lutwise.pymodel.heads import MAX_CLASSES
from lutwise.pymodel.trainers.base import NetworkClassifier, NetworkRegressor
from lutwise.pymodel.tuples import Tuples

from .base import WisardEstimator
from .clusters import Clusters, Growth
from .discriminators import Discriminators
from .regression import Regression

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class _Classifier(WisardEstimator, NetworkClassifier):
    bleach: Any
    model_: Discriminators

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Learn more rows, of known or new classes. `classes` may name some yet to come.

        If they are unlike the earlier rows, it fits all of them again when it is next used. A
        model that has not kept its rows refuses such a batch.
        """
        self._partial_fit(X, y, sample_weight)
        if classes is not None:
            self._admit(classes)
        return self

    def predict(self, X: Any) -> Array:
        choices = self._scores(X).argmax(axis=-1)
        return self._labels(choices, self._fitted.model.schema.task == "vote")

    def votes(self, X: Any) -> Ints:
        """The RAMs that answer for each class: `[row, class]`, or `[row, output, no or yes]`."""
        votes = self._scores(X)
        return votes[:, 0] if self.model_.schema.task == "vote" else votes

    def decision_function(self, X: Any) -> Floats:
        """Votes by class. Between two classes, or no and yes, the second's lead."""
        votes = self.votes(X).astype(np.float64)
        return votes[..., 1] - votes[..., 0] if votes.shape[-1] == 2 else votes

    def predict_proba(self, X: Any) -> Floats:
        """The probability of each of `classes_`, or that each yes/no output is 1.

        These are the votes under a temperature that is fitted on rows held out one at a time.
        """
        votes, model = self._scores(X), self.model_
        is_vote = model.schema.task == "vote"
        return to_probabilities(model.decision_scores(votes), model.vote_temperatures, is_vote)

    @property
    def bleach_(self) -> Ints:
        """For each discriminator, the count that an address must exceed to vote."""
        return self.model_.bleach

    def mental_images(self) -> Floats:
        """For each discriminator, the share of each feature's bits that were 1 in its rows.

        They are read from the tables alone, and shaped as images if the rows were.
        """
        rams = self.model_.rams
        images = rams.ones().mean(axis=-1) / rams.totals.clip(1e-300)[:, None]
        return np.asarray(images.reshape(-1, *(self.model_.schema.image or images.shape[1:])))

    def draw_mental_images(self, path: PathLike | None = None) -> "Figure":  # noqa: UP037
        """A picture of the mental images, also saved if a path is given."""
        from .mental_images import draw  # matplotlib is slow to load

        images, schema, used = self.mental_images(), self.model_.schema, self.model_.rams.totals > 0
        if images.ndim == 2 and (side := int(images.shape[1] ** 0.5)) ** 2 == images.shape[1] > 36:
            images = images.reshape(-1, side, side)  # images that came flattened
        names = schema.classes or [f"{name} = {bit}" for name in schema.names for bit in (0, 1)]
        titles = np.repeat([str(name) for name in names], self.model_.clusters)
        return draw(images[used], titles[used].tolist(), path)

    @property
    def _has_circuit(self) -> bool:
        return not isinstance(self.bleach, str) or self.bleach != "ties"

    def _batch_targets(self, y: Any, may_be_new: bool) -> Array:
        if self._fitted.model.schema.task == "bits":
            bits, outputs = np.asarray(y), len(self.classes_)
            require(
                bits.shape[1:] == (outputs,) and np.isin(bits, (0, 1)).all(),
                f"y must have {outputs} columns of 0 and 1, as it had at first",
            )
            return bits.astype(np.int64)
        if may_be_new:
            self._admit(y)
        places = {label: k for k, label in enumerate(self._fitted.model.schema.classes)}
        labels = _listed_labels(y)
        unknown = [label for label in labels if label not in places]
        require(not unknown, f"the class {unknown[:1]} was never learned")
        return np.array([places[label] for label in labels])[:, None]

    def _admit(self, y: Any) -> None:
        """Add the classes that are new."""
        model, replay, *_ = self._fitted
        assert isinstance(model, Discriminators)
        if (known := model.schema.classes) and (new := set(_listed_labels(y)) - set(known)):
            classes = unique_labels(self.classes_, list(new))
            require(len(classes) <= MAX_CLASSES, f"the limit is {MAX_CLASSES} classes")
            require(
                np.ndim(self.bleach) == 0, "bleach has no number for a new class; give one for all"
            )
            model.add_classes(tuple(classes.tolist()))
            replay.renumber_classes(classes.searchsorted(known))
            self._describe(model.schema, np.result_type(self._label_dtype, np.asarray(y)))
            self._network = None


class WisardClassifier(_Classifier):
    """Each class counts the addresses that its rows give; the class that knows a row best wins.

    With no settings, it is the best WiSARD that an iCEBreaker holds. With a `tuple_size` and no
    budget, it is the classic model: every input bit, split at random into tuples of that size.

    Args:
        tuple_size: bits in each address, up to 64.
        rams: how many tuples to draw. By default, enough to use each bit once.
        mapping: your own tuples, as lists of bits numbered `feature * levels + level`.
        thermometer: "quantile", "uniform" or "gaussian". A column of 0 and 1 is its own bit.
        levels: thermometer bits for each feature.
        bleach: the count that an address must exceed to vote: "tuned" on held-out rows, raised
            for each row on "ties", a number, or a number for each class.
        hash_bits: makes each RAM a counting Bloom filter, whose tables have this many address bits.
        hashes: tables in each Bloom filter, up to 4.
        cells: logic cells for the core. The best tuples of a random pool are kept, as many as fit.
        brams: block RAMs for the core; none if only `cells` is given.
        class_weight: "balanced", or a weight for each label; it multiplies `sample_weight`.
        random_state: the seed.
    """

    def __init__(
        self,
        tuple_size: int | None = None,
        *,
        rams: int | None = None,
        mapping: Any = None,
        thermometer: str = "quantile",
        levels: int | None = None,
        bleach: Any = "tuned",
        hash_bits: int | None = None,
        hashes: int = 1,
        cells: int | None = None,
        brams: int | None = None,
        class_weight: ClassWeight = None,
        random_state: Any = None,
    ) -> None:
        self.tuple_size, self.rams, self.mapping = tuple_size, rams, mapping
        self.thermometer, self.levels, self.bleach = thermometer, levels, bleach
        self.hash_bits, self.hashes = hash_bits, hashes
        self.cells, self.brams = cells, brams
        self.class_weight, self.random_state = class_weight, random_state

    def forget(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Take rows out of the tables, exactly. Give them the weights that they had."""
        return self._forget(X, y, sample_weight)

    def _empty_model(
        self, tuples: Tuples, schema: Dataset, rng: np.random.Generator
    ) -> Discriminators:
        return Discriminators(tuples, schema, rng, self.bleach)


class ClusWisardClassifier(_Classifier):
    """A WiSARD that starts another discriminator for a row unlike the rest of its class.

    Args:
        clusters: the most discriminators for one class.
        min_score: the share of a cluster's RAMs that must know a row for it to join.
        interval: rows over which that share grows by 1, so that large clusters get choosy. By
            default, a tenth of a cluster's even share of the rows, and 10 at least.
        tuple_size: bits in each address, up to 64.
        rams: how many tuples to draw. By default, enough to use each bit once.
        mapping: your own tuples, as lists of bits numbered `feature * levels + level`.
        thermometer: "quantile", "uniform" or "gaussian". A column of 0 and 1 is its own bit.
        levels: thermometer bits for each feature.
        bleach: the count that an address must exceed to vote: "tuned" on held-out rows, raised
            for each row on "ties", a number, or a number for each class.
        hash_bits: makes each RAM a counting Bloom filter, whose tables have this many address bits.
        cells: logic cells for the core. The best tuples of a random pool are kept, as many as fit.
        brams: block RAMs for the core; none if only `cells` is given.
        class_weight: "balanced", or a weight for each label; it multiplies `sample_weight`.
        random_state: the seed.
    """

    model_: Clusters

    def __init__(
        self,
        tuple_size: int | None = None,
        *,
        clusters: int = 3,
        min_score: float = 0.1,
        interval: float | None = None,
        rams: int | None = None,
        mapping: Any = None,
        thermometer: str = "quantile",
        levels: int | None = None,
        bleach: Any = "tuned",
        hash_bits: int | None = None,
        cells: int | None = None,
        brams: int | None = None,
        class_weight: ClassWeight = None,
        random_state: Any = None,
    ) -> None:
        self.clusters, self.min_score, self.interval = clusters, min_score, interval
        self.tuple_size, self.rams, self.mapping = tuple_size, rams, mapping
        self.thermometer, self.levels, self.bleach = thermometer, levels, bleach
        self.hash_bits = hash_bits
        self.cells, self.brams = cells, brams
        self.class_weight, self.random_state = class_weight, random_state

    def predict_cluster(self, X: Any) -> Ints:
        """The discriminator that knows each row best, numbered `class * clusters + cluster`."""
        codes = self._codes(X)
        return self.model_.nearest(codes)

    @property
    def _has_circuit(self) -> bool:
        return False  # comparing clusters is dear, so only a budget asks for it

    def _empty_model(self, tuples: Tuples, schema: Dataset, rng: np.random.Generator) -> Clusters:
        even_share = len(schema) / (len(schema.classes) or 2) / max(1, self.clusters)
        interval = max(10, even_share / 10) if self.interval is None else self.interval
        growth = Growth(self.clusters, self.min_score, interval)
        return Clusters(tuples, schema, rng, self.bleach, growth)


class WisardRegressor(WisardEstimator, NetworkRegressor):
    """Each address keeps the count and sum of its rows' targets; a prediction combines them.

    Args:
        mean: "summed", which a circuit runs; "pooled", the sums over the counts; or, of the
            entries' own means, the "median", "geometric", "harmonic" or "exponential" mean, or
            the power mean with this exponent.
        value_bits: bits that hold each entry's mean, for "summed".
        tuple_size: bits in each address, up to 64.
        rams: how many tuples to draw. By default, enough to use each bit once.
        mapping: your own tuples, as lists of bits numbered `feature * levels + level`.
        thermometer: "quantile", "uniform" or "gaussian". A column of 0 and 1 is its own bit.
        levels: thermometer bits for each feature.
        hash_bits: hashes each tuple down to an address of this many bits.
        cells: logic cells for the core. The best tuples of a random pool are kept, as many as fit.
        brams: block RAMs for the core; none if only `cells` is given.
        random_state: the seed.
    """

    def __init__(
        self,
        tuple_size: int | None = None,
        *,
        rams: int | None = None,
        mapping: Any = None,
        thermometer: str = "quantile",
        levels: int | None = None,
        mean: str | float = "summed",
        value_bits: int = 6,
        hash_bits: int | None = None,
        cells: int | None = None,
        brams: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.tuple_size, self.rams, self.mapping = tuple_size, rams, mapping
        self.thermometer, self.levels = thermometer, levels
        self.mean, self.value_bits, self.hash_bits = mean, value_bits, hash_bits
        self.cells, self.brams, self.random_state = cells, brams, random_state

    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn more rows.

        If they are unlike the earlier rows, it fits all of them again when it is next used. A
        model that has not kept its rows refuses such a batch.
        """
        self._partial_fit(X, y, sample_weight)
        return self

    def forget(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Take rows out of the tables. Give them the weights that they had."""
        return self._forget(X, y, sample_weight)

    def predict(self, X: Any) -> Array:
        values = self._scores(X)
        return values[:, 0] if values.shape[1] == 1 else values

    @property
    def _has_circuit(self) -> bool:
        return self.mean == "summed"

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = self.mean != "summed"  # they lean towards the mean target
        return tags

    def _empty_model(self, tuples: Tuples, schema: Dataset, rng: np.random.Generator) -> Regression:
        return Regression(tuples, schema, rng, self.mean, self.value_bits)

    def _batch_targets(self, y: Any, may_be_new: bool) -> Array:
        targets = check_array(y, dtype=np.float64, ensure_2d=False, input_name="y")
        targets, outputs = targets.reshape(len(targets), -1), len(self._fitted.model.schema.names)
        require(targets.shape[1] == outputs, f"y must have {outputs} columns, as it had at first")
        return np.asarray(targets)


def _listed_labels(y: Any) -> list[Any]:
    labels = np.asarray(y)
    return list((labels if labels.ndim == 1 else column_or_1d(labels, warn=True)).tolist())

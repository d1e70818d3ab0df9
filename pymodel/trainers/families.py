"""The families of trainer, by the names that `--family` takes."""

from collections.abc import Sequence
from importlib import import_module
from numbers import Integral, Real
from types import UnionType
from typing import TYPE_CHECKING, Any, NamedTuple, get_args, get_origin, get_type_hints

from lutwise.errors import InputError, require

if TYPE_CHECKING:
    from lutwise.pymodel.data.dataset import Task

    from .base import NetworkEstimator


class Family(NamedTuple):
    """Where a family's estimators are. They are named, not imported, so that `--help` is quick."""

    module: str
    classifier: str
    regressor: str | None = None
    scans: bool = False


FAMILIES = {
    "lut": Family("lut.estimators", "LutClassifier", "LutRegressor", scans=True),
    "sparse": Family("lut.estimators", "SparseClassifier", "SparseRegressor", scans=True),
    "wisard": Family("wisard.estimators", "WisardClassifier", "WisardRegressor"),
    "hebb": Family("threshold.hebb", "HebbClassifier"),
    "perceptron": Family("threshold.perceptron", "PerceptronClassifier"),
    "mlp": Family("threshold.mlp", "ThresholdMLPClassifier", "ThresholdMLPRegressor"),
    "anneal": Family("threshold.anneal", "AnnealClassifier", "AnnealRegressor"),
}


def find_family(family: str) -> str:
    name = family.strip().lower()
    require(name in FAMILIES, f"there is no family {family!r}; choose from {', '.join(FAMILIES)}")
    return name


def estimator(family: str, task: Task, **settings: Any) -> NetworkEstimator:
    """A family's estimator for a task, not yet fitted."""
    family = find_family(family)
    module, classifier, regressor, _ = FAMILIES[family]
    name = regressor if task == "levels" else classifier
    regressors = ", ".join(each for each in FAMILIES if FAMILIES[each].regressor)
    require(name, f"the {family} family cannot learn numbers; choose from {regressors}")
    trainer: NetworkEstimator = getattr(import_module(f"{__package__}.{module}"), str(name))()
    known = trainer.get_params()
    hints = get_type_hints(type(trainer).__init__)
    for setting, value in settings.items():
        require(
            setting in known,
            f"the {family} family has no setting {setting!r}; it has {', '.join(known)}",
        )
        if setting in hints and not _suits(value, hints[setting]):
            raise InputError(f"the {family} family's setting {setting} cannot be {value!r}")
    trainer.set_params(**settings)
    return trainer


def _suits(value: object, hint: Any) -> bool:
    """Whether a value has an annotation's type, as far as that is plain to see."""
    if isinstance(hint, UnionType):
        return any(_suits(value, option) for option in get_args(hint))
    kind = {int: Integral, float: Real}.get(hint, get_origin(hint) or hint)
    if isinstance(value, str) and kind is Sequence:
        return False
    return hint is Any or not isinstance(kind, type) or isinstance(value, kind)

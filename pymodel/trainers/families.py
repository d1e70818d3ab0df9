"""The families of trainer, by the names that `--family` takes."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ..errors import require

if TYPE_CHECKING:
    from ..examples import Task
    from .estimator import NetworkEstimator

# Each family's module has its name. The command line reads this, so nothing heavy is imported.
FAMILIES = {
    "lut": ("LutClassifier", "LutRegressor"),
    "wisard": ("WisardClassifier", "WisardRegressor"),
    "hebb": ("HebbClassifier", None),
    "perceptron": ("PerceptronClassifier", None),
    "mlp": ("ThresholdMLPClassifier", "ThresholdMLPRegressor"),
    "anneal": ("AnnealClassifier", "AnnealRegressor"),
}


def find_family(family: str) -> str:
    name = family.strip().lower()
    require(name in FAMILIES, f"there is no family {family!r}; choose from {', '.join(FAMILIES)}")
    return name


def estimator(family: str, task: "Task", **settings: Any) -> "NetworkEstimator":
    """A family's estimator for a task, not yet fitted."""
    family = find_family(family)
    name = FAMILIES[family][task == "levels"]
    regressors = ", ".join(each for each, (_, regressor) in FAMILIES.items() if regressor)
    require(name, f"the {family} family cannot learn numbers; choose from {regressors}")
    trainer: NetworkEstimator = getattr(import_module(f"{__package__}.{family}"), str(name))()
    known = trainer.get_params()
    for setting in settings:
        require(
            setting in known,
            f"the {family} family has no setting {setting!r}; it has {', '.join(known)}",
        )
    trainer.set_params(**settings)
    return trainer

"""Train tiny neural networks and run them in one clock on iCE40 FPGAs."""

from importlib import import_module
from typing import Any

# Imported on first use: scikit-learn, numba and Amaranth take seconds to load.
_HOMES = {
    "AnnealClassifier": "pymodel.trainers.anneal",
    "AnnealRegressor": "pymodel.trainers.anneal",
    "AssociativeMemory": "pymodel.feedback",
    "Bits": "pymodel.heads",
    "CheckError": "pymodel.errors",
    "ClusWisardClassifier": "pymodel.trainers.wisard",
    "Core": "hdl.core",
    "Encoder": "pymodel.layers",
    "Feature": "pymodel.features",
    "HebbClassifier": "pymodel.trainers.hebb",
    "InputError": "pymodel.errors",
    "Learner": "pymodel.weightless.learner",
    "LearningBoard": "boards.learning_remote",
    "LearningCore": "hdl.learning",
    "Levels": "pymodel.heads",
    "Lookup": "pymodel.layers",
    "LutClassifier": "pymodel.trainers.lut",
    "LutRegressor": "pymodel.trainers.lut",
    "Network": "pymodel.network",
    "PerceptronClassifier": "pymodel.trainers.perceptron",
    "Robot": "pymodel.robot",
    "Schedule": "pymodel.annealing",
    "Thermometer": "pymodel.weightless.thermometer",
    "Threshold": "pymodel.layers",
    "ThresholdMLPClassifier": "pymodel.trainers.mlp",
    "ThresholdMLPRegressor": "pymodel.trainers.mlp",
    "Vote": "pymodel.heads",
    "WisardClassifier": "pymodel.trainers.wisard",
    "WisardRegressor": "pymodel.trainers.wisard",
    "anneal": "pymodel.annealing",
    "build": "boards.build",
    "calibrate": "boards.calibration",
    "coach": "pymodel.world",
    "compare": "comparison",
    "demo": "demonstration",
    "doctor": "sim_tests.doctor",
    "drive": "driving",
    "export": "boards.export",
    "flash": "boards.flash",
    "from_sklearn": "pymodel.imports",
    "from_tables": "pymodel.imports",
    "from_weights": "pymodel.imports",
    "predict": "pymodel.scoring",
    "record": "boards.recording",
    "score": "pymodel.scoring",
    "show": "showing",
    "train": "boards.training",
    "verify": "sim_tests.verify",
    "with_feedback": "pymodel.feedback",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'lutwise' has no attribute {name!r}")
    return getattr(import_module(f"lutwise.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(_HOMES)

"""Train tiny neural networks and run them in one clock on iCE40 FPGAs."""

from importlib import import_module
from typing import Any

# Imported on first use: scikit-learn, numba and Amaranth take seconds to load.
_HOMES = {
    "Bits": "pymodel.heads",
    "Core": "hdl.core",
    "Encoder": "pymodel.layers",
    "Feature": "pymodel.features",
    "InputError": "pymodel.errors",
    "Levels": "pymodel.heads",
    "Lookup": "pymodel.layers",
    "LutClassifier": "pymodel.trainers.lut",
    "LutRegressor": "pymodel.trainers.lut",
    "Network": "pymodel.network",
    "Threshold": "pymodel.layers",
    "Vote": "pymodel.heads",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'lutwise' has no attribute {name!r}")
    return getattr(import_module(f"lutwise.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(_HOMES)

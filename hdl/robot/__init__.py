"""A robot's gateware: sensors, a network, safety and motors. It knows pins, but no board."""

from .circuit import RobotCircuit

__all__ = ["RobotCircuit"]

"""The simulated crowd, which is in `simulation`."""

from mlabel_core.teaching.experiments.simulation import Assessor, Tables, numbered, simulate_crowd, varied_crowd

__all__ = ["Assessor", "Tables", "numbered", "simulate_crowd", "varied_crowd"]

"""From a network's scores to calibrated scores and labels."""

from sesgo.decision.rules import Calibration, Decision, log_odds, probabilities

__all__ = ["Calibration", "Decision", "log_odds", "probabilities"]

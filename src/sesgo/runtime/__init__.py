"""Judge posts with a saved model."""

from sesgo.runtime.detector import Detector

__all__ = ["Detector"]

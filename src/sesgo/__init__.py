"""Find sexism in English and Spanish posts and memes, name its kind and show the evidence."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sesgo.errors import InputError, ModelError, SesgoError

if TYPE_CHECKING:
    from sesgo.records import Evidence, Prediction, Status
    from sesgo.runtime import Detector

__all__ = ["Detector", "Evidence", "InputError", "ModelError", "Prediction", "SesgoError", "Status"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `sesgo --help` loads neither NumPy nor ONNX Runtime.
    if name not in __all__:
        raise AttributeError(f"module 'sesgo' has no attribute {name!r}")
    return getattr(import_module("sesgo.runtime" if name == "Detector" else "sesgo.records"), name)

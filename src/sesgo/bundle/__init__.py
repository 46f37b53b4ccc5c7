"""The saved model: a manifest, ONNX graphs, tokenizers and a card. Nothing in it is pickled."""

from pathlib import Path

from sesgo.bundle.manifest import DataUse, Manifest, Part, SavedMember, Stage
from sesgo.bundle.storage import CARD, MANIFEST, Bundle, check_replaceable, is_adapters, load, save, staged

SHIPPED = Path(__file__).parent / "shipped"
"""Holds a folder for each model that comes with the package."""

__all__ = [
    "CARD",
    "MANIFEST",
    "SHIPPED",
    "Bundle",
    "DataUse",
    "Manifest",
    "Part",
    "SavedMember",
    "Stage",
    "check_replaceable",
    "is_adapters",
    "load",
    "save",
    "staged",
]

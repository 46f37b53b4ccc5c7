"""Text as the models read it: the normaliser, language identification and passages."""

from sesgo.text.normalizer import Aligned, Normalizer
from sesgo.text.passages import passages

__all__ = ["Aligned", "Normalizer", "passages"]

"""Labelled data: published sets in their authors' layouts, and the project's own examples."""

from sesgo.benchmarks.catalogue import DATA_SETS, load

__all__ = ["DATA_SETS", "load"]

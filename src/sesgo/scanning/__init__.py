"""Inputs to result files."""

from sesgo.scanning.scan import Scan
from sesgo.scanning.summary import Summary

__all__ = ["Scan", "Summary"]

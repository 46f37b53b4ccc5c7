"""Measures of predictions against gold labels."""

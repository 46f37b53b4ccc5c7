"""Train a recipe and export it. The only package that imports torch."""

"""Gradient boosted trees from scratch, written to be read."""

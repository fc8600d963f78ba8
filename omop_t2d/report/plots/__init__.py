"""Kinds of plot. They take values and labels, and know nothing of the result tables."""

"""Scores of predictions against their targets, in NumPy alone."""

"""Datasets: reading them, splitting them and fitting their preparation."""

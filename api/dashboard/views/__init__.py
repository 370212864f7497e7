"""Stored values, laid out for the templates."""

"""The Python client for Dither."""

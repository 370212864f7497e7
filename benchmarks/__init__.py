"""Measurements of Dither and its peers. `make bench` runs them all."""

"""A trained network as files that run without Dither."""

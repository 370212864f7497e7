"""The spec that a client posts."""

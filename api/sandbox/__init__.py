"""Subprocesses that read users' data, so that no file can stall or kill the API."""

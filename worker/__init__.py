"""Celery workers, which claim tasks and record what they produce."""

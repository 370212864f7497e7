"""Refusals by the store. Their text is safe to show a client."""


class NotFound(Exception):
    """There is no such record, or it is another owner's."""


class InUse(Exception):
    """An unfinished job needs the dataset."""


class QueueFull(Exception):
    """`DITHER_MAX_QUEUED_JOBS` of an owner's jobs are already waiting."""


class KeyReused(Exception):
    """An idempotency key came again with another body, or after its job was deleted."""

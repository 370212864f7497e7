"""What a client is told when a task raises."""

from models.errors import Failure, Invalid
from worker.attempt import out_of_room


def as_failure(error: Exception) -> Failure:
    """Only errors written for users keep their text: any other may hold a path or a secret."""
    if isinstance(error, Failure):
        return error
    if isinstance(error, Invalid):
        return Failure("invalid", str(error))
    if out_of_room(error):
        return Failure("disk_full", "The disk is full. Free some space, and submit the job again.")
    if isinstance(error, MemoryError) or type(error).__name__ == "ResourceExhaustedError":
        detail = "The worker ran out of memory. Try a smaller model or batch size, or fewer rows."
        return Failure("out_of_memory", detail)
    detail = (
        f"Training stopped on an unexpected {type(error).__name__}. "
        "The worker's log has the details, under this job's id."
    )
    return Failure("internal", detail)

"""Showing a job's progress: a bar on a terminal, plain lines anywhere else."""

from collections.abc import Iterable, Iterator
from datetime import timedelta

from rich import progress as bars
from rich.console import Console

from dither_client.resources import Job

LINES_PER_JOB = 10
_CONTROLS = [*range(0x20), *range(0x7F, 0xA0), *range(0x202A, 0x202F), *range(0x2066, 0x206A)]
_ESCAPES = {code: ascii(chr(code))[1:-1] for code in _CONTROLS}


def printable(text: str) -> str:
    """`text` with the characters that a terminal would obey spelled out."""
    return text.translate(_ESCAPES)


def shown(updates: Iterable[Job], *, lines: bool) -> Iterator[Job]:
    """Pass `updates` on, drawing them on standard error. In a pipe, only if `lines`."""
    console = Console(stderr=True, markup=False, emoji=False, highlight=False)
    if console.is_interactive or console.is_jupyter:
        return _bar(updates, console)
    return _lines(updates, console) if lines else iter(updates)


def _bar(updates: Iterable[Job], console: Console) -> Iterator[Job]:
    columns = (
        bars.SpinnerColumn(),
        bars.BarColumn(bar_width=24),
        bars.TaskProgressColumn(),
        bars.TimeElapsedColumn(),
        bars.TextColumn("{task.description}", markup=False),
    )
    with bars.Progress(*columns, console=console, transient=True, refresh_per_second=5) as bar:
        task = bar.add_task("", total=1)
        for job in updates:
            bar.update(task, completed=job.progress.fraction, description=describe(job))
            yield job


def _lines(updates: Iterable[Job], console: Console) -> Iterator[Job]:
    last = None
    for job in updates:
        step = _stage(job), int(job.progress.fraction * LINES_PER_JOB)
        if step != last:
            console.print(f"{job.progress.fraction:4.0%} {describe(job)}", soft_wrap=True)
        last = step
        yield job


def _stage(job: Job) -> str:
    running = job.status == "running"
    return printable(job.waiting or (running and job.progress.stage) or job.status)


def describe(job: Job) -> str:
    """What a job is doing, in a few words."""
    progress = job.progress
    parts = [_stage(job)]
    if job.status != "running":
        return parts[0]
    if progress.fits:
        parts.append(f"{progress.fits:,} fits")
    elif progress.epoch:
        parts.append(f"epoch {progress.epoch:,}")
    if progress.eta_seconds and progress.eta_seconds >= 1:
        parts.append(f"{timedelta(seconds=round(progress.eta_seconds))} left")
    return ", ".join(parts)

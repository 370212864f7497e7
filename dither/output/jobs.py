"""Jobs and their results. A study's verdict comes first."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from api.dashboard import words
from dither.output import console
from dither.output.console import Cell, line, styled
from dither_client import Job, Metrics, Result, Study
from dither_client.results import Candidate, Interval, Json, SplitMetrics
from dither_client.terminal import describe
from models.spec.data import Task
from models.spec.noise import Placement

TOP_CANDIDATES = 5
SCORES: dict[Task, tuple[str, ...]] = {
    "classification": ("accuracy", "balanced_accuracy", "roc_auc", "loss"),
    "regression": ("mae", "rmse", "r2"),
}
COLOURS = {"succeeded": "green", "failed": "red", "running": "cyan", "helps": "green"}


class _Split(NamedTuple):
    name: str
    metrics: Metrics


def show_list(jobs: Sequence[Job]) -> None:
    rows = [
        (job.id, _status(job), words.ago(job.created_at), job.name or "", _outcome(job))
        for job in jobs
    ]
    console.table(["Job", "Status", "Created", "Name", "Outcome"], rows)


def show(job: Job, *, as_json: bool) -> None:
    if as_json:
        console.as_json(job)
        return
    if job.result and job.result.study:
        _show_study(job, job.result, job.result.study)
    elif job.result:
        _show_training(job, job.result)
    else:
        line(job.id, "  ", _status(job), f"  {_outcome(job)}".rstrip())
    console.warnings(job.warnings)


def noise(placements: Sequence[Json]) -> str:
    return words.noise([Placement.model_validate(placement) for placement in placements])


def _status(job: Job) -> Cell:
    return styled(job.status, COLOURS.get(job.status, ""))


def _outcome(job: Job) -> str:
    if job.error:
        return job.error.code
    if job.status == "running":
        return f"{job.progress.fraction:.0%}, {describe(job)}"
    if job.result is None:
        return job.waiting or ""
    if job.result.study:
        return job.result.study.verdict.replace("_", " ")
    split = _best_split(job.result.metrics)
    metric = "rmse" if split.metrics.accuracy is None else "accuracy"
    return f"{split.name} {metric} {words.score(getattr(split.metrics, metric), metric)}"


def _show_training(job: Job, result: Result) -> None:
    kept = (
        "" if result.best_epoch == result.epochs_run else f", keeping epoch {result.best_epoch:,}"
    )
    took = f"{words.duration(result.train_seconds)} on the {result.device.upper()}"
    line(styled(f"Trained {words.count(result.epochs_run, 'epoch')} in {took}{kept}.", "bold"))
    if job.spec["noise"]:
        line(f"Noise: {noise(job.spec['noise'])}.")
    line()
    _show_scores(job, result, "Model", {"Training rows": result.metrics.train})


def _show_study(job: Job, result: Result, study: Study) -> None:
    console.prose(styled(study.summary, f"bold {COLOURS.get(study.verdict, '')}"))
    line()
    control = "Control" if job.spec["noise"] else "No noise"
    if study.recommended:
        _show_scores(job, result, "Recommended", {control: _best_split(study.control).metrics})
    else:
        _show_scores(job, result, control, {})
    line()
    _show_candidates(job, study, control)
    if study.recommended:
        line()
        line("To train with it, put this in a spec:")
        line(styled(f'  "noise": {json.dumps(job.spec["noise"] + study.recommended)}', "cyan"))


def _show_scores(job: Job, result: Result, title: str, others: dict[str, Metrics]) -> None:
    task: Task = job.spec["data"]["task"]
    name, scores = _best_split(result.metrics)
    rows: list[list[Cell]] = [
        [
            words.metric_name(metric, task),
            styled(_score(getattr(scores, metric), metric), "bold"),
            _interval(scores.intervals.get(metric), metric),
            *(_score(getattr(other, metric), metric) for other in others.values()),
            _score(scores.baseline.get(metric), metric),
        ]
        for metric in SCORES[task]
        if getattr(scores, metric) is not None
    ]
    subject = words.count(getattr(result.rows, name), f"{name} row")
    console.table([subject, title, "95% interval", *others, "Guessing"], rows, align="<>>>>")


def _show_candidates(job: Job, study: Study, control: str) -> None:
    metric = job.spec["search"]["metric"]

    def row(name: str, candidate: Candidate) -> list[str]:
        gain = candidate.gain
        return [
            name,
            words.score(candidate.mean, metric),
            words.change(gain.relative) if gain else "",
            "" if candidate.status == "complete" else candidate.status,
        ]

    best = study.candidates[1 : TOP_CANDIDATES + 1]
    rows = [row(noise(candidate.noise), candidate) for candidate in best]
    title = f"Best of {words.count(len(study.candidates) - 1, 'candidate')}"
    head = [
        f"{title} ({words.count(study.fits, 'fit')})",
        words.metric_name(metric, job.spec["data"]["task"]),
        "Gain",
        "",
    ]
    console.table(head, [*rows, row(control, study.candidates[0])], align="<>><")
    line(
        styled("Cross-validated. Unlike the verdict, these gains include luck of the pick.", "dim")
    )


def _score(value: float | None, metric: str) -> str:
    return "" if value is None else words.score(value, metric)


def _interval(ends: Interval | None, metric: str) -> str:
    return f"{_score(ends.low, metric)} to {_score(ends.high, metric)}" if ends else ""


def _best_split(metrics: SplitMetrics) -> _Split:
    """The most honest scores that there are."""
    if metrics.test:
        return _Split("test", metrics.test)
    if metrics.validation:
        return _Split("validation", metrics.validation)
    return _Split("train", metrics.train)

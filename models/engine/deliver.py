"""From trained weights to a job's result and artifacts."""

import time
from collections.abc import Sequence
from pathlib import Path

from models.data.interface import Splits
from models.data.prepare.scaling import fit_scaling
from models.engine import backend
from models.engine.export.exports import export
from models.engine.judge import Judge, gap
from models.engine.loop import loop_for
from models.engine.pack import still_improving
from models.engine.plain import Trained
from models.engine.prepared import sample
from models.engine.slots import strengths
from models.plan.sites import expand
from models.plan.types import Plan
from models.results import Metrics, Result, Study
from models.spec.noise import Placement
from models.spreadsheet import to_csv
from models.tasks import Finished, Host

CHECKED_ROWS = 32


def judge_for(plan: Plan, splits: Splits, noise: Sequence[Placement], host: Host) -> Judge:
    """The judge of a plain fit, on the loop that trained it."""
    loop = loop_for(plan, tuple(sorted(strengths(plan, noise))), packed=False)
    return Judge(plan, fit_scaling(plan, splits.train), loop, host.pause)


def deliver(
    plan: Plan,
    splits: Splits,
    trained: Trained,
    noise: Sequence[Placement],
    host: Host,
    *,
    study: Study | None = None,
) -> Finished:
    judge, weights = judge_for(plan, splits, noise, host), trained.weights
    metrics = judge.metrics(weights, splits)
    robustness = judge.robustness(weights, splits)

    began = time.perf_counter()
    checked = sample(splits.train, CHECKED_ROWS)
    artifacts, failure = export(
        plan,
        judge.signature,
        judge.loop.passes.by_layer(weights),
        _exported_noise(judge, trained, splits, noise),
        checked,
        judge.predict([weights], checked)[0],
        host.scratch,
    )
    result = Result(
        metrics=metrics,
        gap=gap(metrics),
        robustness=robustness,
        rows=plan.rows,
        best_epoch=trained.best_epoch,
        epochs_run=len(trained.history),
        train_seconds=round(trained.seconds, 4),
        export_seconds=round(time.perf_counter() - began, 4),
        device=backend.device(),
        study=study,
    )
    artifacts += _write_records(plan, result, trained, host.scratch)
    return Finished(result, artifacts, _warnings(plan, trained, metrics.validation), failure)


def _exported_noise(
    judge: Judge, trained: Trained, splits: Splits, noise: Sequence[Placement]
) -> list[Placement]:
    """The placements on activations, with relative strengths as they ended up."""
    placements = [
        placement
        for placement in expand(judge.plan.sites, list(noise))
        if placement.at not in ("dataset", "labels", "gradients")
        and not placement.at.endswith(".weights")
    ]
    if not any(placement.relative for placement in placements):
        return placements
    scale = judge.deviations(trained.weights, splits.train)
    return [
        Placement(at=p.at, kind=p.kind, stddev=p.strength * scale[p.at]) if p.relative else p
        for p in placements
    ]


def _write_records(plan: Plan, result: Result, trained: Trained, folder: Path) -> list[Path]:
    metrics, history, spec = (folder / n for n in ("metrics.json", "history.csv", "spec.json"))
    metrics.write_text(result.model_dump_json(indent=2), encoding="utf-8")
    spec.write_text(plan.spec.model_dump_json(indent=2), encoding="utf-8")
    epochs = [epoch.model_dump() for epoch in trained.history]
    columns = {name: [epoch[name] for epoch in epochs] for name in epochs[0]}
    history.write_text(to_csv(columns), encoding="utf-8")
    return [metrics, history, spec]


def _warnings(plan: Plan, trained: Trained, validation: Metrics | None) -> list[str]:
    training, warnings = plan.spec.training, []
    if still_improving(plan, trained.best_epoch, len(trained.history)):
        warnings.append(
            f"The model was still improving at the limit of {training.epochs} epochs: its best "
            f"was epoch {trained.best_epoch}. Raise training.epochs to let it finish."
        )
    if validation and validation.baseline and validation.loss >= validation.baseline["loss"]:
        warnings.append("On the validation rows, the model does no better than always guessing.")
    return warnings

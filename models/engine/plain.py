"""A plain fit: one list of placements, trained on all the training rows with the job's seed."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter

from models.data.interface import Floats, Scaling, Splits
from models.data.prepare.scaling import fit_scaling
from models.engine.loop import TRAIN_HITS, TRAIN_LOSS, VAL_LOSS, VAL_SECOND
from models.engine.pack import Pack
from models.engine.prepared import prepare, sample
from models.errors import Failure
from models.plan.types import Plan
from models.results import Epoch, Progress
from models.spec.noise import Placement
from models.tasks import Host

HISTORY = TypeAdapter(list[Epoch])
# A loss may explode without overflowing. This is how many times its start it may end.
EXPLOSION = 100
TRAINING_SHARE = 0.98


@dataclass(frozen=True)
class Trained:
    weights: list[Floats]
    best_epoch: int
    history: list[Epoch]
    seconds: float

    def save(self, path: Path) -> None:
        history = np.frombuffer(HISTORY.dump_json(self.history), np.uint8)
        np.savez(
            path, *self.weights, best_epoch=self.best_epoch, history=history, seconds=self.seconds
        )

    @classmethod
    def load(cls, path: Path) -> Trained:
        with np.load(path) as saved:
            weights = [saved[name] for name in saved if name.startswith("arr_")]
            history = HISTORY.validate_json(saved["history"].tobytes())
            return cls(weights, int(saved["best_epoch"]), history, float(saved["seconds"]))


def train(
    plan: Plan, splits: Splits, noise: Sequence[Placement], host: Host, *, live: float | None = 0.0
) -> Trained:
    """Train, resuming from a checkpoint. Progress is reported from the fraction `live`, if any."""
    scaling = fit_scaling(plan, splits.train)
    pack = Pack(
        plan, scaling, splits.train, splits.validation, [noise],
        seed=plan.spec.seed, pause=host.pause,
    )  # fmt: skip
    history: list[Epoch] = []
    for _ in pack.train(resume=host.checkpoint()):
        epochs = _epochs(plan, pack, after=len(history))
        history += epochs
        if live is not None:
            host.report(_progress(plan, pack, live), epochs)
        host.pause(None if pack.done else pack.save)
    (fit,) = pack.fits
    if fit.diverged or (
        history[fit.best_epoch - 1].loss > EXPLOSION and _exploded(plan, scaling, splits, pack)
    ):
        raise diverged(plan)
    return Trained(fit.weights, fit.best_epoch, history, pack.seconds)


def diverged(plan: Plan) -> Failure:
    rate = plan.spec.training.optimizer.learning_rate
    scale = ', set data.scale to "auto"' if plan.spec.data.scale == "none" else ""
    return Failure(
        "diverged",
        "Training diverged: the loss grew without bound. Lower "
        f"training.optimizer.learning_rate (it is {rate:g}; try {min(rate / 10, 0.001):g}){scale}, "
        "set training.optimizer.clipnorm to 1, or weaken the noise.",
    )


def _exploded(plan: Plan, scaling: Scaling, splits: Splits, pack: Pack) -> bool:
    """Whether, with noise off, training left the loss far above where it began."""
    rows = prepare(plan.interface, scaling, sample(splits.train, 64))
    before, after = (
        float(pack.loop.passes.assess(weights, rows.features, rows.targets, 1.0)[0]) / len(rows)
        for weights in (pack.initial_weights, pack.fits[0].weights)
    )
    return not after <= EXPLOSION * max(before, 1)


def _epochs(plan: Plan, pack: Pack, *, after: int) -> list[Epoch]:
    """The finished epochs that follow epoch `after`, but for one that diverged."""
    sums = pack.epoch_sums[after:].astype(np.float64)
    sums = sums[np.isfinite(sums).all(axis=1)]
    columns = {"loss": sums[:, TRAIN_LOSS] / pack.rows}
    if plan.interface.classes:
        columns["accuracy"] = sums[:, TRAIN_HITS] / pack.rows
    if pack.validation_rows:
        second = "val_accuracy" if plan.interface.classes else "val_mae"
        columns["val_loss"] = sums[:, VAL_LOSS] / pack.validation_rows
        columns[second] = sums[:, VAL_SECOND] / pack.validation_rows
    rows = enumerate(np.column_stack(list(columns.values())).tolist(), after + 1)
    return [Epoch(epoch=epoch, **dict(zip(columns, row, strict=True))) for epoch, row in rows]


def _progress(plan: Plan, pack: Pack, start: float) -> Progress:
    """Progress towards the epoch at which training would stop if the best were not beaten."""
    timetable, stopping = pack.timetable, plan.spec.training.early_stopping
    epochs = pack.tick / timetable.cycle
    end: float = timetable.epochs
    if pack.done:
        end = epochs
    elif stopping and stopping.patience:
        end = min(end, int(pack.tally.best_epoch[0]) + stopping.patience)
    return Progress(
        fraction=start + (TRAINING_SHARE - start) * epochs / end,
        epoch=int(epochs),
        eta_seconds=round(pack.seconds * (end - epochs) / epochs, 2),
        stage="exporting" if pack.done else "training",
    )

"""The task that trains one pack on one fold, and scores it on the fold's held-out rows."""

import numpy as np

from models.data.interface import Indices, Splits
from models.data.prepare.scaling import fit_scaling
from models.data.prepare.split import folds
from models.engine.judge import Judge
from models.engine.pack import Pack, still_improving
from models.engine.slots import strengths
from models.engine.study.outputs import SCORES_FILE, over_budget, read_ledger
from models.plan.types import Plan
from models.seeds import derive
from models.spec.search import SearchSpec
from models.study.scores import FitRecord, PackRecord, PackScores, row_scores
from models.study.standings import Standings
from models.study.tasks import TrainPack
from models.tasks import Host, Output

# A quicker pack leaves the leaderboard to the end of its round, which cannot be far off.
LEADERBOARD_SECONDS = 0.4


def train_pack(
    task: TrainPack, plan: Plan, search: SearchSpec, splits: Splits, host: Host
) -> Output:
    if over_budget(search, host):
        return Output(None)
    spec, fold = plan.spec, task.order.fold
    fit_rows, held_rows, units = _fold(plan, search, splits, fold)
    rows = splits.train.take(fit_rows)
    scaling = fit_scaling(plan, rows)
    slots = {slot for noise in task.cover for slot in strengths(plan, spec.noise + noise)}
    pack = Pack(
        plan, scaling, rows, splits.validation,
        [spec.noise + member.noise for member in task.order.members],
        seed=derive(spec.seed, "fold", fold), slots=slots if task.cover else None, pause=host.pause,
    )  # fmt: skip
    for _ in pack.train(resume=host.checkpoint()):
        host.pause(None if pack.done else pack.save)
        if over_budget(search, host) and not pack.done:
            return Output(None)

    fits, judge = pack.fits, Judge(plan, scaling, pack.loop, host.pause)
    predictions = judge.predict([fit.weights for fit in fits], splits.train.take(held_rows))
    signature = judge.signature
    if not plan.interface.classes:
        signature = signature.model_copy(update={"scaling": fit_scaling(plan, splits.train)})
    with np.errstate(over="ignore", invalid="ignore"):
        values = row_scores(search.metric, signature, splits.train, held_rows, predictions)
        values32 = values.astype(np.float32)
    finite = np.isfinite(values32).all(axis=1) & np.isfinite(predictions).all(axis=(1, 2))
    records = [
        FitRecord(
            **dict(member),
            best_epoch=fit.best_epoch,
            still_improving=still_improving(plan, fit.best_epoch, fit.epochs_run),
            diverged=fit.diverged or not scored,
        )
        for member, fit, scored in zip(task.order.members, fits, np.ravel(finite), strict=True)
    ]
    pilot = task.span.stage == "pilot" and not records[0].diverged
    deviations = judge.deviations(fits[0].weights, rows) if pilot else {}
    scores = PackScores(PackRecord(fold=fold, fits=records, deviations=deviations), units, values32)
    scores.save(host.scratch / SCORES_FILE)

    ledger, board = read_ledger(host, scores), None
    if pack.seconds > LEADERBOARD_SECONDS:
        board = Standings(ledger, search.metric).leaderboard(dropped=task.dropped, running=True)
    host.report(task.span.progress(ledger.count, host.elapsed_seconds, board))
    return Output(host.scratch / SCORES_FILE)


def _fold(
    plan: Plan, search: SearchSpec, splits: Splits, fold: int
) -> tuple[Indices, Indices, Indices]:
    """The rows to fit on, the rows held out, and the clusters in which the latter vary."""
    repeat, part = divmod(fold, search.folds)
    method, seed = plan.spec.data.split.method or "random", derive(plan.spec.seed, "folds", repeat)
    fit_rows, held_rows = folds(splits.train, method, search.folds, seed)[part]
    if method == "ordered":
        # Neighbours in time are alike, so each held-out block counts as a single draw.
        return fit_rows, held_rows, np.full(len(held_rows), part)
    return fit_rows, held_rows, np.unique_inverse(splits.train.units).inverse_indices[held_rows]

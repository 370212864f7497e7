"""The one compiled training loop: steps, validation and early stopping for a whole pack.

Arrays that cross its boundary have the pack axis first. Inside, a loop for a pack of one drops
that axis from the weights, which lets it run layers that cannot be mapped over members.
"""

from collections.abc import Sequence
from functools import partial
from math import prod
from typing import Any, NamedTuple

import numpy as np
from cachetools import LRUCache, cached
from keras import ops

from models.data.interface import Floats
from models.engine import backend, optimizers
from models.engine.backend import Tensor, Variable, open_tensor
from models.engine.passes import Passes
from models.engine.shaker import Shaker
from models.engine.slots import Slot
from models.engine.timetable import Stretch
from models.plan.types import Plan
from models.spec.layers import Conv1D, Conv2D

TRAIN_LOSS, TRAIN_HITS, VAL_LOSS, VAL_SECOND = range(4)
CACHED_PARAMETERS = 20_000_000
CACHED_LOOPS = 12
SMALL_WEIGHT = 2**14
# A log-loss, summed over the validation rows. Once they are all this surely right, their loss would
# go on falling for as long as the model grew more sure of itself, and so could never stop it.
SOLVED_LOSS = 0.3


class Feed(NamedTuple):
    """What stays the same through a run. `strengths` is [members, slots].

    Scores are sums over the validation rows, and `min_delta` is scaled to match.
    """

    features: Tensor
    targets: Tensor
    row_weights: Tensor
    val_features: Tensor
    val_targets: Tensor
    target_spread: Tensor
    chunk_rows: Tensor
    uniform_table: Tensor
    normal_table: Tensor
    patience: Tensor
    min_delta: Tensor
    strengths: Tensor


class Tally(NamedTuple):
    """Per member: this epoch's four sums so far, and its early-stopping state.

    `last_epoch` is 0 until the member stops. Its weights may move on after that, but its best
    weights, which are all that is kept, do not.
    """

    sums: Tensor
    best_score: Tensor
    best_epoch: Tensor
    last_epoch: Tensor
    diverged: Tensor

    @classmethod
    def fresh(cls, members: int) -> Tally:
        counts = np.zeros(members, np.int32)
        worst = np.full(members, np.inf, np.float32)
        return cls(np.zeros((members, 4), np.float32), worst, counts, counts, counts > 0)


class Loop:
    def __init__(self, plan: Plan, slots: Sequence[Slot], *, packed: bool) -> None:
        self.passes = Passes(plan, seed=0, packed=packed)
        self._slots, self._packed, self._training = slots, packed, plan.spec.training
        interface = plan.interface
        mixed = interface.feature_shape != interface.shape
        self._numeric = interface.numeric_features if mixed else None

        def like(indices: Sequence[int]) -> list[Variable]:
            shapes = [self.passes.variables[index].shape for index in indices]
            return [backend.variable([None, *shape] if packed else shape) for shape in shapes]

        every = range(len(self.passes.variables))
        self._weights, self._best = like(every), like(every)
        count = optimizers.moments(self._training.optimizer)
        self._averages = [like([index] * count) for index in self.passes.trainable]
        small = [i for i in every if prod(self.passes.variables[i].shape) <= SMALL_WEIGHT]
        small = small if backend.has_threads() and not self._training.jit_compile else []
        self._spares = dict(zip(small, like(small), strict=True))
        self._state = [*self._best, *self._weights, *(v for vs in self._averages for v in vs)]

        features = open_tensor(None, *interface.feature_shape)
        convolves = any(isinstance(node.layer, Conv1D | Conv2D) for node in plan.layers)
        inline = not (packed or convolves or self._training.jit_compile)
        self.predict = backend.trace(self._predict, features, inline=inline)
        self.run = backend.trace(self._run, *self._signature(plan, features), inline=inline)
        self._step = backend.with_xla(self._learn) if self._training.jit_compile else self._learn

    def fresh_state(self, weights: Sequence[Floats], members: int) -> list[Floats]:
        """The state in which every member starts from `weights`. It begins with the best ones."""
        stacked = [np.repeat(weight[None], members, axis=0) for weight in weights]
        averages = [
            np.zeros_like(stacked[index])
            for index, variables in zip(self.passes.trainable, self._averages, strict=True)
            for _ in variables
        ]
        return [*stacked, *stacked, *averages]

    def load(self, state: Sequence[Floats]) -> None:
        """Set the state, or as much of its beginning as is given."""
        for variable, value in zip(self._state, state, strict=False):
            variable.assign(value if self._packed else value[0])

    def dump(self, *, best_only: bool = False) -> list[Floats]:
        values = [variable.numpy() for variable in (self._best if best_only else self._state)]
        return values if self._packed else [value[None] for value in values]

    def _predict(self, features: Tensor) -> Tensor:
        """Logits from each member's best weights: [members, rows, outputs]."""
        logits = self.passes.forward(_read(self._best), features)[0]
        return logits if self._packed else logits[None]

    def _run(
        self, feed: Feed, stretch: Stretch, tally: Tally, fewest: Tensor
    ) -> tuple[Tensor, Tally, Tensor]:
        """Train through `stretch`, or until fewer than `fewest` members are still running.

        Gives the number of segments done, the tally, and each one's sums: [segments, members, 4].
        """
        columns = range(len(self._slots))
        strengths = [
            feed.strengths[:, i] if self._packed else feed.strengths[0, i] for i in columns
        ]

        def step(index: Tensor, sums: Tensor) -> Tensor:
            start, stop, *positions = backend.row(stretch.steps, index)
            rows = stretch.order[start:stop]
            batch = [
                backend.gather(a, rows) for a in (feed.features, feed.targets, feed.row_weights)
            ]
            tables = [feed.uniform_table, feed.normal_table]
            factors = backend.row(stretch.factors, index)
            return sums + self._step(batch, strengths, positions, tables, factors)

        def validate(index: Tensor, sums: Tensor) -> Tensor:
            rows = slice(index * feed.chunk_rows, (index + 1) * feed.chunk_rows)
            held = feed.val_features[rows], feed.val_targets[rows]
            return sums + self.passes.assess(_read(self._weights), *held, feed.target_spread)

        def segment(index: Tensor, state: tuple[Tally, Any]) -> tuple[Tally, Any]:
            tally, log = state
            first_step, last_step, first_chunk, last_chunk, epoch = backend.row(
                stretch.segments, index
            )
            _, trained = backend.repeat(first_step, last_step, step, tally.sums[:, :2])
            _, validated = backend.repeat(first_chunk, last_chunk, validate, tally.sums[:, 2:])
            sums = ops.concatenate([trained, validated], axis=1)
            return self._close_epoch(feed, tally._replace(sums=sums), epoch), log.write(index, sums)

        def enough_running(state: tuple[Tally, Any]) -> Tensor:
            return ops.sum(ops.cast(state[0].last_epoch == 0, "int32")) >= fewest

        segments = ops.shape(stretch.segments)[0]
        start = (tally, backend.log(segments))
        done, (tally, log) = backend.repeat(0, segments, segment, start, enough_running)
        return done, tally, log.gather(ops.arange(done))

    def _learn(
        self,
        batch: list[Tensor],
        strengths: list[Tensor],
        positions: list[Tensor],
        tables: list[Tensor],
        factors: list[Tensor],
    ) -> Tensor:
        corrected_rate, rate, share, decay = factors

        rows = ops.shape(batch[0])[0]
        shaker = Shaker(
            self._slots, strengths, positions, tables, rows, self._numeric, self._packed
        )
        gradients, statistics, sums = self.passes.learn(
            _read(self._weights), batch, shaker, share, decay
        )
        # The kernels write in place, so none may start while a gradient still reads a weight.
        with backend.after(gradients):
            for index, averages, gradient in zip(
                self.passes.trainable, self._averages, gradients, strict=True
            ):
                weight, optimizer = self._weights[index], self._training.optimizer
                spare = self._spares.get(index)
                optimizers.update(
                    optimizer, weight, averages, gradient, corrected_rate, rate, spare
                )
            for index, value in zip(self.passes.statistics, statistics, strict=True):
                self._weights[index].assign(value)
        return sums

    def _close_epoch(self, feed: Feed, tally: Tally, epoch: Tensor) -> Tally:
        """Apply early stopping if an epoch has just ended, which an `epoch` of 0 denies."""
        judged = (tally.last_epoch == 0) & (epoch > 0)
        diverged = judged & ~ops.isfinite(tally.sums[:, TRAIN_LOSS] + tally.sums[:, VAL_LOSS])
        better, score = judged & ~diverged, tally.best_score
        if stopping := self._training.early_stopping:
            by_loss = stopping.monitor == "val_loss"
            score = tally.sums[:, VAL_LOSS] if by_loss else -tally.sums[:, VAL_SECOND]
            better &= score < tally.best_score - feed.min_delta
        for best, weight in zip(self._best, self._weights, strict=True):
            best.assign(backend.choose(better if self._packed else better[0], weight, best))
        best_epoch = backend.choose(
            better, ops.full_like(tally.best_epoch, epoch), tally.best_epoch
        )
        stops = diverged | (judged & (epoch - best_epoch >= feed.patience))
        if stopping and self.passes.plan.interface.classes:
            stops |= judged & (tally.sums[:, VAL_LOSS] < SOLVED_LOSS)
        return Tally(
            sums=backend.choose(epoch > 0, ops.zeros_like(tally.sums), tally.sums),
            best_score=backend.choose(better, score, tally.best_score),
            best_epoch=best_epoch,
            last_epoch=tally.last_epoch + epoch * ops.cast(stops, "int32"),
            diverged=tally.diverged | diverged,
        )

    def _signature(self, plan: Plan, features: Any) -> tuple[Feed, Stretch, Tally, Any]:
        integers = partial(open_tensor, dtype="int32")
        outputs, slots = plan.interface.outputs, len(self._slots)
        targets = integers(None) if plan.interface.classes else open_tensor(None, outputs)
        members, floats = None if self._packed else 1, open_tensor(None)
        return (
            Feed(
                features, targets, floats, features, targets, floats, integers(),
                floats, floats, integers(), open_tensor(), open_tensor(members, slots),
            ),
            Stretch(
                integers(None, 5), integers(None), integers(None, 2 + slots), open_tensor(None, 4)
            ),
            Tally(
                open_tensor(members, 4), open_tensor(members), integers(members), integers(members),
                open_tensor(members, dtype="bool"),
            ),
            integers(),
        )  # fmt: skip


def _read(variables: list[Variable]) -> list[Tensor]:
    return [variable.read_value() for variable in variables]


def _key(plan: Plan, slots: tuple[Slot, ...], *, packed: bool) -> tuple[object, ...]:
    """All that a trace depends on."""
    training, interface = plan.spec.training, plan.interface
    return (
        tuple(node.model_dump_json() for node in plan.layers),
        (*interface.feature_shape, interface.numeric_features, plan.head, training.loss),
        training.optimizer.model_dump_json(exclude={"learning_rate", "schedule"}),
        training.early_stopping and training.early_stopping.monitor,
        (training.jit_compile, slots, packed),
    )


def _size(loop: Loop) -> int:
    return max(loop.passes.plan.parameters, CACHED_PARAMETERS // CACHED_LOOPS)


@cached(LRUCache(CACHED_PARAMETERS, getsizeof=_size), key=_key)
def loop_for(plan: Plan, slots: tuple[Slot, ...], *, packed: bool) -> Loop:
    """A loop for this architecture, traced at most once while it stays in a bounded cache."""
    return Loop(plan, slots, packed=packed)

"""Training a pack: fits that share rows, initial weights and batch order, and differ in noise."""

import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np

from models.data.interface import Examples, Floats, Scaling
from models.engine import backend, draws
from models.engine.loop import Feed, Tally, loop_for
from models.engine.passes import Passes
from models.engine.prepared import Pause, never, prepare, row_weights, with_copies
from models.engine.slots import Slot, strengths
from models.engine.timetable import Timetable
from models.plan.cost import chunk_rows, row_operations, widest
from models.plan.types import Plan
from models.spec.noise import Placement

Noise = Sequence[Placement]
CALL_SECONDS = 0.25
FIRST_CALL_OPERATIONS = 10**8
# Stopped members are removed once no more than this share is still running.
REPACK_SHARE = 0.8


@dataclass(frozen=True)
class Fit:
    """A finished member, with the weights of its best epoch."""

    weights: list[Floats]
    best_epoch: int
    epochs_run: int
    diverged: bool


def still_improving(plan: Plan, best_epoch: int, epochs_run: int) -> bool:
    """Whether the limit on epochs ended a fit before early stopping would have."""
    training = plan.spec.training
    patience = training.early_stopping and training.early_stopping.patience
    return epochs_run == training.epochs and epochs_run - best_epoch < (patience or 0)


class Pack:
    """Each of `members` is a list of placements; all must ask for the same dataset copies.

    With `slots`, the pack runs in a loop that has them all and takes any number of members.
    Without, it has one member, and a loop with only that member's slots.
    """

    def __init__(
        self,
        plan: Plan,
        scaling: Scaling,
        train: Examples,
        validation: Examples,
        members: Sequence[Noise],
        *,
        seed: int,
        slots: Iterable[Slot] | None = None,
        pause: Pause = never,
    ) -> None:
        own = [strengths(plan, noise) for noise in members]
        used = tuple(sorted(set(slots or ()).union(*own)))
        self._strengths = np.array([[s.get(slot, 0) for slot in used] for s in own], np.float32)
        self.loop = loop_for(plan, used, packed=slots is not None)

        training, interface = plan.spec.training, plan.interface
        assert training.epochs is not None
        assert training.batch_size is not None
        rows = prepare(interface, scaling, train, pause)
        rows = with_copies(interface, rows, members[0], seed, pause)
        held = prepare(interface, scaling, validation, pause)
        self.rows, self.validation_rows = len(rows), len(held)
        self._row_operations = row_operations(plan) * len(members)
        chunk = chunk_rows(plan, len(members))
        batch_size = min(training.batch_size, len(rows))
        chunks = ceil(len(held) / chunk)
        self.timetable = Timetable(
            seed, len(rows), batch_size, chunks, training.epochs, training.optimizer, used
        )
        longest_run = max(batch_size * widest(plan), plan.parameters)
        normals = {draws.is_normal(slot.kind) for slot in used}
        unused = np.zeros(0, np.float32)
        uniform, normal = (
            draws.table(longest_run, normal=kind) if kind in normals else unused
            for kind in (False, True)
        )
        stopping = training.early_stopping
        self._feed = Feed(
            features=backend.constant(rows.features),
            targets=backend.constant(rows.targets),
            row_weights=backend.constant(row_weights(plan, rows)),
            val_features=backend.constant(held.features),
            val_targets=backend.constant(held.targets),
            target_spread=np.array(scaling.target_spread, np.float32),
            chunk_rows=np.int32(chunk),
            uniform_table=uniform,
            normal_table=normal,
            patience=np.int32((stopping and stopping.patience) or 1),
            min_delta=np.float32(stopping.min_delta * len(held) if stopping else 0),
            strengths=self._strengths,
        )

        self.tick, self.seconds = 0, 0.0
        self.tally = Tally.fresh(len(members))
        self._running = np.arange(len(members))
        self._finished: dict[int, Fit] = {}
        self._sums = [np.zeros((0, 4), np.float32)]
        self.initial_weights = Passes(plan, seed).initial_weights()

    @property
    def done(self) -> bool:
        return not len(self._running)

    @property
    def fits(self) -> list[Fit]:
        """Every member, in order, once training is over."""
        return [self._finished[member] for member in range(len(self._strengths))]

    @property
    def epoch_sums(self) -> Floats:
        """A row of the loop's four sums per finished epoch. Of use for a pack of one."""
        self._sums = [np.concatenate(self._sums)]
        return self._sums[0]

    def train(self, *, resume: Path | None = None) -> Iterator[None]:
        """Train to the end, yielding several times a second at points where `save` is valid."""
        if resume:
            self._restore(resume)
        else:
            self.loop.load(self.loop.fresh_state(self.initial_weights, len(self._running)))
        timetable = self.timetable
        ticks = max(
            1, min(256, FIRST_CALL_OPERATIONS // self._row_operations // timetable.batch_size)
        )
        while not self.done:
            began = time.perf_counter()
            # The loop returns at the very epoch that calls for repacking, so the size of the pack
            # at each step, and with it the rounding, never depends on timing.
            fewest = int(REPACK_SHARE * len(self._running)) + 1
            self._advance(ticks, fewest)
            if self.tick == timetable.ticks or np.sum(self.tally.last_epoch == 0) < fewest:
                self._repack()
            spent = time.perf_counter() - began
            self.seconds += spent
            most = min(8 * ticks, 2**22 // timetable.batch_size, 2**14)
            ticks = max(1, min(most, int(ticks * CALL_SECONDS / spent)))
            yield

    def save(self, path: Path) -> None:
        """Write a checkpoint. There is no random state: draws follow from the tick."""
        arrays: dict[str, Any] = {f"state_{i}": value for i, value in enumerate(self.loop.dump())}
        for member, fit in self._finished.items():
            arrays |= {f"fit_{member}_{i}": weight for i, weight in enumerate(fit.weights)}
        ends = [(m, f.best_epoch, f.epochs_run, f.diverged) for m, f in self._finished.items()]
        with path.open("wb") as file:
            np.savez(
                file, **arrays, **self.tally._asdict(), ends=ends, tick=self.tick,
                seconds=self.seconds, running=self._running, epoch_sums=self.epoch_sums,
            )  # fmt: skip

    def _restore(self, path: Path) -> None:
        with np.load(path) as saved:
            count = sum(name.startswith("state_") for name in saved)
            self.loop.load([saved[f"state_{i}"] for i in range(count)])
            self.tally = Tally(*(saved[name] for name in Tally._fields))
            self.tick, self.seconds = int(saved["tick"]), float(saved["seconds"])
            self._running, self._sums = saved["running"], [saved["epoch_sums"]]
            for member, best_epoch, epochs_run, diverged in saved["ends"].tolist():
                weights = [saved[f"fit_{member}_{i}"] for i in range(len(self.initial_weights))]
                self._finished[member] = Fit(weights, best_epoch, epochs_run, bool(diverged))

    def _advance(self, ticks: int, fewest: int) -> None:
        cycle = self.timetable.cycle
        stop = min(self.tick + ticks, self.timetable.ticks)
        stretch = self.timetable.stretch(self.tick, stop)
        feed = self._feed._replace(strengths=self._strengths[self._running])
        done, tally, sums = self.loop.run(feed, stretch, self.tally, np.int32(fewest))
        self.tally = Tally(*(part.numpy() for part in tally))
        ended = stretch.segments[: int(done), -1] > 0
        self._sums.append(sums.numpy()[ended, 0])
        self.tick = min(stop, (self.tick // cycle + int(done)) * cycle)

    def _repack(self) -> None:
        """Set the stopped members' best weights aside, and go on with the rest."""
        tally = self.tally
        going = (tally.last_epoch == 0) & (self.tick < self.timetable.ticks)
        state = self.loop.dump(best_only=not going.any())
        for index in np.flatnonzero(~going):
            self._finished[int(self._running[index])] = Fit(
                weights=[value[index].copy() for value in state[: len(self.initial_weights)]],
                best_epoch=int(tally.best_epoch[index]),
                epochs_run=int(tally.last_epoch[index]) or self.timetable.epochs,
                diverged=bool(tally.diverged[index]),
            )
        self._running, self.tally = self._running[going], Tally(*(part[going] for part in tally))
        if going.any():
            self.loop.load([value[going] for value in state])

"""Seeded, stratified splits and folds that never part the rows of a unit."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from models.data.interface import Examples, Indices
from models.data.prepare.targets import Targets
from models.seeds import derive
from models.spec.data import SplitMethod

Mask = NDArray[np.bool_]


def hold_out(
    targets: Targets, units: Indices, method: SplitMethod, counts: list[int], seed: int
) -> list[Indices]:
    """Hold out about each of `counts` rows in turn. Gives their sorted rows, then the rest.

    A count is met exactly unless the units' sizes forbid it. An ordered split takes from the end;
    any other leaves a unit of every class in the rest.
    """
    if method == "ordered":
        return _hold_out_last(units, counts)
    pool = _Pool.of(targets, units, derive(seed, "split"))
    free = np.ones(len(pool.sizes), bool)
    held = []
    for count in counts:
        drawn = pool.draw(free, count, spare_each_class=True)
        free[drawn] = False
        held.append(pool.rows(drawn))
    return [*held, pool.rows(np.flatnonzero(free))]


def thin(targets: Targets, method: SplitMethod, count: int, seed: int) -> Indices:
    """`count` rows: the last if ordered, else a stratified sample that larger ones contain."""
    rows = np.arange(len(targets))
    if method == "ordered":
        return rows[-count:]
    _, kept = hold_out(targets, rows, method, [len(rows) - count], derive(seed, "thin"))
    return kept


def folds(
    examples: Examples, method: SplitMethod, count: int, seed: int
) -> list[tuple[Indices, Indices]]:
    """`count` pairs of rows to fit on and rows to hold out, given `most_folds` allows as many.

    The held-out rows partition the examples. Ordered folds fit only on earlier rows, so their
    first block is never held out.
    """
    rows = np.arange(len(examples))
    if method == "ordered":
        cuts = [*_even_cuts(examples.units, count), len(rows)]
        return [(rows[:start], rows[start:stop]) for start, stop in pairwise(cuts)]
    pool = _Pool.of(examples.targets, examples.units, derive(seed, "folds"))
    fold_of_row = pool.deal(count)[pool.unit_of_row]
    return [(rows[fold_of_row != fold], rows[fold_of_row == fold]) for fold in range(count)]


def most_folds(units: Indices, method: SplitMethod) -> int:
    return len(_seams(units)) if method == "ordered" else len(np.unique(units))


@dataclass(frozen=True)
class _Pool:
    """Units with their sizes and classes, and an `order` that is random within each class."""

    unit_of_row: Indices
    sizes: Indices
    strata: Indices
    order: Indices

    @classmethod
    def of(cls, targets: Targets, units: Indices, seed: int) -> _Pool:
        _, unit_of_row, sizes = np.unique(units, return_inverse=True, return_counts=True)
        strata = np.zeros(len(sizes), np.int64)
        if targets.ndim == 1:
            # A unit of several classes counts as its rarest, which most needs spreading.
            classes = targets.astype(np.int64)
            rarity = np.argsort(np.argsort(-np.bincount(classes), kind="stable"))
            np.maximum.at(strata, unit_of_row, rarity[classes])
        shuffled = np.random.default_rng(seed).permutation(len(sizes))
        order = shuffled[np.argsort(strata[shuffled], kind="stable")]
        return cls(unit_of_row, sizes, strata, order)

    def rows(self, units: Indices) -> Indices:
        chosen = np.zeros(len(self.sizes), bool)
        chosen[units] = True
        return np.flatnonzero(chosen[self.unit_of_row])

    def draw(self, free: Mask, count: int, *, spare_each_class: bool) -> Indices:
        """Free units that hold about `count` rows, with the classes in proportion."""
        units = self.order[free[self.order]]
        if count == 0:
            return units[:0]
        class_rows = np.bincount(self.strata[units], self.sizes[units]).astype(np.int64)
        if spare_each_class:
            units = units[np.diff(self.strata[units], append=-1) == 0]
        sizes, strata = self.sizes[units], self.strata[units]
        row_strata = np.repeat(strata, sizes)
        first_rows = _in_proportion(np.ones_like(row_strata), row_strata, class_rows)[:count]
        taken = _fill(sizes, strata, np.bincount(row_strata[first_rows], minlength=len(class_rows)))
        if room := count - int(sizes[taken].sum()):
            # What no unit of a class could fill is open to all classes.
            left = units[~taken][_in_proportion(sizes[~taken], strata[~taken], class_rows)]
            more = left[_top_up(self.sizes[left], room, needed=room == count)]
            return np.concatenate([units[taken], more])
        return units[taken]

    def deal(self, count: int) -> Indices:
        """Each unit's fold. No fold is empty, and their sizes are as even as the units allow."""
        fold_of_unit = np.zeros(len(self.sizes), np.int64)
        free = np.ones(len(self.sizes), bool)
        for later in range(count - 1, 0, -1):
            sizes = self.sizes * free
            share = round(sizes.sum() / (later + 1))
            if sizes.max() > share:
                drawn = np.array([sizes.argmax()])
            else:
                drawn = self.draw(free, share, spare_each_class=False)[: free.sum() - later]
            fold_of_unit[drawn] = later
            free[drawn] = False
        return fold_of_unit


def _in_proportion(sizes: Indices, strata: Indices, class_rows: Indices) -> Indices:
    """An order in which any prefix has the classes in proportion, as seats are apportioned."""
    middles = _running_total(sizes, strata) - sizes / 2
    return np.argsort(middles / class_rows[strata], kind="stable")


def _running_total(sizes: Indices, strata: Indices) -> Indices:
    """A running total that starts again with each class. `strata` is sorted."""
    total = np.cumsum(sizes)
    starts = np.diff(strata, prepend=-1) != 0
    return total - np.maximum.accumulate((total - sizes) * starts)


def _fill(sizes: Indices, strata: Indices, room: Indices) -> Mask:
    """Take, in order, each unit that still fits in the room of its class."""
    taken = np.zeros(len(sizes), bool)
    while len(fitting := np.flatnonzero(~taken & (sizes <= room[strata]))):
        run = fitting[_running_total(sizes[fitting], strata[fitting]) <= room[strata[fitting]]]
        taken[run] = True
        room = room - np.bincount(strata[run], sizes[run], len(room)).astype(np.int64)
    return taken


def _top_up(sizes: Indices, room: int, *, needed: bool) -> Mask:
    """Take what fits, and one unit too many if that comes closer or one is `needed`."""
    taken = _fill(sizes, np.zeros_like(sizes), np.array([room]))
    if len(left := np.flatnonzero(~taken)):
        smallest = left[sizes[left].argmin()]
        closer = sizes[smallest] < 2 * (room - sizes[taken].sum())
        taken[smallest] = closer or (needed and not taken.any())
    return taken


def _seams(units: Indices) -> Indices:
    """The rows that begin a new run of one unit, the first aside."""
    return np.flatnonzero(np.diff(units)) + 1


def _hold_out_last(units: Indices, counts: list[int]) -> list[Indices]:
    seams = _seams(units)
    stop = len(units)
    held = []
    for count in counts:
        earlier = seams[seams < stop]
        start = (
            earlier[np.abs(earlier - (stop - count)).argmin()] if count and len(earlier) else stop
        )
        held.append(np.arange(start, stop))
        stop = int(start)
    return [*held, np.arange(stop)]


def _even_cuts(units: Indices, count: int) -> list[int]:
    """`count` different seams that cut the rows into nearly equal blocks."""
    seams = _seams(units)
    cuts = [0]
    for later in range(count, 0, -1):
        allowed = seams[np.searchsorted(seams, cuts[-1], "right") : len(seams) - later + 1]
        wanted = cuts[-1] + (len(units) - cuts[-1]) / (later + 1)
        cuts.append(int(allowed[np.abs(allowed - wanted).argmin()]))
    return cuts[1:]

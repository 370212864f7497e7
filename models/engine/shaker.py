"""A pack's noise at one step: each slot's draws, shared by all members, at each one's strength."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod

from keras import ops

from models.engine import draws, noise
from models.engine.backend import Tensor
from models.engine.slots import Slot


@dataclass(frozen=True)
class Shaker:
    """`strengths` and `positions` have an entry per slot; `tables` is (uniform, normal).

    When `packed`, strengths and values have the pack axis first. `rows` is the batch's size, and
    `numeric` the number of input features that take noise, if not all do.
    """

    slots: Sequence[Slot]
    strengths: Sequence[Tensor]
    positions: Sequence[Tensor]
    tables: Sequence[Tensor]
    rows: Tensor
    numeric: int | None
    packed: bool

    def activations(self, site: str, values: Tensor) -> Tensor:
        for slot, strength, position in self._at(site):
            drawn = self._draw(slot, position, values.shape[self.packed + 1 :], per_row=True)
            values = self._perturb(slot, strength, values, drawn)
        return values

    def parameters(self, site: str, tensors: Sequence[Tensor], factor: Tensor = 1) -> list[Tensor]:
        """Weights or gradients. They take consecutive runs of the site's draws."""
        shaken = list(tensors)
        for slot, strength, position in self._at(site):
            for index, values in enumerate(shaken):
                shape = values.shape[self.packed :]
                drawn = self._draw(slot, position, shape, per_row=False)
                shaken[index] = self._perturb(slot, strength * factor, values, drawn)
                position += prod(shape)
        return shaken

    def labels(self, labels: Tensor, classes: int) -> Tensor:
        """Class indices [rows] as distributions over the classes."""
        for slot, rate, position in self._at("labels"):
            if slot.kind == "flip":
                drawn = self._draw(slot, position, (), per_row=True)
                labels = noise.flip(labels, classes, self._spread(rate, 1), drawn)
        wanted = ops.one_hot(labels, classes)
        for slot, rate, _ in self._at("labels"):
            if slot.kind == "smooth":
                wanted = noise.smooth(wanted, self._spread(rate, 2))
        return wanted

    def _at(self, site: str) -> list[tuple[Slot, Tensor, Tensor]]:
        every = zip(self.slots, self.strengths, self.positions, strict=True)
        return [entry for entry in every if entry[0].site == site]

    def _draw(self, slot: Slot, start: Tensor, shape: Sequence[int], *, per_row: bool) -> Tensor:
        size = prod(shape) * self.rows if per_row else prod(shape)
        run = ops.slice(self.tables[draws.is_normal(slot.kind)], [start], [size])
        return ops.reshape(run, (-1, *shape) if per_row else tuple(shape))

    def _spread(self, strength: Tensor, axes: int) -> Tensor:
        return ops.reshape(strength, (-1, *[1] * axes)) if self.packed else strength

    def _perturb(self, slot: Slot, strength: Tensor, values: Tensor, drawn: Tensor) -> Tensor:
        return noise.perturb(
            values,
            slot.kind,
            self._spread(strength, len(drawn.shape)),
            drawn,
            relative=slot.relative,
            leading=self.numeric if slot.source == "input" else None,
        )

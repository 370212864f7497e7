"""Slots: the noise that a compiled loop can add. Their strengths are inputs of the loop."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from math import sqrt

from models.plan.sites import expand
from models.plan.types import Plan
from models.spec.layers import (
    Activation,
    AffineLayer,
    Dropout,
    GaussianDropout,
    GaussianNoise,
    NoiseLayer,
)
from models.spec.noise import Kind, Placement


@dataclass(frozen=True, order=True)
class Slot:
    """Noise at `site`. Its draws depend on `source`, `kind` and `turn` alone.

    Sites that see the same tensor share a `source`, so a noise layer and the equivalent placement
    draw the same numbers. `turn` keeps apart several placements of one kind on one tensor.
    """

    site: str
    turn: int
    kind: Kind
    relative: bool
    source: str


def strengths(plan: Plan, noise: Iterable[Placement]) -> dict[Slot, float]:
    """The slots of the model's noise layers and of `noise`, which act at every step."""
    turns: Counter[tuple[str, Kind]] = Counter()
    found = {}
    for placement in [*_layer_placements(plan), *expand(plan.sites, list(noise))]:
        if placement.at == "dataset" or not placement.strength:
            continue
        source, kind = _source(plan, placement.at), placement.kind
        slot = Slot(placement.at, turns[source, kind], kind, placement.relative, source)
        found[slot] = placement.strength
        turns[source, kind] += 1
    return found


def _layer_placements(plan: Plan) -> Iterable[Placement]:
    for node in plan.layers:
        match node.layer:
            case GaussianNoise(stddev=stddev):
                yield Placement(at=node.name, stddev=stddev)
            case GaussianDropout(rate=rate):
                yield Placement(at=node.name, kind="multiplicative", stddev=sqrt(rate / (1 - rate)))
            case Dropout(rate=rate):
                yield Placement(at=node.name, kind="dropout", rate=rate)


def _source(plan: Plan, site: str) -> str:
    last = plan.layers[-1]
    node = last if site == "output" else next((n for n in plan.layers if n.name == site), None)
    if node is None:
        return site
    layer = node.layer
    if isinstance(layer, NoiseLayer) or (node is last and isinstance(layer, Activation)):
        return _source(plan, node.inputs[0])
    if isinstance(layer, AffineLayer) and (node is last or layer.activation in (None, "linear")):
        return f"{node.name}.pre_activation"
    return node.name

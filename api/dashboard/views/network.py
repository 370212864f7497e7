"""The network, laid out left to right with its noise sites."""

from dataclasses import dataclass
from math import log, prod

from api.dashboard import words
from models.plan.sites import expand
from models.plan.types import Node, Plan
from models.spec.layers import Dropout, GaussianDropout, GaussianNoise
from models.spec.noise import Placement

STEP = 128
LINE = 16
TALLEST = 96


@dataclass(frozen=True)
class Mark:
    """A site, `offset` from the middle of its block."""

    site: str
    offset: int
    noise: list[Placement]


@dataclass(frozen=True)
class Block:
    """`noisy` is for a layer that is itself noise. `notes` are written above the block."""

    name: str
    kind: str
    shape: list[int]
    parameters: int
    x: int
    height: int
    reads: list[str]
    marks: list[Mark]
    notes: list[str]
    noisy: bool


@dataclass(frozen=True)
class Drawing:
    blocks: dict[str, Block]
    width: int
    middle: int
    branches: bool


def drawing(plan: Plan, noise: list[Placement]) -> Drawing:
    placed = expand(plan.sites, noise)
    known = {site.name for site in plan.sites}
    last = plan.layers[-1]
    shapes = [plan.interface.feature_shape, *(node.shape for node in plan.layers)]
    largest = max(prod(shape) for shape in shapes)
    blocks: dict[str, Block] = {}

    def add(name: str, kind: str, shape: list[int], node: Node | None, reads: list[str]) -> None:
        sites = [(f"{name}.pre_activation", -17, "before"), (f"{name}.weights", 0, "weights")]
        sites.append((name, -17 if name == "output" else 17, ""))
        marks, notes = [], []
        for site, offset, note in sites:
            here = [placement for placement in placed if placement.at == site]
            notes += [f"{words.strength(placement)} {note}".strip() for placement in here]
            if here or (site in known and offset):
                marks.append(Mark(site, offset, here))
        layer = node and node.layer
        if isinstance(layer, GaussianNoise):
            notes.append(f"σ {layer.stddev:.3g}")
        if isinstance(layer, Dropout | GaussianDropout):
            notes.append(f"rate {layer.rate:.3g}")
        blocks[name] = Block(
            name=name,
            kind=kind,
            shape=shape,
            parameters=node.parameters if node else 0,
            x=STEP * len(blocks) + STEP // 2,
            height=round(20 + (TALLEST - 20) * (log(prod(shape)) / log(largest + 1)) ** 2),
            reads=reads,
            marks=marks,
            notes=notes,
            noisy=isinstance(layer, GaussianNoise | Dropout | GaussianDropout),
        )

    add("input", "features", shapes[0], None, [])
    for node in plan.layers:
        activation = None if node is last else getattr(node.layer, "activation", None)
        kind = ", ".join(filter(None, [node.type.replace("_", " "), activation]))
        add(node.name, kind, node.shape, node, node.inputs)
    add("output", plan.head, last.shape, None, [last.name])
    lines = max(len(block.notes) for block in blocks.values())
    branches = any(blocks[name].x != b.x - STEP for b in blocks.values() for name in b.reads)
    middle = LINE * lines + (32 if branches else 12) + TALLEST // 2
    return Drawing(blocks, STEP * len(blocks), middle, branches)

"""Where noise can go in a network, and which kinds suit each place."""

from collections.abc import Sequence

from models.data.interface import Interface
from models.plan.head import SQUASHING, activation_of
from models.plan.types import Node, Site, SiteGroup
from models.spec.layers import (
    Activation,
    Add,
    AffineLayer,
    Bidirectional,
    GlobalPooling,
    KernelLayer,
    NoiseLayer,
    Normalization,
    Pooling1D,
    Pooling2D,
)
from models.spec.noise import LABEL_KINDS, Kind, Placement

TENSOR_KINDS: tuple[Kind, ...] = ("gaussian", "multiplicative", "uniform", "dropout")

_WEIGHTED = (KernelLayer, Bidirectional)
_POOLING = (Pooling1D, Pooling2D, GlobalPooling)
# What may stand between a linear layer and the `activation` layer that completes it.
_BETWEEN = (Normalization, NoiseLayer, Add, Activation, *_POOLING)


def find_sites(nodes: Sequence[Node], interface: Interface | None) -> list[Site]:
    """The sites in network order. Without an interface, those that any data might allow."""
    numeric = interface is None or interface.numeric_features > 0
    names = ["input"] if numeric else []
    for node in nodes:
        if isinstance(node.layer, _WEIGHTED):
            names.append(f"{node.name}.weights")
        if isinstance(node.layer, AffineLayer):
            names.append(f"{node.name}.pre_activation")
        if node is not nodes[-1] or activation_of(node) not in SQUASHING:
            names.append(node.name)
    names.append("output")
    if numeric:
        names.append("dataset")
    if interface is None or interface.task == "classification":
        names.append("labels")
    groups = _groups(nodes)
    return [Site(name=name, group=groups.get(name)) for name in [*names, "gradients"]]


def members(sites: Sequence[Site], name: str) -> list[str]:
    """The sites that a site's or group's name stands for."""
    return [site.name for site in sites if name in (site.name, site.group)]


def expand(sites: Sequence[Site], placements: Sequence[Placement]) -> list[Placement]:
    """The placements, with each at a group replaced by one at each of its sites."""
    return [
        placement.model_copy(update={"at": name})
        for placement in placements
        for name in members(sites, placement.at)
    ]


def kinds_at(site: str) -> tuple[Kind, ...]:
    if site == "labels":
        return LABEL_KINDS
    return ("gaussian",) if site == "gradients" else TENSOR_KINDS


def suits(site: str, kind: Kind) -> bool:
    return kind in kinds_at(site)


def _groups(nodes: Sequence[Node]) -> dict[str, SiteGroup]:
    readers: dict[str, list[Node]] = {node.name: [] for node in nodes}
    hidden: set[str] = set()
    for node in reversed(nodes):
        for source in node.inputs:
            readers.setdefault(source, []).append(node)
        if isinstance(node.layer, _WEIGHTED) or node.name in hidden:
            hidden.update(node.inputs)

    groups: dict[str, SiteGroup] = {}
    for node in nodes:
        if isinstance(node.layer, _WEIGHTED) and node.name in hidden:
            before, after = _around_activation(node, readers)
            groups[after] = "hidden"
            if before:
                groups[before] = "hidden.pre_activation"
    return groups | {node.name: "pooling" for node in nodes if isinstance(node.layer, _POOLING)}


def _around_activation(node: Node, readers: dict[str, list[Node]]) -> tuple[str | None, str]:
    """The sites just before and after a hidden layer's activation, wherever that is applied."""
    if not isinstance(node.layer, AffineLayer):
        return None, node.name
    if activation_of(node):
        return f"{node.name}.pre_activation", node.name
    before = current = node
    seen = {node.name}
    while len(following := readers[current.name]) == 1 and following[0].name not in seen:
        current = following[0]
        seen.add(current.name)
        if not isinstance(current.layer, _BETWEEN):
            break
        if activation_of(current):
            return before.name, current.name
        if not isinstance(current.layer, _POOLING):
            before = current
    return None, node.name

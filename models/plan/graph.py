"""A spec's layers, named, wired and measured."""

from collections import Counter
from collections.abc import Iterator
from itertools import count

from models.errors import Invalid, Problem, suggest
from models.limits import Limits
from models.plan.shapes import Shape, measure
from models.plan.types import Node
from models.spec.layers import Layer

# Sites and groups of sites, which share a namespace with layers.
RESERVED_NAMES = ("input", "output", "dataset", "labels", "gradients", "hidden", "pooling")
LAYERS = "/model/layers"


def build_graph(layers: list[Layer], input_shape: Shape, limits: Limits) -> list[Node]:
    """One node per layer, in order. Raises Invalid with every problem that can be judged."""
    if len(layers) > limits.max_layers:
        raise Invalid.at(
            LAYERS,
            f"The model has {len(layers):,} layers, and the limit is {limits.max_layers:,} "
            "(DITHER_MAX_LAYERS).",
        )
    names = name_layers(layers)
    previous = ["input", *names[:-1]]
    wiring = [layer.inputs or [before] for layer, before in zip(layers, previous, strict=True)]
    problems = [*_bad_names(names), *_bad_inputs(names, wiring)] or [*_unread(names, wiring)]

    nodes = []
    shapes = {"input": input_shape}
    for index, (layer, name, inputs) in enumerate(zip(layers, names, wiring, strict=True)):
        if not all(source in shapes for source in inputs):
            continue  # It depends on a layer that is already reported.
        try:
            shape, parameters = measure(layer, [shapes[source] for source in inputs])
        except Invalid as invalid:
            problems += [_at(index, found.pointer, found.detail) for found in invalid.problems]
            continue
        shapes[name] = shape
        nodes.append(
            Node(
                name=name,
                type=layer.type,
                inputs=inputs,
                shape=shape,
                parameters=parameters,
                layer=layer.model_copy(update={"name": name}),
            )
        )
    if problems := [*problems, *_too_many_parameters(nodes, limits)]:
        raise Invalid(*problems)
    return nodes


def name_layers(layers: list[Layer]) -> list[str]:
    """An unnamed layer is numbered among its own type, so other types never rename it."""
    taken = {layer.name for layer in layers}
    seen: Counter[str] = Counter()
    names = []
    for layer in layers:
        seen[layer.type] += 1
        numbered = (f"{layer.type}_{number}" for number in count(seen[layer.type]))
        names.append(layer.name or next(name for name in numbered if name not in taken))
        taken.add(names[-1])
    return names


def _at(index: int, field: str, detail: str) -> Problem:
    return Problem(pointer=f"{LAYERS}/{index}{field}", detail=detail)


def _bad_names(names: list[str]) -> Iterator[Problem]:
    for index, name in enumerate(names):
        if name in RESERVED_NAMES:
            yield _at(
                index,
                "/name",
                f"{name!r} is the name of a noise site, so a layer cannot have it. "
                f"Use another, such as '{name}_layer'.",
            )
        elif name in names[:index]:
            yield _at(
                index,
                "/name",
                f"Layer {names.index(name)} is already named {name!r}. Give each its own name.",
            )


def _bad_inputs(names: list[str], wiring: list[list[str]]) -> Iterator[Problem]:
    for index, inputs in enumerate(wiring):
        earlier = ["input", *names[:index]]
        unknown = [(place, name) for place, name in enumerate(inputs) if name not in earlier]
        # Finding the nearest name is slow, and the list's length has no bound.
        for place, name in unknown[:3]:
            cause = "does not come before this layer" if name in names else "is not a layer"
            yield _at(index, f"/inputs/{place}", f"{name!r} {cause}. {suggest(name, earlier)}")


def _unread(names: list[str], wiring: list[list[str]]) -> Iterator[Problem]:
    read = {name for inputs in wiring for name in inputs}
    for index, name in enumerate(names[:-1]):
        if name not in read:
            yield _at(
                index,
                "",
                f"No layer reads {name!r}, so it would never be trained. "
                "Name it in a later layer's `inputs`, or remove it.",
            )


def _too_many_parameters(nodes: list[Node], limits: Limits) -> Iterator[Problem]:
    total = sum(node.parameters for node in nodes)
    if total > limits.max_parameters:
        largest = max(nodes, key=lambda node: node.parameters)
        yield Problem(
            pointer=LAYERS,
            detail=f"The model has {total:,} parameters, and the limit is "
            f"{limits.max_parameters:,} (DITHER_MAX_PARAMETERS). The largest layer is "
            f"{largest.name!r}, with {largest.parameters:,}: shrink it, or its input.",
        )

"""About how much memory a job needs, beyond that of an idle worker."""

from collections.abc import Sequence
from math import prod
from typing import NamedTuple

from pydantic import ByteSize

from models.data.info import DatasetInfo
from models.data.interface import Interface
from models.data.prepare.reading import input_dtype
from models.errors import Invalid
from models.limits import Limits
from models.plan.types import Node, Rows
from models.spec.job import JobSpec
from models.spec.layers import Bidirectional, Recurrent
from models.spec.noise import Placement

_FLOAT = 4
# Weights, gradients, the best weights so far, two optimizer slots, and an update under way.
_COPIES_OF_WEIGHTS = 6
# A layer's output, its activation, and the gradient on the way back.
_COPIES_OF_ACTIVATIONS = 3
# The gates and states that a recurrent layer keeps for each step.
_RECURRENT_STATES = 6


class Cost(NamedTuple):
    bytes: int
    pointer: str
    cause: str
    remedy: str


def stored_cost(info: DatasetInfo, values_per_row: int) -> Cost:
    """The raw rows, once as read and once as split. Known before any of them is read."""
    row = values_per_row * input_dtype(info).itemsize + 32
    return Cost(2 * info.rows * row, "/data/dataset", "the data", "Use fewer rows or columns.")


def training_costs(
    spec: JobSpec, interface: Interface, rows: Rows, nodes: Sequence[Node]
) -> list[Cost]:
    width = prod(interface.feature_shape)
    # Features exist as an array and as a tensor, and predictions in double precision.
    row = 2 * _FLOAT * (width + 2 * interface.outputs)
    copies, copies_pointer = _copies(spec)
    batch = min(spec.training.batch_size or 1, rows.train * (1 + copies))
    return [
        Cost(
            row * (rows.train + rows.validation + rows.test),
            "/data",
            f"the {width:,} prepared features of each row",
            "Set data.split.train_rows, or exclude columns with many categories.",
        ),
        Cost(row * rows.train * copies, copies_pointer, "the noisy copies", "Make fewer."),
        Cost(
            _COPIES_OF_WEIGHTS * _FLOAT * sum(node.parameters for node in nodes),
            "/model/layers",
            "the weights and the optimizer's state",
            "Use smaller layers.",
        ),
        Cost(
            _COPIES_OF_ACTIVATIONS * _FLOAT * batch * _activations(interface, nodes),
            "/training/batch_size",
            "the activations of a batch",
            "Use a smaller batch, or smaller layers.",
        ),
    ]


def within_limit(costs: Sequence[Cost], limits: Limits) -> int:
    """The total. Past the limit, raises `Invalid` at the largest cost."""
    total = sum(cost.bytes for cost in costs)
    if total > limits.max_job_memory_bytes:
        largest = max(costs)
        raise Invalid.at(
            largest.pointer,
            f"The job would need about {_size(total)} of memory, and the limit is "
            f"{_size(limits.max_job_memory_bytes)} (DITHER_MAX_JOB_MEMORY_BYTES). Of that, "
            f"{_size(largest.bytes)} is for {largest.cause}. {largest.remedy}",
        )
    return total


def _copies(spec: JobSpec) -> tuple[int, str]:
    """The most copies of the training rows that any fit makes, and what asks for them."""

    def copies(placements: Sequence[Placement]) -> int:
        return sum(placement.copies or 0 for placement in placements)

    searched = 0
    if spec.search:
        searched = max(map(copies, spec.search.candidates or [[]]))
        searched += "dataset" in (spec.search.sites or [])
    fixed = copies(spec.noise)
    if searched >= fixed:
        return fixed + searched, "/search"
    most = max(spec.noise, key=lambda placement: placement.copies or 0)
    return fixed + searched, f"/noise/{spec.noise.index(most)}/copies"


def _activations(interface: Interface, nodes: Sequence[Node]) -> int:
    shapes = {"input": interface.feature_shape} | {node.name: node.shape for node in nodes}
    total = sum(map(prod, shapes.values()))
    for node in nodes:
        both_ways = isinstance(node.layer, Bidirectional)
        layer = node.layer.layer if isinstance(node.layer, Bidirectional) else node.layer
        if isinstance(layer, Recurrent):
            steps = shapes[node.inputs[0]][0]
            total += _RECURRENT_STATES * steps * layer.units * (1 + both_ways)
    return total


def _size(count: int) -> str:
    return ByteSize(count).human_readable(separator=" ")

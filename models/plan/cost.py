"""How much work a plan's network is, which sizes packs and chunks."""

from math import prod

from models.plan.types import Node, Plan
from models.spec.layers import Bidirectional, Conv1D, Conv2D, Pooling1D, Pooling2D, Recurrent

LARGEST_PACK = 40
SMALLEST_PACK = 4
# Weights and a batch's activations, over a pack. Past this, packing no longer saves time.
PACK_VALUES = 600_000
# Multiplications per epoch, over a pack. This keeps a pack short, and a job behind it prompt.
PACK_EPOCH_OPERATIONS = 10**9
# Rows are evaluated in chunks that fit the processor's cache and take a moment at most.
CHUNK_VALUES = 2**19
CHUNK_OPERATIONS = 2 * 10**9
UNPACKABLE = Conv1D | Conv2D | Pooling1D | Pooling2D | Recurrent | Bidirectional


def widest(plan: Plan) -> int:
    """The most values that one row has at any point of the network."""
    return max(prod(plan.interface.feature_shape), *(prod(node.shape) for node in plan.layers))


def row_operations(plan: Plan) -> int:
    """About how many multiplications one row's forward pass takes."""
    shapes = {"input": plan.interface.feature_shape} | {n.name: n.shape for n in plan.layers}

    def uses(node: Node) -> int:
        recurrent = isinstance(node.layer, Recurrent | Bidirectional)
        return prod((shapes[node.inputs[0]] if recurrent else node.shape)[:-1])

    return sum(node.parameters * uses(node) + prod(node.shape) for node in plan.layers)


def chunk_rows(plan: Plan, members: int = 1) -> int:
    by_time = CHUNK_OPERATIONS // (row_operations(plan) * members)
    return max(1, min(CHUNK_VALUES // widest(plan), by_time))


def pack_size(plan: Plan) -> int:
    """How many fits to train together. It depends on the plan alone, so results do too."""
    if any(isinstance(node.layer, UNPACKABLE) for node in plan.layers):
        return 1
    batch_size = min(plan.spec.training.batch_size or 1, plan.rows.train)
    values = plan.parameters + batch_size * sum(prod(node.shape) for node in plan.layers)
    size = min(
        LARGEST_PACK,
        PACK_VALUES // values,
        PACK_EPOCH_OPERATIONS // (row_operations(plan) * plan.rows.train),
    )
    return size if size >= SMALLEST_PACK else 1

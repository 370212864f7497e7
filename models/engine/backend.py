"""The direct TensorFlow calls that training needs: devices, tracing, gradients and mapping."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any

import tensorflow as tf

Tensor = Any
Variable = Any

# Fused in-place optimizer updates, and the error for a device that is out of memory.
kernels = tf.raw_ops
OutOfMemory = tf.errors.ResourceExhaustedError


def start(threads: int) -> str:
    """Configure TensorFlow, once per process, and return its device."""
    for gpu in tf.config.list_physical_devices("GPU"):
        tf.config.experimental.set_memory_growth(gpu, True)
    tf.config.threading.set_intra_op_parallelism_threads(threads)
    tf.config.threading.set_inter_op_parallelism_threads(1)
    tf.config.experimental.enable_op_determinism()
    tf.get_logger().setLevel("ERROR")
    return device()


def device() -> str:
    return "gpu" if tf.config.list_physical_devices("GPU") else "cpu"


def constant(value: Any) -> Tensor:
    """`value`, copied to the device once."""
    return tf.identity(value)


def variable(shape: Sequence[int | None]) -> Variable:
    """A float variable. An axis of None may change size from one assignment to the next."""
    return tf.Variable(tf.zeros([size or 1 for size in shape]), shape=tf.TensorShape(shape))


def open_tensor(*shape: int | None, dtype: str = "float32") -> Any:
    """The type of an argument of a traced function."""
    return tf.TensorSpec(shape, dtype)


def trace(function: Callable[..., Any], *arguments: Any, xla: bool = False) -> Callable[..., Any]:
    """Compile `function` at its first call, for arguments of these types if any are given."""
    compiled: Callable[..., Any] = tf.function(
        function, input_signature=arguments or None, autograph=False, jit_compile=xla or None
    )
    return compiled


def repeat(
    start: Tensor,
    stop: Tensor,
    body: Callable[[Tensor, Any], Any],
    state: Any,
    proceed: Callable[[Any], Tensor] | None = None,
) -> tuple[Tensor, Any]:
    """Fold `body` over a range while `proceed` holds; gives the index reached and the state."""

    def more(index: Tensor, state: Any) -> Tensor:
        return tf.logical_and(index < stop, proceed(state)) if proceed else index < stop

    def advance(index: Tensor, state: Any) -> tuple[Tensor, Any]:
        return index + 1, body(index, state)

    index, state = tf.while_loop(more, advance, (start, state), parallel_iterations=1)
    return index, state


def row(table: Tensor, index: Tensor) -> list[Tensor]:
    return list(tf.unstack(tf.gather(table, index)))


def gather(values: Tensor, rows: Tensor) -> Tensor:
    return tf.gather(values, rows)


def window(values: Tensor, start: Tensor, like: Tensor) -> Tensor:
    """Consecutive `values` from `start`, in the shape of `like`."""
    flat = tf.slice(values, [start], [tf.size(like)])
    return tf.ensure_shape(tf.reshape(flat, tf.shape(like)), like.shape)


def log(rows: Tensor) -> Any:
    """An empty list of `rows` float tensors, for a loop to `write` and then `stack`."""
    return tf.TensorArray(tf.float32, size=rows, infer_shape=False)


def gradients(
    losses: Callable[[], tuple[list[Tensor], list[Tensor], Any]], weights: list[Tensor]
) -> tuple[list[Tensor], Any]:
    """`losses` gives terms, a factor for each, and anything else. Differentiates their sum."""
    with tf.GradientTape(watch_accessed_variables=False) as tape:
        tape.watch(weights)
        terms, factors, rest = losses()
    return tape.gradient(terms, weights, output_gradients=factors), rest


def each_member(function: Callable[..., Any], *arguments: Any) -> Any:
    """Run `function` for every member at once. Arguments and results have the pack axis first."""
    return tf.vectorized_map(lambda member: function(*member), arguments, warn=False)


def choose(condition: Tensor, chosen: Tensor, otherwise: Tensor) -> Tensor:
    """Choose between two tensors of one shape: wholly, or member by member."""
    return tf.raw_ops.Select(condition=condition, x=chosen, y=otherwise)


def after(tensors: list[Tensor]) -> AbstractContextManager[None]:
    """Operations made in this context run only once `tensors` are computed."""
    ordered: AbstractContextManager[None] = tf.control_dependencies(tensors)
    return ordered

"""The direct TensorFlow calls that training needs: devices, tracing, gradients and mapping."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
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
    # Exports are checked on a CPU, so a GPU must not round products more coarsely than one.
    tf.config.experimental.enable_tensor_float_32_execution(False)
    tf.get_logger().setLevel("ERROR")
    return device()


def device() -> str:
    return "gpu" if tf.config.list_physical_devices("GPU") else "cpu"


def has_threads() -> bool:
    """Whether an operation may be spread over several of the processor's threads."""
    return device() == "cpu" and tf.config.threading.get_intra_op_parallelism_threads() != 1


def constant(value: Any) -> Tensor:
    """`value`, copied to the device once."""
    return tf.identity(value)


def variable(shape: Sequence[int | None]) -> Variable:
    """A float variable. An axis of None may change size from one assignment to the next."""
    return tf.Variable(tf.zeros([size or 1 for size in shape]), shape=tf.TensorShape(shape))


def open_tensor(*shape: int | None, dtype: str = "float32") -> Any:
    """The type of an argument of a traced function."""
    return tf.TensorSpec(shape, dtype)


def trace(function: Callable[..., Any], *arguments: Any, inline: bool) -> Callable[..., Any]:
    """Compile `function` at its first call, for arguments of these types.

    On a CPU, `inline` runs its operations one by one with no scheduler, which costs least for
    small ones but forgoes oneDNN's convolutions and batched products.
    """
    compiled = tf.function(function, input_signature=arguments, autograph=False)
    executor = "SINGLE_THREADED_EXECUTOR" if inline and device() == "cpu" else None

    def call(*values: Any) -> Any:
        with tf.experimental.function_executor_type(executor):
            return compiled(*values)

    return call


def with_xla(function: Callable[..., Any]) -> Any:
    return tf.function(function, autograph=False, jit_compile=True)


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


def log(rows: Tensor) -> Any:
    """An empty list of `rows` float tensors, for a loop to `write` and then `stack`."""
    return tf.TensorArray(tf.float32, size=rows, infer_shape=False)


@contextmanager
def recording(weights: list[Tensor]) -> Iterator[Any]:
    """A tape whose `gradient` can differentiate what is computed here from `weights`."""
    with tf.GradientTape(watch_accessed_variables=False) as tape:
        tape.watch(weights)
        yield tape


def cross_entropy(wanted: Tensor, logits: Tensor) -> tuple[Tensor, Tensor]:
    """Each row's loss, and its gradient with respect to the logits."""
    logs = tf.nn.log_softmax(logits)
    return -tf.reduce_sum(wanted * logs, axis=-1), tf.exp(logs) - wanted


def hits(labels: Tensor, logits: Tensor) -> Tensor:
    """1 for each row whose label has the largest logit, else 0."""
    return tf.cast(tf.equal(tf.argmax(logits, -1, tf.int32), labels), tf.float32)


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

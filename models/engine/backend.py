"""The direct TensorFlow calls that training needs."""

import tensorflow as tf


def start(threads: int) -> str:
    """Configure TensorFlow, once per process, and return its device: `cpu` or `gpu`."""
    gpus = tf.config.list_physical_devices("GPU")
    for gpu in gpus:
        tf.config.experimental.set_memory_growth(gpu, True)
    tf.config.threading.set_intra_op_parallelism_threads(threads)
    tf.config.threading.set_inter_op_parallelism_threads(1)
    tf.config.experimental.enable_op_determinism()
    tf.get_logger().setLevel("ERROR")
    return "gpu" if gpus else "cpu"

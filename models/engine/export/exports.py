"""Writes a trained network in every format, and keeps the files that agree with it."""

import logging
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from models.data.interface import Examples, Floats, Signature
from models.engine.export import keras_format, onnx_format, saved_model_format
from models.engine.export.inputs import Feed, feed
from models.engine.export.tracing import Trace
from models.engine.export.trained import TrainedNetwork, Weights
from models.errors import Failure
from models.plan.types import Plan
from models.spec.noise import Placement

logger = logging.getLogger(__name__)

# In probability, or in spreads of the target. Runtimes usually agree a hundred times better.
TOLERANCE = 5e-4
LOOSEST_TOLERANCE = 0.05
ROUNDING = 16 * float(np.finfo(np.float32).eps)


def export(
    plan: Plan,
    signature: Signature,
    weights: Weights,
    noise: list[Placement],
    sample: Examples,
    expected: NDArray[Any],
    folder: Path,
) -> tuple[list[Path], Failure | None]:
    """The files written into `folder`, and a Failure that names any format left out.

    weights: by node, what its stock layer's `get_weights()` gives.
    noise: placements at single activation sites, with absolute strengths.
    expected: the trained network's probabilities or targets for the raw rows of `sample`.
    """
    with tf.device("/CPU:0"):
        network = TrainedNetwork(plan, signature, weights, noise)
        trace = Trace(network)
        formats = {
            "model.keras": (partial(keras_format.write, network), keras_format.run),
            "saved_model.zip": (partial(saved_model_format.write, trace), saved_model_format.run),
            "model.onnx": (partial(onnx_format.write, trace), onnx_format.run),
        }
        faults = {
            name: _attempt(write, run, folder / name, signature, sample, expected)
            for name, (write, run) in formats.items()
        }
    paths = [folder / name for name, fault in faults.items() if not fault]
    paths.append(folder / "signature.json")
    paths[-1].write_text(signature.model_dump_json(indent=2), encoding="utf-8")
    failed = [name for name, fault in faults.items() if fault]
    for name in failed:
        (folder / name).unlink(missing_ok=True)
    detail = " ".join(f"{name} {faults[name]}, so it was left out." for name in failed)
    return paths, Failure("export_failed", detail) if failed else None


def _attempt(
    write: Callable[[Path], None],
    run: Callable[[Path, Feed], Floats],
    path: Path,
    signature: Signature,
    sample: Examples,
    expected: NDArray[Any],
) -> str | None:
    """What went wrong with a format, in words that are safe to show the user."""
    fault = "could not be written"
    try:
        write(path)
        fault = "could not be loaded and run"
        found = run(path, feed(signature, sample))
    except OSError, MemoryError:
        raise  # The worker's trouble, not the format's.
    except Exception:
        logger.exception("%s %s", path.name, fault)
        return fault
    if found.shape != expected.shape:
        return f"gave outputs of shape {list(found.shape)} in place of {list(expected.shape)}"
    errors = np.abs(found - expected)
    if not (errors <= _tolerance(signature, sample, expected)).all():
        return f"differed from the trained network by up to {errors.max():.3g}"
    return None


def _tolerance(signature: Signature, sample: Examples, expected: NDArray[Any]) -> NDArray[Any]:
    """[rows, outputs]. Honest rounding grows with a row's largest feature and with the output."""
    scaling = signature.scaling
    scaled = np.nan_to_num(np.abs(sample.numbers - np.array(scaling.center)) / scaling.spread)
    largest = scaled.reshape(len(sample), -1).max(axis=1, keepdims=True, initial=0)
    relative = np.minimum(TOLERANCE + ROUNDING * largest, LOOSEST_TOLERANCE)
    distance = np.abs(expected - (scaling.target_center or 0.0))
    scale = np.maximum(scaling.target_spread or 1.0, distance)
    return np.asarray(relative * scale + ROUNDING * np.abs(expected))

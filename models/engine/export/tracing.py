"""One trace of a network for both SavedModel and ONNX, and the templates that are made from it.

The trace takes weights and statistics as arguments. So a template holds nothing that a job
learned, and the next job with the same architecture only has to fill it in.
"""

from collections.abc import Callable
from functools import cached_property
from hashlib import blake2b
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from cachetools import LRUCache

from models.data.interface import Floats, Scaling
from models.engine.export.inputs import NUMBERS
from models.engine.export.trained import TrainedNetwork
from models.engine.front import features
from models.engine.network import Tensor

CODES = "codes"
TEMPLATE_BYTES = 32 * 2**20

Template = tuple[bytes, ...]


def _size(template: Template) -> int:
    return sum(map(len, template))


_templates: LRUCache[object, Template] = LRUCache(TEMPLATE_BYTES, getsizeof=_size)


class Trace:
    """A network without its noise, as a function of raw numbers, codes and `parameters`."""

    def __init__(self, network: TrainedNetwork) -> None:
        self.signature = network.signature
        self._network = network
        self._statistics = [name for name, _ in self.signature.scaling]
        values = [value for _, value in self.signature.scaling]
        values += [variable.numpy() for variable in network.variables]
        self.parameters: dict[str, Floats] = {
            f"parameter_{index}": np.asarray(value, np.float32)
            for index, value in enumerate(values)
        }

    def template(self, make: Callable[[Trace], Template]) -> Template:
        """What `make` gives for this architecture, remembered between jobs."""
        key = (make, self._architecture)
        template = _templates.get(key) or make(self)
        if _size(template) <= TEMPLATE_BYTES:
            _templates[key] = template
        return template

    @cached_property
    def function(self) -> Any:
        """The concrete function of (numbers, codes, *parameters)."""
        signature = self.signature
        specs = [
            tf.TensorSpec([None, *signature.shape], tf.float32, NUMBERS),
            tf.TensorSpec([None, len(signature.categories)], tf.int32, CODES),
            *(tf.TensorSpec(value.shape, name=name) for name, value in self.parameters.items()),
        ]
        for layer in self._network.layers:
            _avoid_cudnn(layer)
        return tf.function(self._predict, autograph=False).get_concrete_function(*specs)

    def _predict(self, numbers: Tensor, codes: Tensor, *parameters: Tensor) -> Tensor:
        scaling = Scaling.model_construct(**dict(zip(self._statistics, parameters, strict=False)))
        weights = zip(self._network.variables, parameters[len(self._statistics) :], strict=True)
        with keras.StatelessScope(list(weights)):
            prepared = features(self.signature, scaling, numbers, codes)
            return self._network.call(prepared, scaling, tap=None)

    @cached_property
    def _architecture(self) -> str:
        """A digest of everything that the trace depends on."""
        plan = self._network.plan
        shapes = [value.shape for value in self.parameters.values()]
        interface = self.signature.model_dump_json(exclude={"scaling"})
        parts = (plan.model_dump_json(include={"layers", "head"}), interface, shapes)
        return blake2b(repr(parts).encode()).hexdigest()


def _avoid_cudnn(layer: keras.Layer) -> None:
    """On a GPU worker, a recurrent layer would trace to ops that run nowhere else."""
    if isinstance(layer, keras.layers.Bidirectional):
        _avoid_cudnn(layer.forward_layer)
        _avoid_cudnn(layer.backward_layer)
    elif isinstance(layer, keras.layers.RNN):
        layer.use_cudnn = False

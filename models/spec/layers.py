"""The allow-list of layers. Each class has its Keras layer's name and argument names."""

from typing import Annotated, Literal

from pydantic import Field

from models.spec.base import Count, NonNegative, Positive, Share, Spec
from models.values import absent

ActivationName = Literal[
    "linear", "relu", "relu6", "leaky_relu", "elu", "selu", "gelu", "silu", "swish", "mish",
    "tanh", "sigmoid", "hard_sigmoid", "softplus", "softsign", "softmax",
]  # fmt: skip
Initializer = Literal[
    "glorot_uniform", "glorot_normal", "he_uniform", "he_normal", "lecun_uniform", "lecun_normal",
    "random_uniform", "random_normal", "truncated_normal", "orthogonal", "zeros", "ones",
]  # fmt: skip
LayerName = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_-]*$", max_length=64)]
Size1D = Count | Annotated[list[Count], Field(min_length=1, max_length=1)]
Size2D = Count | Annotated[list[Count], Field(min_length=2, max_length=2)]


class Penalty(Spec):
    """Adds `l1 * sum(|w|) + l2 * sum(w²)` to the training loss."""

    l1: NonNegative = 0.0
    l2: NonNegative = 0.0


class BaseLayer(Spec):
    type: str
    name: LayerName | None = Field(default=None, exclude_if=absent)
    inputs: Annotated[list[str], Field(min_length=1)] | None = Field(
        default=None,
        exclude_if=absent,
        description="Earlier layers, or `input`. By default, the layer before this one.",
    )


class KernelLayer(BaseLayer):
    use_bias: bool = True
    kernel_initializer: Initializer = "glorot_uniform"
    kernel_regularizer: Penalty | None = Field(default=None, exclude_if=absent)
    bias_regularizer: Penalty | None = Field(default=None, exclude_if=absent)


class AffineLayer(KernelLayer):
    """A layer whose activation comes last, so that noise can go before it."""

    activation: ActivationName | None = None


class Dense(AffineLayer):
    type: Literal["dense"]
    units: Count


class Conv1D(AffineLayer):
    type: Literal["conv1d"]
    filters: Count
    kernel_size: Size1D
    strides: Size1D = 1
    padding: Literal["valid", "same", "causal"] = "valid"
    dilation_rate: Size1D = 1


class Conv2D(AffineLayer):
    type: Literal["conv2d"]
    filters: Count
    kernel_size: Size2D
    strides: Size2D = 1
    padding: Literal["valid", "same"] = "valid"
    dilation_rate: Size2D = 1


class Pooling1D(BaseLayer):
    pool_size: Size1D = 2
    strides: Size1D | None = None
    padding: Literal["valid", "same"] = "valid"


class Pooling2D(BaseLayer):
    pool_size: Size2D = 2
    strides: Size2D | None = None
    padding: Literal["valid", "same"] = "valid"


class MaxPooling1D(Pooling1D):
    type: Literal["max_pooling1d"]


class MaxPooling2D(Pooling2D):
    type: Literal["max_pooling2d"]


class AveragePooling1D(Pooling1D):
    type: Literal["average_pooling1d"]


class AveragePooling2D(Pooling2D):
    type: Literal["average_pooling2d"]


class GlobalPooling(BaseLayer):
    pass


class GlobalMaxPooling1D(GlobalPooling):
    type: Literal["global_max_pooling1d"]


class GlobalMaxPooling2D(GlobalPooling):
    type: Literal["global_max_pooling2d"]


class GlobalAveragePooling1D(GlobalPooling):
    type: Literal["global_average_pooling1d"]


class GlobalAveragePooling2D(GlobalPooling):
    type: Literal["global_average_pooling2d"]


class Flatten(BaseLayer):
    type: Literal["flatten"]


class Reshape(BaseLayer):
    type: Literal["reshape"]
    target_shape: list[Annotated[int, Field(ge=-1, le=1_000_000_000)]] = Field(
        min_length=1, max_length=4
    )


class Activation(BaseLayer):
    type: Literal["activation"]
    activation: ActivationName


class Normalization(BaseLayer):
    """Normalises the last axis."""

    epsilon: Positive = 0.001
    center: bool = True
    scale: bool = True


class BatchNormalization(Normalization):
    type: Literal["batch_normalization"]
    momentum: Share = 0.99


class LayerNormalization(Normalization):
    type: Literal["layer_normalization"]


class Add(BaseLayer):
    type: Literal["add"]


class Concatenate(BaseLayer):
    type: Literal["concatenate"]
    axis: int = Field(default=-1, ge=-4, le=4)


class Recurrent(KernelLayer):
    units: Count
    activation: ActivationName | None = "tanh"
    recurrent_activation: ActivationName = "sigmoid"
    recurrent_regularizer: Penalty | None = Field(default=None, exclude_if=absent)
    return_sequences: bool = False
    go_backwards: bool = False


class LSTM(Recurrent):
    type: Literal["lstm"]


class GRU(Recurrent):
    type: Literal["gru"]


class Bidirectional(BaseLayer):
    type: Literal["bidirectional"]
    layer: LSTM | GRU = Field(discriminator="type")
    merge_mode: Literal["concat", "sum", "mul", "ave"] = "concat"


class NoiseLayer(BaseLayer):
    """A layer that means the same as a placement after the layer it reads."""


class Dropout(NoiseLayer):
    type: Literal["dropout"]
    rate: Share


class GaussianNoise(NoiseLayer):
    type: Literal["gaussian_noise"]
    stddev: NonNegative


class GaussianDropout(NoiseLayer):
    type: Literal["gaussian_dropout"]
    rate: Share


Layer = Annotated[
    Dense | Conv1D | Conv2D
    | MaxPooling1D | MaxPooling2D | AveragePooling1D | AveragePooling2D
    | GlobalMaxPooling1D | GlobalMaxPooling2D | GlobalAveragePooling1D | GlobalAveragePooling2D
    | Flatten | Reshape | Activation | BatchNormalization | LayerNormalization
    | Add | Concatenate | LSTM | GRU | Bidirectional
    | Dropout | GaussianNoise | GaussianDropout,
    Field(discriminator="type"),
]  # fmt: skip


class ModelSpec(Spec):
    layers: list[Layer] = Field(min_length=1)

"""How a network is trained."""

from typing import Annotated, Literal

from pydantic import Field

from models.spec.base import Count, NonNegative, Positive, Share, Spec
from models.values import absent

Loss = Literal[
    "sparse_categorical_crossentropy", "categorical_crossentropy", "binary_crossentropy",
    "mse", "mean_squared_error", "mae", "mean_absolute_error", "huber",
]  # fmt: skip


class CosineSchedule(Spec):
    """Lowers the learning rate along half a cosine over all the epochs."""

    type: Literal["cosine"]
    alpha: float = Field(default=0.0, ge=0, le=1, description="The share left at the end.")


class BaseOptimizer(Spec):
    learning_rate: Positive = 0.001
    schedule: CosineSchedule | None = None
    clipnorm: Positive | None = Field(default=None, exclude_if=absent)
    global_clipnorm: Positive | None = Field(default=None, exclude_if=absent)
    clipvalue: Positive | None = Field(default=None, exclude_if=absent)


class SGD(BaseOptimizer):
    type: Literal["sgd"]
    learning_rate: Positive = 0.01
    momentum: Share = 0.0
    nesterov: bool = False


class RMSprop(BaseOptimizer):
    type: Literal["rmsprop"]
    rho: Share = 0.9
    momentum: Share = 0.0
    epsilon: Positive = 1e-7


class AdamMoments(BaseOptimizer):
    beta_1: Share = 0.9
    beta_2: Share = 0.999
    epsilon: Positive = 1e-7


class Adam(AdamMoments):
    type: Literal["adam"]


class AdamW(AdamMoments):
    type: Literal["adamw"]
    weight_decay: NonNegative = 0.004


Optimizer = Annotated[SGD | RMSprop | Adam | AdamW, Field(discriminator="type")]


class EarlyStopping(Spec):
    """Stops after `patience` epochs without a gain, and restores the best weights."""

    patience: Count | None = Field(default=None, description="By default, sized to the data.")
    min_delta: NonNegative = 0.0
    monitor: Literal["val_loss", "val_accuracy"] = "val_loss"


class TrainingSpec(Spec):
    epochs: Annotated[int, Field(ge=1, le=1_000_000)] | None = Field(
        default=None, description="By default, sized to the data."
    )
    batch_size: Count | None = Field(default=None, description="By default, sized to the data.")
    optimizer: Optimizer = Adam(type="adam")
    loss: Loss | None = Field(default=None, description="By default, follows from the task.")
    class_weight: Literal["balanced"] | dict[str, NonNegative] | None = Field(
        default=None, description="`balanced`, or a weight by class label; the rest weigh 1."
    )
    early_stopping: EarlyStopping | None = EarlyStopping()
    jit_compile: bool = Field(default=False, description="Compile the loop with XLA.")

"""Keras's update rules, run by fused kernels that make one pass over each weight.

Updates act on each entry alone, so they take a whole pack's weights at once. Clipping does not.
"""

from functools import partial

import numpy as np
from keras import ops
from numpy.typing import NDArray

from models.data.interface import Floats
from models.engine.backend import Tensor, Variable, kernels
from models.spec.training import SGD, AdamMoments, AdamW, Optimizer, RMSprop


def moments(optimizer: Optimizer) -> int:
    """How many running averages the optimizer keeps for each weight."""
    return int(optimizer.momentum > 0) if isinstance(optimizer, SGD) else 2


def rates(optimizer: Optimizer, steps: NDArray[np.int64], total: int) -> Floats:
    """The learning rate at each step, from 0, with Adam's bias correction and without."""
    rate = np.full(len(steps), optimizer.learning_rate)
    if optimizer.schedule:
        floor = optimizer.schedule.alpha
        rate *= floor + (1 - floor) * (1 + np.cos(np.pi * steps / total)) / 2
    corrected = rate
    if isinstance(optimizer, AdamMoments):
        count = steps + 1.0
        corrected = rate * np.sqrt(1 - optimizer.beta_2**count) / (1 - optimizer.beta_1**count)
    with np.errstate(over="ignore"):
        return np.stack([corrected, rate], axis=1).astype(np.float32)


def clips(optimizer: Optimizer) -> bool:
    return any((optimizer.clipvalue, optimizer.clipnorm, optimizer.global_clipnorm))


def clip(optimizer: Optimizer, gradients: list[Tensor]) -> list[Tensor]:
    """Clip one member's gradients."""
    if limit := optimizer.clipvalue:
        return [ops.clip(gradient, -limit, limit) for gradient in gradients]
    if limit := optimizer.clipnorm:
        return [gradient * _shrinkage([gradient], limit) for gradient in gradients]
    if limit := optimizer.global_clipnorm:
        factor = _shrinkage(gradients, limit)
        return [gradient * factor for gradient in gradients]
    return gradients


def update(
    optimizer: Optimizer,
    weight: Variable,
    averages: list[Variable],
    gradient: Tensor,
    corrected_rate: Tensor,
    rate: Tensor,
    spare: Variable | None,
) -> None:
    """Move `weight` and its `averages` in place. A `spare` like them keeps this on one thread."""
    if isinstance(optimizer, AdamW):
        weight.assign(weight * (1 - optimizer.weight_decay * rate))
    shared = {"var": weight.handle, "lr": corrected_rate, "grad": gradient}
    handles = [average.handle for average in averages]
    match optimizer:
        case AdamMoments(beta_1=beta_1, beta_2=beta_2, epsilon=epsilon):
            adam = kernels.ResourceApplyAdam
            if spare is not None:
                # Adam's kernel wakes every thread, however small the weight. AMSGrad's does not,
                # and is Adam when the running maximum that it keeps starts each step at zero.
                spare.assign(ops.zeros_like(gradient), read_value=False)
                adam = partial(kernels.ResourceApplyAdamWithAmsgrad, vhat=spare.handle)
            adam(
                **shared, m=handles[0], v=handles[1], beta1=beta_1, beta2=beta_2,
                epsilon=epsilon, beta1_power=0.0, beta2_power=0.0,
            )  # fmt: skip
        case RMSprop(rho=rho, momentum=momentum, epsilon=epsilon):
            kernels.ResourceApplyRMSProp(
                **shared, ms=handles[0], mom=handles[1], rho=rho, momentum=momentum, epsilon=epsilon
            )
        case SGD(momentum=momentum, nesterov=nesterov) if handles:
            kernels.ResourceApplyKerasMomentum(
                **shared, accum=handles[0], momentum=momentum, use_nesterov=nesterov
            )
        case _:
            kernels.ResourceApplyGradientDescent(var=weight.handle, alpha=rate, delta=gradient)


def _shrinkage(gradients: list[Tensor], limit: float) -> Tensor:
    norm = ops.sqrt(sum(ops.sum(ops.square(gradient)) for gradient in gradients))
    return limit / ops.maximum(norm, limit)

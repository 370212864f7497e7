"""Placements as stock Keras layers, which act in training only."""

from keras import layers

from models.engine.network import Tensor
from models.spec.noise import Placement


def add_noise(tensor: Tensor, placement: Placement, name: str) -> Tensor:
    """Keras has no uniform noise layer, so Gaussian noise of the same deviation stands in."""
    strength = placement.strength
    if placement.kind == "dropout":
        return layers.Dropout(strength, name=name)(tensor)
    if placement.kind == "multiplicative":
        return layers.GaussianDropout(strength**2 / (1 + strength**2), name=name)(tensor)
    return add_gaussian_noise(tensor, strength, name)


def add_gaussian_noise(tensor: Tensor, stddev: float, name: str) -> Tensor:
    if stddev <= 1:
        return layers.GaussianNoise(stddev, name=name)(tensor)
    # GaussianNoise refuses a deviation above 1.
    tensor = layers.Rescaling(1 / stddev, name=f"{name}.shrink")(tensor)
    tensor = layers.GaussianNoise(1.0, name=name)(tensor)
    return layers.Rescaling(stddev, name=f"{name}.restore")(tensor)

"""Raw examples turned into the arrays that the loop reads."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import prod

import numpy as np
from numpy.typing import NDArray

from models.data.interface import Examples, Floats, Interface, Scaling
from models.engine import draws, front, noise
from models.plan.types import Plan
from models.seeds import derive
from models.spec.noise import Placement

Pause = Callable[[], None]
BLOCK_VALUES = 2**22


@dataclass(frozen=True)
class Prepared:
    """features: [rows, *feature_shape]. targets: class indices, or scaled [rows, targets]."""

    features: Floats
    targets: NDArray[np.int32 | np.float32]

    def __len__(self) -> int:
        return len(self.targets)


def never() -> None:
    """A pause at which nothing happens."""


def sample(examples: Examples, most: int) -> Examples:
    """At most `most` rows, spread evenly."""
    return examples.take(np.arange(0, len(examples), -(-len(examples) // most)))


def prepare(
    interface: Interface, scaling: Scaling, examples: Examples, pause: Pause = never
) -> Prepared:
    features = np.empty((len(examples), *interface.feature_shape), np.float32)
    for rows in blocks(features):
        features[rows] = front.features(
            interface, scaling, examples.numbers[rows], examples.codes[rows]
        )
        pause()
    if interface.classes:
        return Prepared(features, examples.targets.astype(np.int32))
    scaled = (examples.targets - scaling.target_center) / scaling.target_spread
    return Prepared(features, scaled.astype(np.float32))


def with_copies(
    interface: Interface, train: Prepared, placements: Sequence[Placement], seed: int, pause: Pause
) -> Prepared:
    """The training rows, followed by the noisy copies that `dataset` placements ask for."""
    wanted = [p for p in placements if p.at == "dataset" for _ in range(p.copies or 1)]
    if not wanted:
        return train
    features = np.concatenate([train.features] * (1 + len(wanted)))
    for number, placement in enumerate(wanted, 1):
        copy = features[number * len(train) : (number + 1) * len(train)]
        add_noise(interface, copy, placement, derive(seed, "copy", number), pause)
    return Prepared(features, np.concatenate([train.targets] * (1 + len(wanted))))


def add_noise(
    interface: Interface, features: Floats, placement: Placement, seed: int, pause: Pause
) -> None:
    """Perturb the numeric features in place."""
    numeric = features[..., : interface.shape[-1]]
    strength = placement.strength * (float(numeric.std()) if placement.relative else 1)
    for rows in blocks(features):
        block = numeric[rows]
        normal = draws.is_normal(placement.kind)
        drawn = draws.sample(derive(seed, rows.start), block.shape, normal=normal)
        numeric[rows] = noise.perturb(block, placement.kind, strength, drawn)
        pause()


def row_weights(plan: Plan, train: Prepared) -> Floats:
    wanted, classes = plan.spec.training.class_weight, plan.interface.classes
    if wanted is None or classes is None:
        return np.ones(len(train), np.float32)
    labels = train.targets.astype(np.intp)
    if isinstance(wanted, str):
        counts = np.bincount(labels, minlength=len(classes))
        by_class = len(train) / (np.count_nonzero(counts) * np.maximum(counts, 1))
    else:
        by_class = np.array([wanted.get(str(label), 1.0) for label in classes])
    weights: Floats = by_class.astype(np.float32)[labels]
    return weights


def blocks(features: Floats) -> list[slice]:
    """Runs of rows that are quick to process, so that a task can stop between them."""
    size = max(1, BLOCK_VALUES // prod(features.shape[1:]))
    return [slice(start, start + size) for start in range(0, len(features), size)]

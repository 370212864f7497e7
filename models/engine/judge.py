"""Looking at trained weights with noise off: predictions, scores and the deviation at each site."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from models.data.interface import Examples, Floats, Scaling, Signature, Splits
from models.engine.backend import Tensor
from models.engine.loop import Loop
from models.engine.prepared import Pause, add_noise, prepare, sample
from models.plan.cost import chunk_rows
from models.plan.types import Plan
from models.results import Metrics, RobustnessPoint, SplitMetrics
from models.scoring.metrics import score
from models.seeds import derive
from models.spec.noise import Placement

Weights = Sequence[Floats]
ROBUSTNESS_STDDEVS = (0.0, 0.1, 0.2, 0.4, 0.8, 1.6)
ROBUSTNESS_ROWS = 1000
DEVIATION_ROWS = 256


@dataclass(frozen=True)
class Judge:
    plan: Plan
    scaling: Scaling
    loop: Loop
    pause: Pause

    @property
    def signature(self) -> Signature:
        fields = dict(self.plan.interface)
        return Signature(**fields, loss=self.plan.spec.training.loss, scaling=self.scaling)

    def predict(self, members: Sequence[Weights], examples: Examples) -> NDArray[np.float64]:
        """[members, rows, outputs]: probabilities, or targets in their own units."""
        return self._predict(members, self._features(examples))

    def metrics(self, weights: Weights, splits: Splits) -> SplitMetrics:
        def scored(examples: Examples, *, detail: bool) -> Metrics:
            return score(
                self.signature,
                examples.targets,
                self.predict([weights], examples)[0],
                train_targets=splits.train.targets,
                units=examples.units,
                detail=detail,
            )

        return SplitMetrics(
            train=scored(splits.train, detail=splits.train is _most_telling(splits)),
            validation=scored(splits.validation, detail=True) if splits.validation else None,
            test=scored(splits.test, detail=True) if splits.test else None,
        )

    def robustness(self, weights: Weights, splits: Splits) -> list[RobustnessPoint]:
        """Scores under growing input noise. Every model of a job meets the same noise."""
        if not self.plan.interface.numeric_features:
            return []
        examples = sample(_most_telling(splits), ROBUSTNESS_ROWS)
        clean, signature, points = self._features(examples), self.signature, []
        seed = derive(self.plan.spec.seed, "robustness")
        for stddev in ROBUSTNESS_STDDEVS:
            noisy, placement = clean.copy(), Placement(at="input", stddev=stddev)
            add_noise(self.plan.interface, noisy, placement, seed, self.pause)
            got = score(
                signature, examples.targets, self._predict([weights], noisy)[0], detail=False
            )
            points.append(
                RobustnessPoint(stddev=stddev, loss=got.loss, accuracy=got.accuracy, rmse=got.rmse)
            )
        return points

    def deviations(self, weights: Weights, examples: Examples) -> dict[str, float]:
        """The standard deviation at each site that has one, on a sample of the rows."""
        found = {}

        def measure(site: str, values: Tensor) -> Tensor:
            found[site] = float(np.std(values))
            return values

        features = self._features(sample(examples, min(DEVIATION_ROWS, 8 * chunk_rows(self.plan))))
        self.loop.passes.forward(weights, features, measure)
        numeric = features[..., : self.plan.interface.shape[-1]]
        found["input"] = found["dataset"] = float(numeric.std()) if numeric.size else 0.0
        kernels = self.loop.passes.by_layer(weights).items()
        return found | {f"{name}.weights": float(own[0].std()) for name, own in kernels if own}

    def _features(self, examples: Examples) -> Floats:
        return prepare(self.plan.interface, self.scaling, examples, self.pause).features

    def _predict(self, members: Sequence[Weights], features: Floats) -> NDArray[np.float64]:
        self.loop.load([np.stack(same) for same in zip(*members, strict=True)])
        size, chunks = chunk_rows(self.plan, len(members)), []
        for start in range(0, len(features), size):
            chunks.append(self.loop.predict(features[start : start + size]).numpy())
            self.pause()
        values: NDArray[np.float64] = np.concatenate(chunks, axis=1, dtype=np.float64)
        if not self.plan.interface.classes:
            return values * self.scaling.target_spread + self.scaling.target_center
        with np.errstate(invalid="ignore"):
            odds: NDArray[np.float64] = np.exp(values - values.max(axis=-1, keepdims=True))
        odds /= odds.sum(axis=-1, keepdims=True)
        return odds


def gap(metrics: SplitMetrics) -> dict[str, float]:
    """By metric, how much worse the test rows score than the training rows."""
    signs = {"loss": 1, "mae": 1, "rmse": 1, "accuracy": -1, "r2": -1}
    pairs = {n: (getattr(metrics.train, n), getattr(metrics.test, n, None)) for n in signs}
    return {
        name: signs[name] * (test - train)
        for name, (train, test) in pairs.items()
        if train is not None and test is not None
    }


def _most_telling(splits: Splits) -> Examples:
    return splits.test or splits.validation or splits.train

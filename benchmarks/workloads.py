"""The training work that Dither and its peers are timed on."""

import tempfile
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np
from sklearn.datasets import load_breast_cancer

from benchmarks import sources

FOLDER = tempfile.TemporaryDirectory(prefix="dither-bench-")
NOISE = {"type": "gaussian_noise", "stddev": 0.1}
FLATTEN, POOL = {"type": "flatten"}, {"type": "max_pooling2d", "pool_size": 2}


@dataclass(frozen=True)
class Workload:
    """`file` is an NPZ of scaled training and validation rows, which every side reads."""

    file: Path
    layers: list
    epochs: int
    batch_size: int = 32
    upload: dict = field(default_factory=dict)

    def spec(self, client, **more):
        if client.url not in self.upload:
            self.upload[client.url] = client.upload(self.file).id
        return {
            "data": {"dataset": self.upload[client.url], "scale": "none", "split": {"test": 0}},
            "model": {"layers": self.layers},
            "training": {
                "epochs": self.epochs,
                "batch_size": self.batch_size,
                "early_stopping": None,
            },
            **more,
        }


def dense(*units):
    """Hidden layers with ReLU, and then the classes."""
    activations = ["relu"] * (len(units) - 1) + ["softmax"]
    pairs = zip(units, activations, strict=True)
    return [{"type": "dense", "units": count, "activation": name} for count, name in pairs]


def conv(filters, activation="relu"):
    return {"type": "conv2d", "filters": filters, "kernel_size": 3, "activation": activation}


def saved(x, y, rows):
    """The first `rows` are for training, and the rest for validation."""
    file, x = Path(tempfile.mkdtemp(dir=FOLDER.name), "data.npz"), x.astype(np.float32)
    np.savez(file, x_train=x[:rows], y_train=y[:rows], x_val=x[rows:], y_val=y[rows:])
    return file


def cancer():
    x, y = load_breast_cancer(return_X_y=True)
    order = np.random.default_rng(0).permutation(len(x))
    return ((x - x.mean(axis=0)) / x.std(axis=0))[order], y[order]


@cache
def digits(*shape):
    x, y = sources.mnist()
    return saved(x.reshape(-1, *shape) / 255, y, 4000)


def labels(x, generator):
    """Two classes that a network can learn in part."""
    hidden = np.tanh(x @ generator.normal(size=(x.shape[1], 8)) / np.sqrt(np.square(x[0]).sum()))
    score = hidden @ generator.normal(size=8) + 0.3 * generator.normal(size=len(x))
    return (score > np.median(score)).astype(np.int32)


def table():
    return Workload(saved(*cancer(), 448), [NOISE, *dense(64, 32, 2)], 50)


def mlp():
    return Workload(digits(784), [NOISE, *dense(512, 256, 10)], 5)


def cnn():
    layers = [conv(16), POOL, NOISE, conv(32), POOL, FLATTEN, *dense(10)]
    return Workload(digits(28, 28, 1), layers, 5)


def wide():
    generator = np.random.default_rng(0)
    x = np.eye(20)[generator.integers(20, size=(6000, 100))].reshape(6000, -1)
    hidden, *rest = dense(128, 64, 2)
    return Workload(saved(x, labels(x, generator), 5000), [hidden, NOISE, *rest], 5)


def million():
    generator = np.random.default_rng(0)
    x = generator.normal(size=(1_100_000, 20))
    return Workload(saved(x, labels(x, generator), 10**6), [NOISE, *dense(64, 32, 2)], 3, 512)


def fashion():
    parts = zip(sources.fashion("train"), sources.fashion("t10k"), strict=True)
    x, y = map(np.concatenate, parts)
    return Workload(saved(x / np.float32(255), y, 60_000), [NOISE, *dense(256, 128, 10)], 3, 128)


def normalized():
    def block(filters):
        relu = {"type": "activation", "activation": "relu"}
        return [conv(filters, None), {"type": "batch_normalization"}, relu, POOL]

    return Workload(digits(28, 28, 1), [*block(16), NOISE, *block(32), FLATTEN, *dense(10)], 4)


def lstm():
    return Workload(digits(28, 28), [NOISE, {"type": "lstm", "units": 64}, *dense(10)], 4)


def tiny():
    x, y = cancer()
    return Workload(saved(x[:100], y[:100], 30), [NOISE, *dense(500, 2)], 4000)


USUAL = (table, mlp, cnn)
OTHERS = (wide, million, fashion, normalized, lstm, tiny)

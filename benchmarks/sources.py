"""Public data sets, as packages install them."""

import gzip
from pathlib import Path

import numpy as np
import rdata
from mlxtend.data import mnist_data
from sklearn.datasets import load_digits

# From Debian's dataset-fashion-mnist and r-cran-mlbench.
FASHION = Path("/usr/share/datasets/fashion-mnist")
MLBENCH = Path("/usr/lib/R/site-library/mlbench/data")


def digits():
    """scikit-learn's 8×8 digits: bytes [rows, 64], and labels."""
    x, y = load_digits(return_X_y=True)
    return (x * 255 / 16).astype(np.uint8), y


def mnist():
    """The 5,000 digits that mlxtend ships, shuffled: bytes [rows, 784], and labels."""
    x, y = mnist_data()
    order = np.random.default_rng(0).permutation(len(x))
    return x[order].astype(np.uint8), y[order]


def fashion(part):
    """`train` or `t10k`: bytes [rows, 784], and labels."""

    def read(name, header):
        content = gzip.decompress((FASHION / f"{part}-{name}-ubyte.gz").read_bytes())
        return np.frombuffer(content, np.uint8, offset=header)

    return read("images-idx3", 16).reshape(-1, 784), read("labels-idx1", 8)


def mlbench(name):
    """A pandas DataFrame."""
    return rdata.read_rda(MLBENCH / f"{name}.rda", default_encoding="ascii")[name]

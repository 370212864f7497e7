"""Fetches one of `keras.datasets` into a folder: `python -m models.engine.downloads NAME DIR`."""

import socket
import sys
from pathlib import Path

import keras
import numpy as np

from models.data.builtin import BUILTINS

_SILENCE_SECONDS = 10


def download(name: str, folder: Path) -> None:
    # Keras sets no timeout, so a firewall that drops packets would hold it for minutes.
    socket.setdefaulttimeout(_SILENCE_SECONDS)
    keras.config.set_image_data_format("channels_last")
    train, test = getattr(keras.datasets, name).load_data()
    for key, array in zip(("x_train", "y_train", "x_test", "y_test"), train + test, strict=True):
        expected = BUILTINS[name].arrays[key]
        np.save(folder / f"{key}.npy", array.reshape(expected.shape).astype(expected.dtype))


if __name__ == "__main__":
    download(sys.argv[1], Path(sys.argv[2]))

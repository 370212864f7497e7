import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
from sklearn import datasets

from models.data.builtin import BUILTINS, write_builtin
from models.data.dataset import Dataset
from models.errors import Invalid


class OfflineProxy(BaseHTTPRequestHandler):
    def do_CONNECT(self):
        self.server.asked = True
        self.send_error(502)


@pytest.fixture
def offline(tmp_path, monkeypatch):
    """An empty Keras cache, and a proxy that lets nothing out."""
    with HTTPServer(("127.0.0.1", 0), OfflineProxy) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        monkeypatch.setenv("KERAS_HOME", str(tmp_path))
        for name in ("https_proxy", "HTTPS_PROXY"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{proxy.server_port}")
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        yield proxy
        proxy.shutdown()


@pytest.mark.parametrize("name", ["wine", "breast_cancer", "diabetes"])
def test_a_shipped_table_is_scikit_learns(name, tmp_path):
    info, original = write_builtin(name, tmp_path), getattr(datasets, f"load_{name}")()
    names = [column.name for column in info.columns]
    assert names == [*original.feature_names, "target"]
    assert names == [column.name for column in BUILTINS[name].columns]
    assert info.rows == BUILTINS[name].rows
    stored = Dataset(tmp_path).table(names).to_numpy()
    np.testing.assert_array_equal(stored, np.column_stack([original.data, original.target]))


def test_digits_keep_their_shape(tmp_path):
    write_builtin("digits", tmp_path)
    arrays, original = Dataset(tmp_path).arrays(), datasets.load_digits()
    np.testing.assert_array_equal(arrays["x"], original.images[..., None])
    np.testing.assert_array_equal(arrays["y"], original.target)


def test_a_failed_download_says_what_to_do(offline, tmp_path):
    with pytest.raises(Invalid, match=r"mnist could not be downloaded.*builtin:digits"):
        write_builtin("mnist", tmp_path / "dataset")
    assert offline.asked
    assert not list((tmp_path / "dataset").iterdir())


STAND_IN = """
from types import SimpleNamespace as Names
import numpy as np

def part(rows):
    labels = np.arange(rows, dtype=np.uint8)
    return labels.repeat(28 * 28).reshape(rows, 28, 28), labels

config = Names(set_image_data_format=str)
datasets = Names(mnist=Names(load_data=lambda: (part(60_000), part(10_000))))
"""


def test_a_download_keeps_its_own_split(tmp_path, monkeypatch):
    (tmp_path / "keras.py").write_text(STAND_IN)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    write_builtin("mnist", tmp_path / "dataset")
    arrays = Dataset(tmp_path / "dataset").arrays()
    assert arrays["x_train"].shape == (60_000, 28, 28, 1)
    assert arrays["x_test"][:, 5, 5, 0].tolist() == arrays["y_test"].tolist()
    assert arrays["y_test"][:3].tolist() == [0, 1, 2]

"""The built-in datasets: four that scikit-learn ships and three that Keras downloads."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from models.data.info import ArrayInfo, Column, DatasetInfo
from models.data.ingest import ingest
from models.data.ingest.options import UploadOptions
from models.errors import Invalid
from models.limits import Limits
from models.spec.data import Task

_CELL_MEASURES = (
    "radius,texture,perimeter,area,smoothness,compactness,concavity,concave points,symmetry,"
    "fractal dimension"
)
_WINE_MEASURES = (
    "alcohol,malic_acid,ash,alcalinity_of_ash,magnesium,total_phenols,flavanoids,"
    "nonflavanoid_phenols,proanthocyanins,color_intensity,hue,od280/od315_of_diluted_wines,proline"
)
_TARGET = "target"
_DOWNLOAD_SECONDS = 600


def _table(rows: int, features: list[str], task: Task) -> DatasetInfo:
    columns = [
        Column(name=name, type="number", missing=0, distinct=0) for name in [*features, _TARGET]
    ]
    return DatasetInfo(
        kind="table", rows=rows, columns=columns, shape=[len(columns)], target=_TARGET, task=task
    )


def _images(shape: list[int], pixel_max: int, rows: dict[str, int]) -> DatasetInfo:
    """`rows` is keyed by the suffix of the arrays that hold them."""
    arrays = {}
    for suffix, count in rows.items():
        arrays[f"x{suffix}"] = ArrayInfo(shape=[count, *shape], dtype="uint8")
        arrays[f"y{suffix}"] = ArrayInfo(shape=[count], dtype="uint8")
    return DatasetInfo(
        kind="images",
        rows=sum(rows.values()),
        shape=shape,
        arrays=arrays,
        pixel_max=pixel_max,
        task="classification",
    )


BUILTINS: dict[str, DatasetInfo] = {
    "digits": _images([8, 8, 1], 16, {"": 1797}),
    "breast_cancer": _table(
        569,
        [
            form.format(measure)
            for form in ("mean {}", "{} error", "worst {}")
            for measure in _CELL_MEASURES.split(",")
        ],
        "classification",
    ),
    "wine": _table(178, _WINE_MEASURES.split(","), "classification"),
    "diabetes": _table(
        442, ["age", "sex", "bmi", "bp", *(f"s{n}" for n in range(1, 7))], "regression"
    ),
    "mnist": _images([28, 28, 1], 255, {"_train": 60_000, "_test": 10_000}),
    "fashion_mnist": _images([28, 28, 1], 255, {"_train": 60_000, "_test": 10_000}),
    "cifar10": _images([32, 32, 3], 255, {"_train": 50_000, "_test": 10_000}),
}


def write_builtin(name: str, folder: Path) -> DatasetInfo:
    """Store a built-in dataset in `folder`. Raises `Invalid` if it cannot be downloaded."""
    # Imported here, like scikit-learn below, since the API reads only `BUILTINS`.
    from models.data.dataset import write_info

    folder.mkdir(parents=True, exist_ok=True)
    info = BUILTINS[name]
    if "x_train" in info.arrays:
        _download(name, folder)
    else:
        info = _write_shipped(name, folder)
    write_info(info, folder)
    return info


def _write_shipped(name: str, folder: Path) -> DatasetInfo:
    from sklearn import datasets

    info = BUILTINS[name]
    x, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    if info.kind == "images":
        np.save(folder / "x.npy", x.reshape(-1, *info.shape).astype(np.uint8))
        np.save(folder / "y.npy", y.astype(np.uint8))
        return info
    with TemporaryDirectory() as scratch:
        source = Path(scratch, f"{name}.csv")
        header = ",".join(column.name for column in info.columns)
        np.savetxt(source, np.column_stack([x, y]), "%s", ",", header=header, comments="")
        read = ingest(source, source.name, UploadOptions(), folder, Limits())
    return read.model_copy(update={"target": info.target, "task": info.task})


def _download(name: str, folder: Path) -> None:
    """Keras runs in a process of its own, so that the caller never imports it."""
    command = [sys.executable, "-P", "-m", "models.engine.downloads", name, str(folder)]
    try:
        subprocess.run(command, capture_output=True, check=True, timeout=_DOWNLOAD_SECONDS)
    except (subprocess.CalledProcessError, subprocess.TimeoutExpired) as error:
        raise Invalid.at(
            "/data/dataset",
            f"builtin:{name} could not be downloaded. Give the service internet access, put the "
            "files in its Keras cache (the datasets folder of KERAS_HOME), or use builtin:digits, "
            "which needs no download.",
        ) from error

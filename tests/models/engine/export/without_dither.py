"""Runs the exported models in the working folder on rows from standard input, as a user would."""

import json
import sys
from zipfile import ZipFile

sys.modules.update(dict.fromkeys(["api", "dither", "models", "store", "worker"]))

import keras  # noqa: E402
import numpy as np  # noqa: E402
import onnxruntime  # noqa: E402
import tensorflow as tf  # noqa: E402

rows = json.load(sys.stdin)
numbers = np.array(rows["numbers"], np.float32)
categories = np.array(rows["categories"], object)

with ZipFile("saved_model.zip") as archive:
    archive.extractall("served")
serve = tf.saved_model.load("served/1").signatures["serving_default"]
model = keras.saving.load_model("model.keras")
session = onnxruntime.InferenceSession("model.onnx")

outputs = {
    "model.keras": model.predict([numbers, tf.constant(categories)], verbose=0),
    "saved_model.zip": serve(numbers=numbers, categories=categories)["probabilities"],
    "model.onnx": session.run(["probabilities"], {"numbers": numbers, "categories": categories})[0],
}
json.dump({name: np.asarray(output).tolist() for name, output in outputs.items()}, sys.stdout)

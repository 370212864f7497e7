"""Keras's `Model.fit`, on the back end in KERAS_BACKEND, and KerasTuner."""

import tempfile
import time

import keras

CLASSES = {name.lower(): kind for name, kind in vars(keras.layers).items()}
FAST_VALIDATION_ROWS = 512


def build(data, layers, stddev=None, **options):
    model = keras.Sequential([keras.Input(data["x_train"].shape[1:])])
    for layer in layers:
        arguments = dict(layer)
        if stddev is not None and "stddev" in arguments:
            arguments["stddev"] = stddev
        model.add(CLASSES[arguments.pop("type").replace("_", "")](**arguments))
    model.compile("adam", "sparse_categorical_crossentropy", metrics=["accuracy"], **options)
    return model


def arguments(data, epochs, batch_size, tuned=False):
    return {
        "x": data["x_train"],
        "y": data["y_train"],
        "validation_data": (data["x_val"], data["y_val"]),
        "validation_batch_size": FAST_VALIDATION_ROWS if tuned else None,
        "epochs": epochs,
        "batch_size": batch_size,
        "verbose": 0,
    }


def train(data, layers, epochs, batch_size, seconds, steps=None):
    """Times of epoch ends, and the accuracy. `steps` is a tuned `steps_per_execution`."""
    model, ends = build(data, layers, steps_per_execution=steps or 1), []

    def ended(epoch, logs):
        ends.append(time.perf_counter())
        model.stop_training = epoch > 0 and ends[-1] - ends[0] > seconds

    history = model.fit(
        **arguments(data, epochs, batch_size, tuned=bool(steps)),
        callbacks=[keras.callbacks.LambdaCallback(on_epoch_end=ended)],
    )
    return {"ends": ends, "accuracy": history.history["val_accuracy"][-1]}


def job(data, layers, epochs, batch_size):
    """Seconds to build, fit, and export in Dither's three formats."""
    began = time.perf_counter()
    model = build(data, layers)
    model.fit(**arguments(data, epochs, batch_size))
    with tempfile.TemporaryDirectory() as folder:
        model.save(f"{folder}/model.keras")
        model.export(f"{folder}/saved_model", verbose=False)
        model.export(f"{folder}/model.onnx", format="onnx", verbose=False)
    return time.perf_counter() - began


def search(data, layers, epochs, batch_size, stddevs):
    """Seconds for each of KerasTuner's fits."""
    import keras_tuner

    began = time.perf_counter()
    with tempfile.TemporaryDirectory() as folder:
        tuner = keras_tuner.GridSearch(
            lambda choices: build(data, layers, choices.Choice("stddev", stddevs)),
            objective="val_loss",
            directory=folder,
        )
        tuner.search(**arguments(data, epochs, batch_size))
        assert len(tuner.oracle.trials) == len(stddevs)
    return (time.perf_counter() - began) / len(stddevs)

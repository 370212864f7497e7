"""saved_model.zip: a SavedModel in a numbered version folder, as TensorFlow Serving expects."""

from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

import numpy as np
import tensorflow as tf

from models.data.interface import CategoryInput, Floats
from models.engine.export.inputs import CATEGORIES, NUMBERS, Feed, output_name, tokens
from models.engine.export.tracing import Template, Trace
from models.engine.network import Tensor

VERSION = "1"
GRAPH = "saved_model.pb"
CHECKPOINT = "variables/variables"
OBJECT_GRAPH_KEY = "_CHECKPOINTABLE_OBJECT_GRAPH"


def write(trace: Trace, path: Path) -> None:
    graph, objects = trace.template(_save)
    values = {
        f"parameters/{name}/.ATTRIBUTES/VARIABLE_VALUE": value
        for name, value in trace.parameters.items()
    } | {OBJECT_GRAPH_KEY: objects}
    with TemporaryDirectory(dir=path.parent) as folder, ZipFile(path, "w") as archive:
        tf.raw_ops.SaveV2(
            prefix=f"{folder}/{CHECKPOINT}",
            tensor_names=list(values),
            shape_and_slices=[""] * len(values),
            tensors=list(values.values()),
        )
        archive.writestr(f"{VERSION}/{GRAPH}", graph)
        for file in sorted(Path(folder).glob(f"{CHECKPOINT}.*")):
            archive.write(file, f"{VERSION}/{file.relative_to(folder)}")


def run(path: Path, inputs: Feed) -> Floats:
    """Loads into a session, as TensorFlow Serving does, which also frees everything after."""
    config = tf.compat.v1.ConfigProto(device_count={"GPU": 0})
    # Optimising a graph that runs once takes longer than all the rest of the check.
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    config.graph_options.optimizer_options.do_function_inlining = True
    with (
        TemporaryDirectory(dir=path.parent) as folder,
        ZipFile(path) as archive,
        tf.compat.v1.Session(graph=tf.Graph(), config=config) as session,
    ):
        archive.extractall(folder)
        loaded = tf.compat.v1.saved_model.load(session, ["serve"], f"{folder}/{VERSION}")
        serving = loaded.signature_def["serving_default"]
        (output,) = serving.outputs.values()
        named = {serving.inputs[name].name: value for name, value in inputs.items()}
        return np.asarray(session.run(output.name, named))


def _save(trace: Trace) -> Template:
    """The graph, and the checkpoint's description of its objects."""
    signature, predict = trace.signature, trace.function
    module = tf.Module()
    module.parameters = {
        name: tf.Variable(value, trainable=False, name=name)
        for name, value in trace.parameters.items()
    }
    module.tables = [_table(column) for column in signature.categories]

    def serve(numbers: Tensor, categories: Tensor = None) -> dict[str, Tensor]:
        columns = [table.lookup(categories[:, index]) for index, table in enumerate(module.tables)]
        codes = tf.stack(columns, axis=1) if columns else tf.zeros([0, 0], tf.int32)
        parameters = [module.parameters[name].read_value() for name in trace.parameters]
        return {output_name(signature): predict(numbers, codes, *parameters)}

    specs = [tf.TensorSpec([None, *signature.shape], tf.float32, NUMBERS)]
    if module.tables:
        specs.append(tf.TensorSpec([None, len(module.tables)], tf.string, CATEGORIES))
    serving = tf.function(serve, autograph=False).get_concrete_function(*specs)
    options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
    with TemporaryDirectory() as folder:
        tf.saved_model.save(module, folder, serving, options)
        objects = tf.train.load_variable(f"{folder}/{CHECKPOINT}", OBJECT_GRAPH_KEY)
        return Path(folder, GRAPH).read_bytes(), objects


def _table(column: CategoryInput) -> tf.lookup.StaticHashTable:
    keys = tokens(column)
    entries = tf.lookup.KeyValueTensorInitializer(keys, tf.range(len(keys)))
    return tf.lookup.StaticHashTable(entries, default_value=0)

"""model.onnx: the trace as tf2onnx converts it, behind a lookup of the categories."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnx import TensorProto, helper, numpy_helper
from tf2onnx import optimizer, tfonnx
from tf2onnx.handler import tf_op

from models.data.interface import Floats, Signature
from models.engine.export.inputs import CATEGORIES, NUMBERS, Feed, output_name, tokens
from models.engine.export.tracing import CODES, Template, Trace

OPSET = 17
ML_DOMAIN = "ai.onnx.ml"


def write(trace: Trace, path: Path) -> None:
    model = onnx.load_model_from_string(trace.template(_convert)[0])
    read = {name for node in model.graph.node for name in _reads(node)}
    model.graph.initializer.extend(
        numpy_helper.from_array(value, name)
        for name, value in trace.parameters.items()
        if name in read
    )
    path.write_bytes(model.SerializeToString())


def run(path: Path, inputs: Feed) -> Floats:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    return np.asarray(session.run(None, inputs)[0])


def _reads(node: onnx.NodeProto) -> set[str]:
    inner = (child for attribute in node.attribute for child in attribute.g.node)
    return set(node.input).union(*map(_reads, inner))


def _convert(trace: Trace) -> Template:
    """The whole model but for its parameters, which the graph reads by name."""
    function, signature = trace.function, trace.signature
    names = [NUMBERS, CODES, *trace.parameters, output_name(signature)]
    tensors = [tensor.name for tensor in (*function.inputs, *function.outputs)]
    graph = tfonnx.process_tf_graph(
        function.graph,
        opset=OPSET,
        input_names=tensors[:-1],
        output_names=tensors[-1:],
        tensors_to_rename=dict(zip(tensors, names, strict=True)),
    )
    # Catching errors would copy the graph before every pass, which takes most of the time.
    model = optimizer.optimize_graph(graph, catch_errors=False).make_model("")
    del model.graph.input[:], model.graph.output[:]
    model.graph.input.append(_batch(NUMBERS, TensorProto.FLOAT, signature.shape))
    model.graph.output.append(_batch(names[-1], TensorProto.FLOAT, [signature.outputs]))
    if signature.categories:
        _prepend_lookup(model, signature)
    return (model.SerializeToString(),)


def _batch(name: str, kind: int, shape: list[int]) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, kind, ["batch", *shape])


def _prepend_lookup(model: onnx.ModelProto, signature: Signature) -> None:
    """TensorFlow's lookup tables do not convert, so ONNX's own encoders make the codes."""
    columns = [f"{CATEGORIES}.{index}" for index in range(len(signature.categories))]
    codes = [f"{column}.code" for column in columns]
    encoders = [
        helper.make_node(
            "LabelEncoder",
            [source],
            [target],
            domain=ML_DOMAIN,
            keys_strings=tokens(column),
            values_int64s=range(len(column.vocabulary) + 1),
            default_int64=0,
        )
        for column, source, target in zip(signature.categories, columns, codes, strict=True)
    ]
    nodes = [
        helper.make_node("Split", [CATEGORIES], columns, axis=1),
        *encoders,
        helper.make_node("Concat", codes, [f"{CODES}.joined"], axis=1),
        helper.make_node("Cast", [f"{CODES}.joined"], [CODES], to=TensorProto.INT32),
    ]
    for index, node in enumerate(nodes):
        model.graph.node.insert(index, node)
    model.graph.input.append(_batch(CATEGORIES, TensorProto.STRING, [len(columns)]))
    if all(opset.domain != ML_DOMAIN for opset in model.opset_import):
        model.opset_import.append(helper.make_opsetid(ML_DOMAIN, 2))


class _Erfc:
    """Exact GELU traces to Erfc, which ONNX lacks: it becomes 1 - Erf."""

    @classmethod
    def version_9(cls, graph: Any, node: Any, **_: Any) -> None:
        one = graph.make_const(f"{node.name}/one", np.ones((), np.float32))
        erf = graph.make_node("Erf", node.input)
        node.type = "Sub"
        graph.replace_inputs(node, [one.output[0], erf.output[0]])


tf_op("Erfc")(_Erfc)
# This pass raises unless an LSTM's weights are constants. Without it, the layer stays a loop.
tfonnx.rewriter_lstm_tf2 = lambda _, nodes: nodes

"""One serialised Keras layer as a layer of the allow-list. Its config is only ever read as data."""

import json
from contextlib import suppress
from math import isclose
from typing import Any, get_args

from pydantic import BaseModel, JsonValue, ValidationError

from models.errors import suggest
from models.plan.findings import Findings
from models.spec.layers import BaseLayer, Initializer, Layer
from models.spec.problems import pointer_to, problems
from models.wording import shortened

Config = dict[str, JsonValue]

ALLOWED: dict[str, type[BaseLayer]] = {k.__name__: k for k in get_args(get_args(Layer)[0])}
STOCK_MODULES = ("keras.layers", "keras.src.layers", "keras.src.ops", "tf_keras.layers")
INITIALIZERS = {name.title().replace("_", ""): name for name in get_args(Initializer)}
INITIALIZER_DEFAULTS = {"mean": 0.0, "stddev": 0.05, "minval": -0.05, "maxval": 0.05, "gain": 1.0}

# Keras's activation layers, and the arguments with which each is exactly a named activation.
ACTIVATIONS: dict[str, dict[str, dict[str, float]]] = {
    "ReLU": {"relu": {}, "relu6": {"max_value": 6}, "leaky_relu": {"negative_slope": 0.2}},
    "LeakyReLU": {"leaky_relu": {"negative_slope": 0.2}, "relu": {"negative_slope": 0}},
    "ELU": {"elu": {"alpha": 1}},
    "Softmax": {"softmax": {"axis": -1}},
}
# Arguments that a spec lacks, at the value Dither uses. Any other must be null, false or zero.
FIXED: Config = {
    "trainable": True, "data_format": "channels_last", "groups": 1, "axis": -1,
    "unit_forget_bias": True, "reset_after": True, "renorm_momentum": 0.99,
    "recurrent_initializer": "orthogonal", "bias_initializer": "zeros",
    "beta_initializer": "zeros", "gamma_initializer": "ones",
    "moving_mean_initializer": "zeros", "moving_variance_initializer": "ones",
}  # fmt: skip
NESTED = ("Sequential", "Functional")
ADVICE = dict.fromkeys(NESTED, "Put its layers directly in the model.") | dict.fromkeys(
    ("Rescaling", "Normalization"), "Leave it out: data.scale scales the inputs."
)
# These change how Keras computes, or describe the input, and never change what a layer means.
INERT = {
    "name", "unroll", "implementation", "use_cudnn", "zero_output_for_mask", "synchronized",
    "batch_input_shape", "input_shape",
}  # fmt: skip


class Serialised(BaseModel):
    """A Keras object as `to_json` writes it."""

    class_name: str
    module: str | None = None
    config: Config
    build_config: Config | None = None


def convert(source: Serialised, pointer: str, findings: Findings) -> Config | None:
    """The layer's spec without its name and wiring, or None once its problems are recorded."""
    known = len(findings.problems)
    kind, name = source.class_name, shortened(str(source.config.get("name")))
    stock = (source.module or "keras.layers").startswith(STOCK_MODULES)
    stock |= kind in NESTED
    if not stock or kind not in (*ALLOWED, *ACTIVATIONS):
        hint = ADVICE.get(kind) or suggest(shortened(kind), [*ALLOWED, *ACTIVATIONS], most=30)
        findings.refuse(
            f"{pointer}/class_name",
            f"{name!r} is a {'' if stock else 'custom '}{shortened(kind)} layer, which Dither "
            f"cannot take. {hint if stock else 'Use stock Keras layers.'}",
        )
        return None
    arguments = _arguments(source, findings)
    if kind in ACTIVATIONS:
        return _activation(kind, name, arguments, pointer, findings)
    if kind == "Bidirectional":
        arguments = _unwrap(arguments, f"{pointer}/config", findings)

    spec = ALLOWED[kind]
    fields = spec.model_fields.keys() - BaseLayer.model_fields.keys()
    for key, value in arguments.items():
        if key not in fields and (value != FIXED[key] if key in FIXED else value):
            findings.refuse(
                f"{pointer}/config{pointer_to(key)}",
                f"{name!r} has {shortened(key)}={_shown(value)}, which Dither cannot honour. "
                "Leave it at its default.",
            )
    layer: Config = {"type": get_args(spec.model_fields["type"].annotation)[0]}
    layer |= {key: value for key, value in arguments.items() if key in fields}
    if len(findings.problems) == known:
        _validate(spec, layer, name, f"{pointer}/config", findings)
    return layer if len(findings.problems) == known else None


def _validate(
    spec: type[BaseLayer], layer: Config, name: str, pointer: str, findings: Findings
) -> None:
    try:
        spec.model_validate(layer)
    except ValidationError as error:
        for problem in problems(error, spec):
            field = problem.pointer.split("/")[1]
            findings.refuse(f"{pointer}/{field}", f"In {field} of {name!r}: {problem.detail}")


def _arguments(source: Serialised, findings: Findings) -> Config:
    """The layer's config, with initializers, regularizers and axes as a spec writes them."""
    name = shortened(str(source.config.get("name")))
    arguments = {key: value for key, value in source.config.items() if key not in INERT}
    seeds = [arguments.pop("seed", None)]
    for key, value in arguments.items():
        if key.endswith("_initializer"):
            seeds.append(_config_of(value).get("seed"))
            arguments[key] = _initializer(value)
        elif key.endswith("_regularizer") and _class_of(value) in ("L1", "L2", "L1L2"):
            arguments[key] = _config_of(value)
    if any(seed is not None for seed in seeds):
        findings.warn(f"The seed of {name!r} was left out: the job's seed decides all randomness.")
    policy = arguments.pop("dtype", None)
    if (dtype := _config_of(policy).get("name", policy)) not in (None, "float32"):
        findings.warn(f"{name!r} has dtype {_shown(dtype)}, but Dither trains in float32.")
    shape = (source.build_config or {}).get("input_shape")
    last = len(shape) - 1 if isinstance(shape, list) and source.class_name != "Concatenate" else -1
    if arguments.get("axis") in (last, [last], [-1]):
        arguments["axis"] = -1
    return arguments


def _initializer(value: JsonValue) -> JsonValue:
    """Its name, if it is allowed and has default arguments; else something that is refused."""
    if not isinstance(value, dict):
        return value
    kind = _class_of(value)
    changed = [
        f"{key}={_shown(given)}"
        for key, given in _config_of(value).items()
        if key != "seed" and given != INITIALIZER_DEFAULTS.get(key)
    ]
    return f"{kind}({', '.join(changed)})" if changed else INITIALIZERS.get(kind, kind)


def _activation(
    kind: str, name: str, arguments: Config, pointer: str, findings: Findings
) -> Config | None:
    given = {key: value for key, value in arguments.items() if key != "trainable"}
    given = {key: value for key, value in given.items() if value is not None}
    if kind == "LeakyReLU" and "alpha" in given:  # Keras 2's name for it.
        given["negative_slope"] = given.pop("alpha")
    for activation, wanted in ACTIVATIONS[kind].items():
        if all(_near(given.get(key, 0), wanted.get(key, 0)) for key in {*given, *wanted}):
            return {"type": "activation", "activation": activation}
    findings.refuse(
        f"{pointer}/config",
        f"{name!r} is a {kind} layer with {_shown(given)}, which no named activation matches. "
        f"These would work: {' or '.join(map(_shown, ACTIVATIONS[kind].values()))}.",
    )
    return None


def _unwrap(arguments: Config, pointer: str, findings: Findings) -> Config:
    """A Bidirectional's arguments, whose backward layer must mirror its forward one."""
    forward = _wrapped(arguments.get("layer"), f"{pointer}/layer", findings)
    if forward is None:
        return {}
    backward = _wrapped(arguments.get("backward_layer"), pointer, Findings())
    if backward == forward | {"go_backwards": not forward.get("go_backwards")}:
        return arguments | {"layer": forward, "backward_layer": None}
    return arguments | {"layer": forward}


def _wrapped(value: JsonValue, pointer: str, findings: Findings) -> Config | None:
    if _class_of(value) in ("LSTM", "GRU"):
        with suppress(ValidationError):
            return convert(Serialised.model_validate(value), pointer, findings)
    findings.refuse(pointer, f"A Bidirectional layer wraps {_shown(value)}. Use LSTM or GRU.")
    return None


def _near(value: JsonValue, wanted: float) -> bool:
    return value == wanted or (isinstance(value, float) and isclose(value, wanted, rel_tol=1e-6))


def _class_of(value: JsonValue) -> str:
    return str(value.get("class_name")) if isinstance(value, dict) else ""


def _config_of(value: JsonValue) -> Config:
    config = value.get("config") if isinstance(value, dict) else None
    return config if isinstance(config, dict) else {}


def _shown(value: Any) -> str:
    is_object = isinstance(value, dict) and "class_name" in value
    return shortened(_class_of(value) if is_object else json.dumps(value))

"""The output of Keras's `model.to_json()` as a spec's `model` and `noise`, without Keras."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, count

from pydantic import BaseModel, JsonValue, ValidationError

from models.errors import Invalid
from models.plan.findings import Findings
from models.plan.graph import RESERVED_NAMES
from models.plan.head import SQUASHING
from models.plan.keras_layers import Config, Serialised, convert
from models.spec.layers import ModelSpec
from models.spec.noise import Placement
from models.spec.problems import MOST_PROBLEMS, problems
from models.values import Value
from models.wording import shortened

LAYERS = "/config/layers"


class Imported(Value):
    """`model` and `noise` go into a job's spec as they are. No weights carry over."""

    model: ModelSpec
    noise: list[Placement]
    warnings: list[str]


class _KerasLayer(Serialised):
    inbound_nodes: list[JsonValue] = []


class _Graph(BaseModel):
    layers: list[_KerasLayer]
    output_layers: list[JsonValue] = []


class _KerasModel(BaseModel):
    class_name: str
    config: _Graph
    compile_config: Config | None = None
    keras_version: str = "3"


@dataclass(frozen=True)
class _Wired:
    name: str
    inputs: list[str]
    layer: Config


def from_keras(config: JsonValue) -> Imported:
    """Raises Invalid, naming every layer and argument that Dither cannot honour."""
    model, findings = _parse(config), Findings()
    wired = _wire(model, findings)
    if findings.problems:
        raise Invalid(*findings.problems[:MOST_PROBLEMS])
    if model.compile_config:
        findings.warn("The optimizer and loss do not carry over. Set them in `training`.")
    if model.keras_version.startswith("2") and "'hard_sigmoid'" in repr(wired):
        findings.warn("Dither has Keras 3's hard_sigmoid, whose slope is 1/6 in place of 1/5.")
    kept, noise = _lift_noise(wired)
    if not kept:
        raise Invalid.at(LAYERS, "The model has no layers to train.")
    layers = [
        {**one.layer, "name": one.name, "inputs": None if one.inputs == [before] else one.inputs}
        for one, before in zip(kept, ["input", *(one.name for one in kept)], strict=False)
    ]
    spec = ModelSpec.model_validate({"layers": layers})
    return Imported(model=spec, noise=noise, warnings=list(dict.fromkeys(findings.warnings)))


def _parse(config: JsonValue) -> _KerasModel:
    try:
        # `to_json` returns a string, which an HTTP client is apt to encode once more.
        if isinstance(config, str):
            return _KerasModel.model_validate_json(config)
        return _KerasModel.model_validate(config)
    except ValidationError as error:
        first = problems(error, _KerasModel)[0]
        raise Invalid.at(
            first.pointer,
            f"This is not the `to_json()` of a Sequential or Functional model. {first.detail}",
        ) from None


def _wire(model: _KerasModel, findings: Findings) -> list[_Wired]:
    """The layers in order, each with the names of those it reads."""
    if model.class_name not in ("Sequential", "Functional", "Model"):
        kind = shortened(model.class_name)
        raise Invalid.at("/class_name", f"{kind!r} is not a Sequential or Functional model.")
    layers = model.config.layers
    inputs = sum(layer.class_name == "InputLayer" for layer in layers)
    outputs = len([*_tensors(model.config.output_layers)])
    if max(inputs, outputs) > 1:
        findings.refuse(
            "/config",
            f"The model has {inputs} input(s) and {outputs} output(s); Dither takes one of each.",
        )
    wired: list[_Wired] = []
    names: dict[str, str] = {}
    taken = {*RESERVED_NAMES}
    for index, source in enumerate(layers):
        pointer, given = f"{LAYERS}/{index}", str(source.config.get("name", f"layer_{index}"))
        if source.class_name == "InputLayer":
            names[given] = "input"
            continue
        reads = [wired[-1].name if wired else "input"]
        layer = convert(source, pointer, findings)
        if layer and model.class_name != "Sequential":
            with findings.gathering():
                reads = _reads(source, names, pointer)
        names[given] = _allowed_name(given, taken, index)
        taken.add(names[given])
        if names[given] != given:
            findings.warn(f"The layer {shortened(given)!r} is now named {names[given]!r}.")
        wired.append(_Wired(names[given], reads, layer or {}))
        if len(findings.problems) >= MOST_PROBLEMS:
            break
    return wired


def _allowed_name(given: str, taken: set[str], index: int) -> str:
    name = re.sub(r"[^A-Za-z0-9_-]", "_", given).lstrip("0123456789_-")[:64] or "layer"
    numbered = (f"{name[:50]}_{number}" for number in count(index))
    return next(free for free in chain([name], numbered) if free not in taken)


def _reads(source: _KerasLayer, names: dict[str, str], pointer: str) -> list[str]:
    name, pointer = shortened(str(source.config.get("name"))), f"{pointer}/inbound_nodes"
    if len(source.inbound_nodes) != 1:
        raise Invalid.at(
            pointer,
            f"{name!r} is called {len(source.inbound_nodes)} times, but layers cannot share "
            "weights here. Make a layer for each call.",
        )
    node = source.inbound_nodes[0]
    arguments, keywords = (node, None)
    if isinstance(node, dict):
        arguments, keywords = node.get("args"), node.get("kwargs")
    tensors = [*_tensors(arguments)]
    is_call = all(isinstance(tensor, str) for tensor in tensors) and not _any_set(keywords)
    if not tensors or not is_call:
        raise Invalid.at(
            pointer,
            f"{name!r} is called with a constant or an option, such as `training`, `mask` or "
            "`initial_state`. Dither can pass it only the outputs of layers.",
        )
    if not all(tensor in names for tensor in tensors):
        raise Invalid.at(pointer, f"{name!r} reads a layer that does not come before it.")
    return [names[str(tensor)] for tensor in tensors]


def _tensors(value: JsonValue) -> Iterator[str | None]:
    """The name of the layer behind each tensor in a call, and None for anything else."""
    match value:
        case {"config": {"keras_history": list(history)}}:
            yield from _tensors(history)
        case [str(name), int(), int(), *keywords]:  # Keras 2 keeps the call's keywords here.
            yield None if any(map(_any_set, keywords)) else name
        case list():
            for item in value:
                yield from _tensors(item)
        case dict() if "class_name" not in value:
            yield from _tensors(list(value.values()))
        case _:
            yield None


def _any_set(keywords: JsonValue) -> bool:
    values = keywords.values() if isinstance(keywords, dict) else [keywords]
    return any(any(value) if isinstance(value, list) else value for value in values)


def _lift_noise(wired: list[_Wired]) -> tuple[list[_Wired], list[Placement]]:
    """Turn GaussianNoise layers into placements.

    A placement reaches every reader of its site, so noise on one branch only stays a layer.
    """
    readers = Counter(name for one in wired for name in one.inputs)
    following = {name: one for one in wired for name in one.inputs}
    kept: dict[str, _Wired] = {}
    lifted: dict[str, str] = {}
    noise = []
    for one in wired:
        source = one.inputs[0]
        alone = len(one.inputs) == readers[source] == 1 and source not in lifted
        if one.layer["type"] == "gaussian_noise" and alone:
            reader = following.get(one.name) if readers[one.name] == 1 else None
            site = _site(kept.get(source), one, reader, wired[-1])
            noise.append(Placement.model_validate({"at": site, "stddev": one.layer["stddev"]}))
            lifted[one.name] = source
        else:
            kept[one.name] = replace(one, inputs=[lifted.get(name, name) for name in one.inputs])
    return list(kept.values()), noise


def _site(source: _Wired | None, noise: _Wired, reader: _Wired | None, last: _Wired) -> str:
    if source is None:
        return "input"
    activation = source.layer.get("activation")
    if noise is last and activation in SQUASHING:
        raise Invalid.at(
            LAYERS,
            f"{noise.name!r} comes after the final {activation}, which would then give no "
            "probabilities. Put the noise before that activation.",
        )
    activates = reader is not None and reader.layer["type"] == "activation"
    if noise is last or (activates and reader is last):
        return "output"
    is_linear = source.layer["type"] in ("dense", "conv1d", "conv2d") and activation == "linear"
    return f"{source.name}.pre_activation" if is_linear and activates else source.name

"""What to train: a spec and its data, put together from the command line."""

import json
import re
import sys
from codecs import BOM_UTF8
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dither.exits import Mistake

DATASET_IDS = ("builtin:", "ds_")
ROWS = re.compile(rb"\s*(\[|\{.*\}\s*\n\s*\{)")


@dataclass(frozen=True)
class Request:
    """If there is a `file`, it is to be read with the `upload` options and become the dataset."""

    name: str
    spec: dict[str, Any]
    file: Path | None
    upload: dict[str, Any]

    def spec_on(self, dataset: str) -> dict[str, Any]:
        return dict(_with(self.spec, ["data", "dataset"], dataset))


def read_request(
    source: str,
    data: Path | None,
    fields: dict[str, Any],
    assignments: Sequence[tuple[str, Any]],
    upload: dict[str, Any],
    *,
    study: bool = False,
) -> Request:
    """`fields` (keyed as `data/target`) and `assignments` (`data.target`) override the spec."""
    path = Path(source)
    if source.startswith(DATASET_IDS) and not data and not path.exists():
        name = source.removeprefix("builtin:")
        spec: dict[str, Any] = {"name": name, "data": {"dataset": source}}
    elif source == "-":
        name, spec = "job", _parse(sys.stdin.buffer.read(), "Standard input")
    elif data or _is_spec(path):
        name, spec = path.stem, _parse(path.read_bytes(), source)
    else:
        path.stat()
        if path.is_dir():
            raise Mistake(f"{source} is a folder. For images, give a ZIP with a folder per class.")
        name, data = path.stem, path
        spec = {"name": path.name.encode(errors="replace").decode()[:200]}
    if upload and not data:
        raise Mistake("Options for reading a file need a file. Give it with --data FILE.")
    if study and spec.get("search") is None:
        spec = spec | {"search": {}}
    for field, value in fields.items():
        spec = _with(spec, field.split("/"), _as_json(field, value))
    for dotted, value in assignments:
        spec = _with(spec, dotted.split("."), value)
    return Request(name, spec, data, upload)


def _is_spec(path: Path) -> bool:
    """A `.json` file is data if it holds an array, or an object on each line."""
    if path.suffix.lower() != ".json":
        return False
    with path.open("rb") as file:
        return not ROWS.match(file.read(2**20).removeprefix(BOM_UTF8))


def _parse(text: bytes, origin: str) -> dict[str, Any]:
    try:
        spec = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise Mistake(f"{origin} is not valid JSON: {error}.") from None
    if not isinstance(spec, dict):
        raise Mistake(f"{origin} is not a spec, which is a JSON object.")
    return spec


def _as_json(field: str, value: Any) -> Any:
    if not isinstance(value, tuple):
        return value
    return value[0] if field == "data/target" and len(value) == 1 else list(value)


def _with(parent: Any, path: Sequence[str], value: Any) -> Any:
    """A copy of `parent` that has `value` at `path`."""
    if not path:
        return value
    step, *rest = path
    if isinstance(parent, list) and step.isdecimal() and int(step) < len(parent):
        return [_with(old, rest, value) if i == int(step) else old for i, old in enumerate(parent)]
    if parent is None or isinstance(parent, dict):
        return (parent or {}) | {step: _with((parent or {}).get(step), rest, value)}
    raise Mistake(f"There is no place for {step!r} in {json.dumps(parent):.60}.")

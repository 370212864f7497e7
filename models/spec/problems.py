"""Pydantic's errors as problems: a JSON pointer, what arrived and what would work."""

import json
import re
from collections.abc import Sequence
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, get_args, get_origin

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from models.errors import Invalid, Problem, suggest
from models.spec.base import WITHOUT_NUL
from models.spec.job import JobSpec
from models.wording import shortened

MOST_PROBLEMS = 100

_TYPE_WORDS = {
    "bool_type": "true or false",
    "dict_type": "an object",
    "float_type": "a number",
    "int_type": "a whole number",
    "list_type": "a list",
    "model_attributes_type": "an object",
    "model_type": "an object",
    "string_type": "a string",
}
_TAG_ERRORS = ("union_tag_invalid", "union_tag_not_found")


class _Place(NamedTuple):
    """A path without the names of union members, and the model that its last step is in."""

    path: tuple[str | int, ...]
    owner: type[BaseModel] | None
    types: list[Any]


def validate[Model: BaseModel](model: type[Model], value: Any) -> Model:
    """`value` as a `model`, or `Invalid` with all its problems."""
    try:
        return model.model_validate(value)
    except ValidationError as error:
        raise Invalid(*problems(error, model)) from None


def problems(error: ValidationError, model: type[BaseModel] | None = None) -> list[Problem]:
    """One problem for each field at fault. `model` is what was validated, if not a job's spec."""
    root = model or (JobSpec if error.title == JobSpec.__name__ else Any)
    faults: dict[tuple[str | int, ...], list[tuple[ErrorDetails, _Place]]] = {}
    for fault in error.errors(include_url=False)[: 4 * MOST_PROBLEMS]:
        place = _locate(root, fault["loc"])
        path = (*place.path, "type") if fault["type"] in _TAG_ERRORS else place.path
        faults.setdefault(path, []).append((fault, place))
    # A list with one bad item also fails as each other member of its union, which says nothing.
    parents = {path[:length] for path in faults for length in range(len(path))}
    return [
        Problem(pointer=pointer_to(*path), detail=_detail(found))
        for path, found in faults.items()
        if path not in parents
    ][:MOST_PROBLEMS]


def pointer_to(*path: str | int) -> str:
    return "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in path)


def _locate(root: Any, location: Sequence[str | int]) -> _Place:
    path: list[str | int] = []
    owner, types = None, _members(root)
    for step in location:
        if len(types) > 1:
            types = [member for member in types if _is_named(member, str(step))][:1]
        elif step != "[key]":
            path.append(step)
            current = types[0] if types else Any
            owner = (
                current if isinstance(current, type) and issubclass(current, BaseModel) else None
            )
            if owner is None:
                types = _members((get_args(current) or [Any])[-1])
            else:
                field = owner.model_fields.get(str(step))
                types = _members(field.annotation if field else Any)
    return _Place(tuple(path), owner, types)


def _members(annotation: Any) -> list[Any]:
    """The types that a value may have, null aside."""
    origin = get_origin(annotation)
    if origin is Annotated:
        return _members(get_args(annotation)[0])
    if origin is UnionType:
        return [member for part in get_args(annotation) for member in _members(part)]
    return [] if annotation is NoneType else [annotation]


def _is_named(member: Any, name: str) -> bool:
    origin = get_origin(member)
    return name.startswith(f"{origin.__name__}[") if origin else name in _tags([member])


def _tags(types: Sequence[Any]) -> list[str]:
    fields = [getattr(member, "model_fields", {}).get("type") for member in types]
    return [tag for field in fields if field for tag in get_args(field.annotation)]


def _detail(found: list[tuple[ErrorDetails, _Place]]) -> str:
    fault, place = found[0]
    kind, value = fault["type"], fault["input"]
    name = shortened(str(place.path[-1])) if place.path else ""
    if kind == "extra_forbidden":
        hint = f" {suggest(name, place.owner.model_fields, most=20)}" if place.owner else ""
        return f"There is no field {name!r} here.{hint}"
    if kind == "missing":
        return f"The field {name!r} is required."
    if kind in _TAG_ERRORS:
        tags = _tags(place.types)
        if kind == "union_tag_not_found":
            return f"The field 'type' is required. {suggest('', tags, most=30)}"
        tag = shortened(fault["ctx"]["tag"])
        return f"There is no type {tag!r}. {suggest(tag, tags, most=30)}"
    if kind == "json_invalid":
        return f"The body is not valid JSON: {fault['ctx']['error']}."
    if len(found) == 1 and isinstance(value, str) and (choices := _choices(place.types)):
        return f"{_shown(value)} is not allowed. {suggest(shortened(value), choices, most=20)}"
    faults = [fault for fault, _ in found]
    if any(each["type"] == "float_type" for each in faults):
        faults = [each for each in faults if each["type"] != "int_type"]
    # A member of a union that had the right type knows best what else is wrong.
    near = [each for each in faults if each["type"] not in (*_TYPE_WORDS, "literal_error")]
    wanted = " or ".join(dict.fromkeys(map(_wanted, near or faults)))
    return f"Got {_shown(value)}, but this should {wanted}.".replace(" or be ", " or ")


def _choices(types: Sequence[Any]) -> list[str]:
    literals = [member for member in types if get_origin(member) is Literal]
    return [str(choice) for member in literals for choice in get_args(member)]


def _wanted(fault: ErrorDetails) -> str:
    """The words that follow "should"."""
    kind = fault["type"]
    if kind in _TYPE_WORDS:
        return f"be {_TYPE_WORDS[kind]}"
    if kind == "string_pattern_mismatch":
        pattern = fault["ctx"]["pattern"]
        return "have no NUL character" if pattern == WITHOUT_NUL else f"match {pattern}"
    if kind == "string_unicode":
        return "be valid Unicode"
    return re.sub(r"^\w+ should | after validation.*", "", fault["msg"])


def _shown(value: object) -> str:
    if isinstance(value, dict):
        return "an object"
    if isinstance(value, list):
        return f"a list of {len(value):,}"
    if isinstance(value, str):
        return repr(shortened(value))
    return shortened(json.dumps(value, default=lambda other: type(other).__name__))

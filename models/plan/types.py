"""The plan: a spec checked against its data, with nothing left to decide."""

from typing import Literal

from models.data.interface import Interface
from models.spec.job import JobSpec
from models.spec.layers import Layer
from models.values import Value

Head = Literal["softmax", "sigmoid", "linear"]
SiteGroup = Literal["hidden", "hidden.pre_activation", "pooling"]


class Node(Value):
    """A layer, wired. `inputs` name earlier nodes or `input`; `shape` has no batch axis."""

    name: str
    type: str
    inputs: list[str]
    shape: list[int]
    parameters: int
    layer: Layer


class Site(Value):
    """A place where noise can go, with the group that covers it, if one does."""

    name: str
    group: SiteGroup | None = None


class Rows(Value):
    train: int
    validation: int
    test: int


class ColumnRole(Value):
    name: str
    role: Literal["number", "category", "datetime", "target", "group", "excluded"]
    reason: str


class Plan(Value):
    """`layers` run in order. The last gives the logits, and `head` is their activation."""

    spec: JobSpec
    interface: Interface
    layers: list[Node]
    head: Head
    parameters: int
    sites: list[Site]
    rows: Rows
    columns: list[ColumnRole]
    memory_bytes: int
    warnings: list[str]

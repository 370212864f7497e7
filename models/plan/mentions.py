"""Checking the columns that a spec names against those that its dataset has."""

from collections.abc import Iterator

from models.data.info import DatasetInfo
from models.plan.findings import Findings
from models.spec.data import DataSpec
from models.wording import listed

HOLDS = {"number": "numbers", "category": "words", "text": "words", "datetime": "dates"}

# The type that each field needs of a column. Any column can be read as categories.
_TYPE_FIELDS = {"categorical": None, "numeric": "number", "dates": "datetime"}
_GROUP_BY = "split/group_by"


def check_mentions(data: DataSpec, info: DatasetInfo, findings: Findings) -> None:
    """Refuse names that the dataset lacks, and roles that contradict each other."""
    if data.shape and (info.kind == "table" or data.shape != info.shape):
        holds = "is a table" if info.kind == "table" else f"has rows of shape {tuple(info.shape)}"
        findings.refuse(
            "/data/shape",
            f"The spec expects arrays or images of shape {tuple(data.shape)}, but the dataset "
            f"{holds}. Leave `shape` out to take the data as it is.",
        )
    if info.kind == "table":
        _check_table(data, info, findings)
        return
    for field in dict.fromkeys(field for field, _, _ in _mentions(data)):
        findings.refuse(
            f"/data/{field}",
            f"Only a table has columns, and this dataset holds {info.kind}. Leave this out.",
        )


def _check_table(data: DataSpec, info: DatasetInfo, findings: Findings) -> None:
    types = {column.name: column.type for column in info.columns}
    names, features = list(types), set(data.features or [])
    if data.target is None:
        findings.refuse("/data/target", f"Name the column to predict, among {listed(names, 30)}.")
    claims: dict[tuple[str, bool], str] = {}
    for field, pointer, name in _mentions(data):
        typed = field in _TYPE_FIELDS
        if name not in types:
            # With the features fixed, a column that was to be left out may as well be missing.
            harmless = field == "exclude" and (features or name in info.empty_columns)
            if not harmless and not (typed and name in features):
                _refuse_absent(name, pointer, names, info, findings)
        elif (name, typed) in claims:
            findings.refuse(
                pointer, f"{name!r} is already in data.{claims[name, typed]}. Name it only once."
            )
        elif (needed := _TYPE_FIELDS.get(field)) and types[name] != needed:
            findings.refuse(
                pointer,
                f"{name!r} should hold {HOLDS[needed]}, but holds {HOLDS[types[name]]}. "
                f"Mend the column, or take it out of data.{field}.",
            )
        elif field != _GROUP_BY:
            claims[name, typed] = field


def _mentions(data: DataSpec) -> Iterator[tuple[str, str, str]]:
    """The field, pointer and name of each column that `data` names."""
    fields = {"target": data.target, _GROUP_BY: data.split.group_by}
    fields |= {field: getattr(data, field) for field in ("features", "exclude", *_TYPE_FIELDS)}
    for field, names in fields.items():
        if isinstance(names, str):
            yield field, f"/data/{field}", names
        else:
            yield from ((field, f"/data/{field}/{i}", name) for i, name in enumerate(names or []))


def _refuse_absent(
    name: str, pointer: str, names: list[str], info: DatasetInfo, findings: Findings
) -> None:
    if name in info.empty_columns:
        findings.refuse(pointer, f"{name!r} is empty in every row, so it cannot be used.")
    else:
        findings.refuse_unknown(pointer, name, "column", names)

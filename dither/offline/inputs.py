"""Taking in a file and its options, as the service would from a request."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from shutil import copyfileobj
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from models.errors import Invalid
from models.spec.problems import problems

Model = TypeVar("Model", bound=BaseModel)


def checked(model: type[Model], value: Any) -> Model:
    try:
        return model.model_validate(value)
    except ValidationError as error:
        raise Invalid(*problems(error, model)) from None


@contextmanager
def staged(file: Path) -> Iterator[Path]:
    """`file` in a folder of our own, where it can be read twice even if it is a pipe."""
    with TemporaryDirectory(prefix="dither-") as folder:
        path = Path(folder, "source")
        if file.is_file():
            path.symlink_to(file.resolve())
        else:
            with file.open("rb") as pipe, path.open("wb") as copy:
                copyfileobj(pipe, copy)
        yield path

"""The problems and warnings that planning gathers, so that a user sees them all at once."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from models.errors import Invalid, Problem, suggest
from models.wording import shortened

# Finding the nearest name is slow, and a spec can hold thousands of wrong ones.
MOST_SUGGESTIONS = 20


@dataclass
class Findings:
    problems: list[Problem] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def refuse(self, pointer: str, detail: str) -> None:
        self.problems.append(Problem(pointer=pointer, detail=detail))

    def refuse_unknown(self, pointer: str, name: str, noun: str, choices: Sequence[str]) -> None:
        name = shortened(name)
        hint = f" {suggest(name, choices)}" if len(self.problems) < MOST_SUGGESTIONS else ""
        self.refuse(pointer, f"There is no {noun} {name!r}.{hint}")

    def warn(self, warning: str) -> None:
        self.warnings.append(warning)

    @contextmanager
    def gathering(self) -> Iterator[None]:
        """Keep the problems of an `Invalid` that ends the block, and carry on."""
        try:
            yield
        except Invalid as invalid:
            self.problems += invalid.problems

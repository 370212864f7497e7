"""Errors whose text is written for the user, and is safe to show them."""

from collections.abc import Iterable
from difflib import get_close_matches

from models.values import Value


class Problem(Value):
    """One mistake: a JSON pointer to the field, what arrived and what would work."""

    pointer: str
    detail: str


class Invalid(Exception):
    """The request, spec or file cannot be used as it is."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__(*problems)
        self.problems = list(problems)

    def __str__(self) -> str:
        return " ".join(problem.detail for problem in self.problems)

    @classmethod
    def at(cls, pointer: str, detail: str) -> Invalid:
        return cls(Problem(pointer=pointer, detail=detail))


class TooLarge(Invalid):
    """An upload is past a size limit, which the detail names."""


class Failure(Exception):
    """A job cannot succeed, and trying again would not change that."""

    def __init__(self, code: str, detail: str) -> None:
        super().__init__(code, detail)
        self.code = code
        self.detail = detail


def suggest(word: str, choices: Iterable[str], *, most: int = 12) -> str:
    """Say what would work in place of `word`: the nearest choice, then the first few."""
    known = list(choices)
    listed = ", ".join(map(repr, known[:most])) + (", …" if len(known) > most else "")
    folded = {choice.casefold(): choice for choice in known}
    nearest = get_close_matches(word.casefold(), folded, n=1, cutoff=0.5)
    hint = f"Did you mean {folded[nearest[0]]!r}? " if nearest else ""
    return f"{hint}Choose from {listed}."

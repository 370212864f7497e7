"""Small phrases for the messages that users read."""

from collections.abc import Sequence


def listed(values: Sequence[object], most: int = 6) -> str:
    """`'a', 'b' and 'c'`, or the first few and a count of the rest."""
    shown = [shortened(repr(value)) for value in values[:most]]
    if len(values) > most:
        shown.append(f"{len(values) - most:,} more")
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def shortened(text: str, most: int = 80) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"

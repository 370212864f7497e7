"""Independent seeds, derived by name so that one random choice never shifts another."""

from hashlib import blake2b


def derive(seed: int, *purpose: str | int) -> int:
    """A seed below 2³¹ that depends on `seed` and `purpose` alone."""
    digest = blake2b(repr((seed, *purpose)).encode(), digest_size=4).digest()
    return int.from_bytes(digest) >> 1

"""A study's candidates, as a map of site by strength and as a ranked list."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

from api.dashboard import words
from models.plan.types import Site
from models.results import Candidate, Gain
from models.spec.noise import Placement

# A cell's colour deepens at each of these relative gains, so that maps can be compared.
STEPS = (0.01, 0.03, 0.07, 0.15, 0.25)
SHORTLIST = 6


@dataclass(frozen=True)
class Cell:
    candidate: Candidate
    best: bool

    @property
    def tone(self) -> str:
        gain = self.candidate.gain
        if gain is None or self.candidate.status == "diverged":
            return "diverged" if self.candidate.status == "diverged" else "pending"
        depth = bisect_right(STEPS, abs(gain.relative))
        return f"{'better' if gain.relative > 0 else 'worse'} depth-{depth}"

    @property
    def uncertain(self) -> bool:
        gain = self.candidate.gain
        return gain is not None and (
            gain.low <= 0 <= gain.high or self.candidate.status == "dropped"
        )


@dataclass(frozen=True)
class Row:
    """A cell per strength of the map, None where this site was not tried."""

    site: str
    note: str
    cells: list[Cell | None]


@dataclass(frozen=True)
class NoiseMap:
    strengths: list[float]
    rows: list[Row]


@dataclass(frozen=True)
class Bar:
    """A gain and its interval, in percent of the width that the list shares."""

    zero: float
    low: float
    estimate: float
    high: float


def noise_map(
    candidates: Sequence[Candidate], sites: Sequence[Site], best: list[Placement] | None
) -> NoiseMap:
    """The candidates that have one placement, with sites in the network's order."""
    rows: dict[tuple[str, str], dict[float, Cell]] = {}
    for candidate in candidates:
        if len(candidate.noise) == 1:
            (placement,) = candidate.noise
            kind = [] if placement.kind == "gaussian" else [placement.kind]
            cells = rows.setdefault((placement.at, ", ".join(kind + words.manner(placement))), {})
            cells.setdefault(placement.strength, Cell(candidate, best=candidate.noise == best))
    order = [name for site in sites for name in (site.group, site.name)]
    strengths = sorted({strength for cells in rows.values() for strength in cells})
    return NoiseMap(
        strengths,
        [
            Row(site, note, [rows[site, note].get(strength) for strength in strengths])
            for site, note in sorted(rows, key=lambda row: (order.index(row[0]), row[1]))
        ],
    )


def ranking(candidates: Sequence[Candidate]) -> list[tuple[Cell, Bar | None]]:
    """The scale fits the shortlist, so that hopeless candidates do not flatten it."""
    leading = [one.gain for one in candidates[:SHORTLIST] if one.gain]
    ends = [0.0, *(end for gain in leading for end in (gain.low, gain.high))]
    span = (max(ends) - min(ends)) or 1.0

    def place(value: float) -> float:
        return round(min(100, max(0, 8 + 88 * (value - min(ends)) / span)), 1)

    def bar(gain: Gain) -> Bar:
        return Bar(place(0), place(gain.low), place(gain.estimate), place(gain.high))

    return [(Cell(one, best=False), bar(one.gain) if one.gain else None) for one in candidates]

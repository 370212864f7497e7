"""A study's candidates, as a map of site by strength and as a ranked list."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from api.dashboard import words
from models.plan.types import Site
from models.results import Candidate
from models.spec.noise import Placement

# A cell's colour deepens at each of these relative gains, so that maps can be compared.
STEPS = (0.01, 0.03, 0.07, 0.15, 0.25)
SHORTLIST = 6


class Shares(NamedTuple):
    """A gain and its interval, as shares of the control's score."""

    low: float
    estimate: float
    high: float


@dataclass(frozen=True)
class Cell:
    candidate: Candidate
    shares: Shares | None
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

    def spans(self, column: int) -> bool:
        """Whether a column lies between strengths that this site was tried at."""
        return any(self.cells[:column]) and any(self.cells[column:])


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
            cells.setdefault(placement.strength, _cell(candidate, candidates, best))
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
    cells = [_cell(candidate, candidates, best=None) for candidate in candidates]
    # After one fit a candidate has no gain yet, and its score says more of the fold than of it.
    cells.sort(key=lambda cell: bool(cell.candidate.noise) and cell.shares is None)
    ends = [0.0, *(end for cell in cells[:SHORTLIST] for end in cell.shares or ())]
    span = (max(ends) - min(ends)) or 1.0

    def place(share: float) -> float:
        return round(min(100, max(0, 8 + 88 * (share - min(ends)) / span)), 1)

    return [(c, Bar(place(0), *map(place, c.shares)) if c.shares else None) for c in cells]


def _cell(one: Candidate, candidates: Sequence[Candidate], best: list[Placement] | None) -> Cell:
    if not (gain := one.gain):
        return Cell(one, None, best=False)
    # The control's score on this candidate's folds, or else on all of them.
    level = abs(gain.estimate / gain.relative if gain.relative else candidates[0].mean or 1.0)
    return Cell(one, Shares(gain.low / level, gain.relative, gain.high / level), one.noise == best)

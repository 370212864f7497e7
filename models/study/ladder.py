"""Which candidates a search tries: ladders of strengths, their extensions and combinations."""

from collections.abc import Mapping, Sequence
from math import log2

from models.plan.search import searched_sites
from models.plan.sites import kinds_at, members, suits
from models.plan.types import Plan
from models.spec.noise import ADDITIVE_KINDS, RATE_KINDS, Kind, Placement
from models.spec.search import SearchSpec

Noise = list[Placement]
RUNGS = 4
COPIES = 4
REFINED_SITES = 3
# An additive ladder's top rung is near this multiple of the site's deviation in the control.
TOP_DEVIATIONS = 1.2
TOP_STRENGTHS: dict[Kind, float] = {
    "multiplicative": 0.8,
    "dropout": 0.4,
    "flip": 0.2,
    "smooth": 0.2,
}
TOP_GRADIENT_STDDEV = 0.05


def first_candidates(
    plan: Plan, search: SearchSpec, deviations: Mapping[str, float]
) -> list[Noise]:
    """The user's own candidates or strengths, or else a ladder at each site."""
    if search.candidates:
        return search.candidates
    return [
        [blank.with_strength(strength)]
        for blank in _blanks(plan, search)
        for strength in search.stddevs or _ladder(blank, deviations)
        if _possible(blank, strength)
    ]


def extensions(ranked: Sequence[Noise], tried: Sequence[Noise]) -> list[Noise]:
    """One more rung wherever a site's best strength is its strongest or its weakest.

    `ranked` holds the candidates that beat the control, best first.
    """
    found = []
    for best in _best_by_site(ranked):
        steps = [_step(n[0].strength) for n in tried if len(n) == 1 and _same_site(n[0], best)]
        if _step(best.strength) == max(steps):
            found += _moved(best, 2)
        elif _step(best.strength) == min(steps):
            found += _moved(best, -2)
    return [[placement] for placement in found]


def refinements(ranked: Sequence[Noise]) -> list[Noise]:
    """Strengths on either side of the best ones, and the best sites together."""
    bests = _best_by_site(ranked)[:REFINED_SITES]
    found = [[near] for best in bests[:2] for step in (-1, 1) for near in _moved(best, step)]
    groups = [[bests[0], other] for other in bests[1:]] + ([bests] if len(bests) > 2 else [])
    for group in groups:
        # Noise adds up, so sites that are best alone at some strength may want less together.
        found += [group, [weaker for placement in group for weaker in _moved(placement, -1)]]
    return found


def _blanks(plan: Plan, search: SearchSpec) -> list[Placement]:
    """A placement with no strength yet for each site and kind to try."""
    sites = [site for name in searched_sites(search) for site in members(plan.sites, name)]
    return [
        Placement(at=site, kind=kind, copies=COPIES if site == "dataset" else None)
        for site in sites
        for kind in search.kinds or kinds_at(site)[:1]
        if suits(site, kind)
    ]


def _ladder(blank: Placement, deviations: Mapping[str, float]) -> list[float]:
    if blank.at == "gradients":
        top = TOP_GRADIENT_STDDEV
    elif blank.kind in ADDITIVE_KINDS:
        top = TOP_DEVIATIONS * (deviations.get(blank.at) or 1)
    else:
        top = TOP_STRENGTHS[blank.kind]
    highest = round(log2(top / 0.1))
    return [_strength(2 * rung) for rung in range(highest - RUNGS + 1, highest + 1)]


def _strength(step: int) -> float:
    """All ladders share one grid, on which two steps double the strength and step 0 is 0.1."""
    return float(f"{0.1 * 2 ** (step / 2):.2g}")


def _step(strength: float) -> int:
    return round(2 * log2(strength / 0.1))


def _moved(placement: Placement, steps: int) -> list[Placement]:
    strength = _strength(_step(placement.strength) + steps)
    return [placement.with_strength(strength)] if _possible(placement, strength) else []


def _possible(placement: Placement, strength: float) -> bool:
    return strength < 1 or placement.kind not in RATE_KINDS


def _same_site(one: Placement, other: Placement) -> bool:
    return (one.at, one.kind) == (other.at, other.kind)


def _best_by_site(ranked: Sequence[Noise]) -> list[Placement]:
    bests: list[Placement] = []
    for noise in ranked:
        if len(noise) == 1 and not any(_same_site(noise[0], best) for best in bests):
            bests.append(noise[0])
    return bests

"""The rounds of a study. Each follows from the scores so far, never from who computed them.

pilot    the control alone, whose activations size the ladders
screen   every candidate on the first folds
race     those with hope, and longer ladders, on all folds; again while a ladder grows
refine   strengths near the best, and the best sites together
confirm  the finalists on new folds with new seeds
"""

from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise
from math import ceil
from typing import Literal

from models.plan.cost import pack_size
from models.plan.types import Plan
from models.spec.search import SearchSpec
from models.study import ladder
from models.study.ladder import Noise
from models.study.scores import CONTROL, Entry, Ledger
from models.study.standings import Standings
from models.values import Value

Stage = Literal["start", "pilot", "screen", "race", "refine", "confirm"]
SCREEN_SHARE = 0.4
MOST_EXTENSIONS = 4
FINALISTS = 3


class Round(Value):
    """`running` candidates are to have finished folds [0, depth) when this round ends."""

    stage: Stage = "start"
    candidates: list[Noise] = [[]]
    running: list[int] = [CONTROL]
    dropped: list[int] = []
    depth: int = 0
    extensions: int = 0

    def with_more(self, noises: Iterable[Noise]) -> Round:
        candidates = list(self.candidates)
        for noise in noises:
            if noise not in candidates:
                candidates.append(noise)
        added = range(len(self.candidates), len(candidates))
        return self.changed(candidates=candidates, running=[*self.running, *added])

    def changed(self, **fields: object) -> Round:
        return self.model_copy(update=fields)


class PackOrder(Value):
    fold: int
    members: list[Entry]


def next_round(plan: Plan, search: SearchSpec, last: Round, ledger: Ledger) -> Round:
    standings = Standings(ledger, search.metric)
    own_ladders = not (search.candidates or search.stddevs)
    screened = max(2, ceil(SCREEN_SHARE * search.folds))
    if last.stage == "start" and own_ladders:
        return last.changed(stage="pilot", depth=screened)
    if last.stage in ("start", "pilot"):
        first = ladder.first_candidates(plan, search, ledger.deviations)
        return last.with_more(first).changed(stage="screen", depth=screened)

    ranked = standings.ranked(last.running)
    if last.stage == "refine" or (last.stage == "race" and not own_ladders):
        return final_round(search, last, ledger)
    hopeless = standings.hopeless(ranked)
    alive = [candidate for candidate in ranked if candidate not in hopeless]
    # A ladder that trails may still climb, so any site that beats the control is extended.
    gaining = [last.candidates[c] for c, gain in standings.gains.items() if gain.mean > 0]
    current = last.changed(running=[CONTROL, *alive], depth=search.folds)
    if last.depth < search.folds:
        current = current.changed(dropped=hopeless)
    longer = current
    if own_ladders and last.extensions < MOST_EXTENSIONS:
        longer = current.with_more(ladder.extensions(gaining, last.candidates))
    if last.stage == "screen" or longer != current:
        return longer.changed(stage="race", extensions=last.extensions + 1)
    return current.with_more(ladder.refinements(gaining)).changed(stage="refine")


def final_round(search: SearchSpec, last: Round, ledger: Ledger) -> Round:
    """The round for the finalists: the best of the candidates that have come furthest."""
    ranked = Standings(ledger, search.metric).ranked(last.running)
    reach = {candidate: len(ledger.shared_folds(candidate, CONTROL)) for candidate in ranked}
    furthest = [candidate for candidate in ranked if reach[candidate] == max(reach.values())]
    finalists = furthest[:FINALISTS]
    return last.changed(
        stage="confirm",
        running=[CONTROL, *finalists],
        depth=search.folds * search.repeats if finalists else 0,
    )


def packs(plan: Plan, current: Round, ledger: Ledger) -> list[PackOrder]:
    """The fits that `current` still lacks, in packs of even size."""
    alike: dict[tuple[int, str], list[Entry]] = defaultdict(list)
    for number in current.running:
        noise = current.candidates[number]
        # Dataset copies change the rows themselves, which a pack's members must share.
        copies = repr([placement for placement in noise if placement.at == "dataset"])
        for fold in range(current.depth):
            if fold not in ledger.fits.get(number, ()):
                alike[fold, copies].append(Entry(number=number, noise=noise))
    orders, most = [], pack_size(plan)
    for (fold, _), members in alike.items():
        count = ceil(len(members) / most)
        cuts = [len(members) * part // count for part in range(count + 1)]
        orders += [PackOrder(fold=fold, members=members[a:b]) for a, b in pairwise(cuts)]
    # Should the budget end, a few candidates with all their folds say more than many with one.
    place = {number: place for place, number in enumerate(current.running)}
    if current.stage == "confirm":
        return sorted(orders, key=lambda order: order.fold)
    return sorted(orders, key=lambda order: (place[order.members[0].number], order.fold))

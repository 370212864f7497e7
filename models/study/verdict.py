"""The verdict: what the best candidate's gain proves, and the sentence that says so."""

from dataclasses import dataclass
from typing import Literal

from models.plan.types import Plan
from models.results import Candidate, Improvement
from models.spec.noise import Placement
from models.spec.search import Metric, SearchSpec
from models.study.protocol import Round
from models.study.scores import HIGHER_IS_BETTER
from models.study.standings import Standings

Word = Literal["helps", "hurts", "no_clear_benefit"]
LEAST_GAIN = 0.01
METRIC_NAMES: dict[Metric, str] = {
    "balanced_accuracy": "balanced accuracy", "mae": "MAE", "rmse": "RMSE", "r2": "R²",
}  # fmt: skip
KIND_NAMES = {"gaussian": "Gaussian noise", "dropout": "dropout"}


@dataclass(frozen=True)
class Verdict:
    word: Word
    summary: str
    best: list[Placement] | None
    improvement: Improvement | None
    candidates: list[Candidate]

    @property
    def recommended(self) -> list[Placement]:
        return self.best if self.best and self.word == "helps" else []


def decide(plan: Plan, search: SearchSpec, final: Round, standings: Standings) -> Verdict:
    """Judge the best finalist, less what it may owe to being picked from all that had hope."""
    finalists = standings.ranked(final.running)
    winner = finalists[0] if finalists else None
    candidates = standings.leaderboard(dropped=final.dropped, running=False, first=winner)
    luck = standings.optimism(finalists, folds=search.folds) if finalists else 0
    gain = None if winner is None else standings.gain(winner, less=luck)
    if winner is None or gain is None:
        summary = "No candidate finished enough fits to be compared with the control."
        return Verdict("no_clear_benefit", summary, None, None, candidates)

    word: Word = "no_clear_benefit"
    if gain.low > 0 and gain.relative >= LEAST_GAIN:
        word = "helps"
    elif gain.high < 0 and gain.relative <= -LEAST_GAIN:
        word = "hurts"
    best = final.candidates[winner]
    improvement = Improvement(**dict(gain), metric=standings.metric)
    summary = _summary(plan, word, best, improvement, standings.control_level(winner))
    return Verdict(word, summary, best, improvement, candidates)


def describe(noise: list[Placement]) -> str:
    """Placements in words: "Gaussian noise of 0.7 at the input and 0.2 at h1"."""
    phrases: list[str] = []
    for previous, placement in zip([None, *noise], noise, strict=False):
        amount = f"{placement.strength:g}" + (" deviations" if placement.relative else "")
        if placement.at == "labels":
            doing = "flipping" if placement.kind == "flip" else "smoothing"
            phrases.append(f"label {doing} of {amount}")
            continue
        place = f"{amount} {_place(placement)}"
        kind = KIND_NAMES.get(placement.kind, f"{placement.kind} noise")
        phrases.append(
            place if previous and previous.kind == placement.kind else f"{kind} of {place}"
        )
    return " and ".join(filter(None, [", ".join(phrases[:-1]), phrases[-1]]))


def _place(placement: Placement) -> str:
    layer, _, part = placement.at.partition(".")
    if placement.at == "dataset":
        return f"in {placement.copies} copies of the data"
    if part:
        return f"on {layer}'s weights" if part == "weights" else f"before {layer}'s activation"
    return f"at the {layer}" if layer in ("input", "output", "gradients") else f"at {layer}"


def _summary(plan: Plan, word: Word, best: list[Placement], gain: Improvement, level: float) -> str:
    metric = METRIC_NAMES.get(gain.metric, gain.metric)
    if gain.metric == "loss":
        metric = "log-loss" if plan.interface.classes else "the loss"
    better, worse = ("raises", "lowers")[:: 1 if gain.metric in HIGHER_IS_BETTER else -1]
    beyond = " beyond the existing noise" if plan.spec.noise else ""
    sign = -1 if word == "hurts" or gain.estimate < 0 else 1
    low, high = sorted((sign * gain.low / level, sign * gain.high / level))
    effect = (
        f"{better if sign > 0 else worse} {metric} by {_percent(sign * gain.relative)}"
        f"{beyond if word == 'helps' else ''} (95% interval {_percent(low)} to {_percent(high)})."
    )
    noise = describe(best)
    if word == "helps":
        return f"{noise[0].upper()}{noise[1:]} {effect}"
    if word == "hurts":
        return f"Noise hurts{beyond}: even the best candidate, {noise}, {effect}"
    return (
        f"Noise shows no clear benefit{beyond}: allowing for luck, the best candidate, {noise}, "
        f"{effect}"
    )


def _percent(share: float) -> str:
    return f"{share:.0%}" if abs(share) >= 0.095 else f"{share:.1%}"

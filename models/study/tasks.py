"""A study's tasks, as the work that is stored with each."""

from typing import Annotated, Literal

from pydantic import Field, TypeAdapter

from models.results import Candidate, Progress
from models.study.ladder import Noise
from models.study.protocol import PackOrder, Round, Stage
from models.values import Value

# The share of a typical study that is done when each stage ends, and what users call the stage.
STAGES: dict[Stage, tuple[float, str]] = {
    "start": (0.0, "starting"),
    "pilot": (0.04, "measuring the sites"),
    "screen": (0.3, "screening candidates"),
    "race": (0.55, "comparing candidates"),
    "refine": (0.7, "refining the best"),
    "confirm": (0.93, "confirming the finalists"),
}


class Span(Value):
    """Where a round stands in the study: it takes the count of fits from `before` to `after`."""

    stage: Stage = "start"
    start: float = 0.0
    before: int = 0
    after: int = 0

    @property
    def end(self) -> float:
        return max(STAGES[self.stage][0], self.start)

    def progress(self, fits: int, elapsed: float, leaderboard: list[Candidate] | None) -> Progress:
        done = min(1, (fits - self.before) / max(1, self.after - self.before))
        fraction = self.start + (self.end - self.start) * done
        return Progress(
            fraction=fraction,
            eta_seconds=round(elapsed * (1 - fraction) / fraction, 1) if fraction > 0.05 else None,
            stage=STAGES[self.stage][1],
            fits=fits,
            leaderboard=leaderboard,
        )


class Step(Value):
    """Read the scores of the round that has ended; start the next, or give the verdict."""

    kind: Literal["step"] = "step"
    ended: Round = Round()
    span: Span = Span()
    cut_short: bool = False


class TrainPack(Value):
    """`cover` has a candidate for each set of slots, so that one traced loop serves all packs.

    It is empty for a fit that trains alone.
    """

    kind: Literal["pack"] = "pack"
    order: PackOrder
    cover: list[Noise]
    dropped: list[int]
    span: Span


class TrainControl(Value):
    """Retrain the control on all training rows. Every verdict needs it, so it starts early."""

    kind: Literal["control"] = "control"


Task = Step | TrainPack | TrainControl
TASK: TypeAdapter[Task] = TypeAdapter(Annotated[Task, Field(discriminator="kind")])

"""What a study's tasks learn from their host: earlier outputs, and whether time is up."""

from pathlib import Path

from models.engine.plain import Trained
from models.spec.search import SearchSpec
from models.study.scores import Ledger, PackScores, read
from models.tasks import Host

SCORES_FILE = "scores.npz"
CONTROL_FILE = "control.npz"


def read_ledger(host: Host, *fresh: PackScores) -> Ledger:
    return Ledger.of([*(read(path) for path in host.outputs() if path.name == SCORES_FILE), *fresh])


def control_file(host: Host) -> Path | None:
    return next((path for path in host.outputs() if path.name == CONTROL_FILE), None)


def read_control(host: Host) -> Trained:
    file = control_file(host)
    assert file, "the last round trains the control if no earlier one has"
    return Trained.load(file)


def over_budget(search: SearchSpec, host: Host) -> bool:
    return search.budget_seconds is not None and host.elapsed_seconds > search.budget_seconds

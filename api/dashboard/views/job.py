"""All that the page of one job shows."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from api.dashboard.views import charts
from api.dashboard.views.charts import Run
from api.dashboard.views.network import Drawing, drawing
from api.dashboard.views.noise_map import Bar, Cell, NoiseMap, noise_map, ranking
from api.dashboard.views.plot import Plot
from api.dashboard.views.scores import held_out
from models.plan.types import Plan
from models.results import Candidate, Control, Epoch, Study
from models.spec.data import Task
from models.spec.noise import Placement
from store.records.datasets import DatasetRecord
from store.records.job import Job


@dataclass(frozen=True)
class JobPage:
    """`dataset` is None once it has been deleted."""

    job: Job
    plan: Plan
    epochs: list[Epoch]
    dataset: DatasetRecord | None

    @property
    def task(self) -> Task:
        return self.plan.interface.task

    @property
    def study(self) -> Study | None:
        return self.job.result.study if self.job.result else None

    @property
    def control(self) -> Control | None:
        """The control, when it is not itself the delivered model."""
        return self.study.control if self.study and self.study.recommended else None

    @property
    def candidates(self) -> list[Candidate]:
        return self.study.candidates if self.study else self.job.progress.leaderboard or []

    @property
    def noise_map(self) -> NoiseMap:
        return noise_map(self.candidates, self.plan.sites, self.study.best if self.study else None)

    @property
    def ranking(self) -> list[tuple[Cell, Bar | None]]:
        return ranking(self.candidates)

    @property
    def noise(self) -> list[Placement]:
        """All that the delivered model was trained with."""
        return [*self.plan.spec.noise, *(self.study.recommended if self.study else [])]

    @property
    def placement(self) -> str:
        noise = [placement.model_dump(exclude_defaults=True) for placement in self.noise]
        return f'"noise": {json.dumps(noise)}'

    @property
    def network(self) -> Drawing:
        return drawing(self.plan, self.noise)

    @property
    def curves(self) -> list[Plot]:
        if self.control:
            return charts.rivals(self._runs, self.task)
        best_epoch = self.job.result.best_epoch if self.job.result else None
        return charts.learning(self.epochs, self.task, best_epoch)

    @property
    def robustness(self) -> Plot | None:
        return charts.robustness(self._runs, self.task)

    @property
    def calibration(self) -> Plot | None:
        if not self.job.result:
            return None
        split, scores = held_out(self.job.result)
        control = getattr(self.control, split, None)
        if not scores.calibration:
            return None
        return charts.calibration(scores.calibration, control.calibration if control else None)

    @property
    def residuals(self) -> list[Plot]:
        sample = held_out(self.job.result)[1].residuals if self.job.result else None
        return charts.residuals(sample or [])

    @property
    def example(self) -> dict[str, Any]:
        """A row to start the prediction box with."""
        return self.dataset.preview[0] if self.dataset and self.dataset.preview else {}

    @cached_property
    def _runs(self) -> list[Run]:
        robustness = self.job.result.robustness if self.job.result else []
        if not self.control:
            return [Run("This model", "c1", self.epochs, robustness)]
        return [
            Run("Control", "grey", self.control.history, self.control.robustness),
            Run("With noise", "c1", self.epochs, robustness),
        ]

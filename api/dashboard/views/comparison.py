"""Several jobs side by side."""

import json
from collections.abc import Iterator
from dataclasses import dataclass

from pydantic import JsonValue

from api.dashboard import words
from api.dashboard.views import charts
from api.dashboard.views.job import JobPage
from api.dashboard.views.plot import Plot
from models.results import Metrics
from models.spec.data import Task

# The stylesheet has this many colours for curves.
MOST_COMPARED = 6


@dataclass(frozen=True)
class Comparison:
    pages: list[JobPage]

    @property
    def task(self) -> Task:
        """Losses of mixed tasks go by regression's plain name for them."""
        tasks = {page.task for page in self.pages}
        return "regression" if "regression" in tasks else "classification"

    @property
    def names(self) -> list[str]:
        names = [words.job_name(page.job) for page in self.pages]
        return [
            name if names.count(name) == 1 else f"{name} ({place})"
            for place, name in enumerate(names, 1)
        ]

    @property
    def tests(self) -> list[Metrics | None]:
        return [page.job.result.metrics.test if page.job.result else None for page in self.pages]

    @property
    def same_rows(self) -> bool:
        """Whether all were tested on the same rows, so that one can be called the best."""
        data = [page.job.spec.data for page in self.pages]
        splits = [one.split.model_dump_json(exclude={"train_rows"}) for one in data]
        return len({(d.dataset, str(d.target), d.task) for d in data}) == len(set(splits)) == 1

    @property
    def plots(self) -> list[Plot]:
        runs = []
        for place, (name, page) in enumerate(zip(self.names, self.pages, strict=True), 1):
            robustness = page.job.result.robustness if page.job.result else []
            runs.append(charts.Run(name, f"c{place}", page.epochs, robustness))
        plots = [*charts.rivals(runs, self.task), charts.robustness(runs, self.task)]
        return [plot for plot in plots if plot]

    @property
    def differences(self) -> dict[str, list[str]]:
        """By dotted path, each spec's value. Names and noise are shown elsewhere."""
        specs = [p.job.spec.model_dump(mode="json", exclude={"name", "noise"}) for p in self.pages]
        flat = [dict(_leaves(spec)) for spec in specs]
        paths = dict.fromkeys(path for leaves in flat for path in leaves)
        table = {path: [leaves.get(path, words.NOTHING) for leaves in flat] for path in paths}
        return {path: values for path, values in table.items() if len(set(values)) > 1}


def _leaves(value: JsonValue, *path: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _leaves(inner, *path, key)
    elif isinstance(value, list) and any(isinstance(inner, dict) for inner in value):
        for index, inner in enumerate(value):
            yield from _leaves(inner, *path, str(index))
    elif value is not None:
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        yield ".".join(path), text

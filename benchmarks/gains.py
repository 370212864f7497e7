"""Test log-loss on real small data sets: a default study beside three rules of thumb."""

import sys
from statistics import geometric_mean

from benchmarks import sources
from benchmarks.page import publish, table
from benchmarks.running import dither, finish

RULES = {
    "Input noise 0.1": [{"at": "input", "stddev": 0.1}],
    "Dropout 0.2": [{"at": "hidden", "kind": "dropout", "rate": 0.2}],
}
SPLITS = 3


def data_sets(client):
    """Each one's name, its `data`, and the number of splits to try."""

    def uploaded(name, target, **more):
        return {"dataset": client.upload(sources.mlbench(name)).id, "target": target, **more}

    def pixels(x, y):
        return {"dataset": client.upload({"x": x, "y": y}).id}

    def few(rows, validation):
        return {"split": {"train_rows": rows, "validation": validation, "test": 0.5}}

    yield "Wine", {"dataset": "builtin:wine"}, SPLITS
    yield "Breast cancer", {"dataset": "builtin:breast_cancer"}, SPLITS
    yield "Sonar", uploaded("Sonar", "Class"), SPLITS
    yield "Ionosphere", uploaded("Ionosphere", "Class"), SPLITS
    yield "Glass", uploaded("Glass", "Type", task="classification"), SPLITS
    yield "Pima diabetes", uploaded("PimaIndiansDiabetes", "diabetes"), SPLITS
    yield "Vehicle", uploaded("Vehicle", "Class"), SPLITS
    yield "Satellite", uploaded("Satellite", "classes") | few(400, 0.02), SPLITS
    yield "DNA", uploaded("DNA", "Class") | few(400, 0.04), SPLITS
    yield "Digits", pixels(*sources.digits()) | few(300, 0.06), SPLITS
    yield "MNIST", pixels(*sources.mnist()) | few(1000, 0.06), 1
    yield "Fashion-MNIST", pixels(*sources.fashion("t10k")) | few(1000, 0.03), 1


def compare(client, data, seed):
    """Training rows, the verdict, and the losses of the control, each rule and the study."""
    spec = {"data": {"split": {"test": 0.3}} | data, "seed": seed}
    rules = [client.submit(spec | {"noise": noise}) for noise in RULES.values()]
    result = finish(client, spec | {"search": {}}).result
    losses = [client.wait(job, progress=False).result.metrics.test.loss for job in rules]
    losses = [result.study.control.test.loss, *losses, result.metrics.test.loss]
    return result.rows.train, result.study.verdict, losses


if __name__ == "__main__":
    rows, ratios = [], []
    with dither() as (_, client):
        for name, data, splits in data_sets(client):
            runs = [compare(client, data, seed) for seed in range(splits)]
            sizes, verdicts, losses = zip(*runs, strict=True)
            control, *others = map(geometric_mean, zip(*losses, strict=True))
            ratios.append([loss / control for loss in others])
            changes = [f"{ratio - 1:+.1%}" for ratio in ratios[-1]]
            helped = f"{verdicts.count('helps')} of {splits}"
            rows.append([name, f"{sizes[0]:,}", f"{control:.3f}", *changes, helped])
            print(rows[-1], file=sys.stderr)
    for label, pick in (("**Geometric mean**", geometric_mean), ("**Worst**", max)):
        overall = [f"**{pick(side) - 1:+.1%}**" for side in zip(*ratios, strict=True)]
        rows.append([label, "", "", *overall, ""])
    header = ["Data", "Training rows", "Control", *RULES, "Study", "Said `helps`"]
    publish("gains", table(header, rows))

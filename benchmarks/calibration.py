"""How often a study's verdict and interval are wrong, on problems whose truth can be measured.

Every study draws new rows. Its best candidate and the control are then trained again, on those
rows with new folds and seeds, and compared on a large fresh sample: that gain is the truth.
"""

import multiprocessing
import os
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import fmean

import numpy as np

from benchmarks.page import publish, table
from benchmarks.running import CORES

ROWS, FRESH_ROWS, TRUTH_FITS = 200, 20_000, 20
SCALE = float(os.environ.get("BENCH_SCALE", 1))


def curved(generator, rows):
    """Two features and a sharp, curved border. The network has little room to overfit."""
    x = generator.normal(size=(rows, 2))
    odds = np.exp(6 * (x[:, 1] - np.sin(1.5 * x[:, 0])))
    return x, generator.random(rows) < odds / (1 + odds)


def redundant(generator, rows):
    """Thirty noisy features that each say a little. The network overfits, so noise can help."""
    y = generator.random(rows) < 0.5
    return generator.normal(size=(rows, 30)) + 0.5 * y[:, None], y


def quadrants(generator, rows):
    """Labels that the signs of two features decide exactly. Noise only blurs the border."""
    x = generator.normal(size=(rows, 3))
    return x, x[:, 0] * x[:, 1] > 0


PROBLEMS = {
    "Exact labels: noise hurts": (quadrants, 200),
    "A curved border: noise gains nothing on average": (curved, 100),
    "Many weak features: noise helps": (redundant, 100),
}


def start():
    from models.engine import backend

    backend.start(threads=1)


def trial(draw, seed):
    """The verdict, the improvement, and the true gain with its share of the control's loss."""
    from tests.models.engine.harness import Job, arrays, dense

    generator = np.random.default_rng(seed)
    x, y = draw(generator, ROWS)
    x_test, y_test = draw(generator, FRESH_ROWS)
    with tempfile.TemporaryDirectory() as folder:
        dataset = arrays(folder, x_train=x, y_train=y * 1, x_test=x_test, y_test=y_test * 1)
        training = {"epochs": 60, "optimizer": {"type": "adam", "learning_rate": 0.005}}
        layers = [dense(16, "relu"), dense(2, "softmax")]
        job = Job(dataset, layers, search={}, training=training, seed=seed)
        study = job.run(Path(folder)).result.study
        control, best = np.mean([truth(job, study.best, n) for n in range(TRUTH_FITS)], axis=0)
    return study.verdict, study.improvement, control - best, 1 - best / control


def truth(job, best, number):
    """The control's and the candidate's loss on the fresh sample, after one new fit each."""
    from models.data.prepare.scaling import fit_scaling
    from models.data.prepare.split import folds
    from models.engine.judge import Judge
    from models.engine.pack import Pack
    from models.engine.prepared import never
    from models.engine.slots import strengths
    from models.scoring.metrics import row_losses
    from models.seeds import derive
    from models.spec.noise import Placement

    plan, splits, count = job.plan, job.splits, job.plan.spec.search.folds
    parts = folds(splits.train, "random", count, derive(plan.spec.seed, "truth", number // count))
    rows = splits.train.take(parts[number % count][0])
    sites = ("input", "hidden", "hidden.pre_activation", "output")
    slots = strengths(plan, [Placement(at=site, stddev=1) for site in sites])
    scaling, seed = fit_scaling(plan, rows), derive(plan.spec.seed, "truth", "fit", number)
    pack = Pack(plan, scaling, rows, splits.validation, [[], best], seed=seed, slots=slots)
    list(pack.train())
    judge = Judge(plan, scaling, pack.loop, never)
    predictions = judge.predict([fit.weights for fit in pack.fits], splits.test)
    return row_losses(judge.signature, splits.test.targets, predictions).mean(axis=1)


def summary(name, trials):
    def share(condition):
        return f"{fmean(condition(*trial) for trial in trials):.1%}"

    return [
        name,
        len(trials),
        f"{fmean(trial[3] for trial in trials):+.1%}",
        f"{fmean(trial[1].relative for trial in trials):+.1%}",
        share(lambda verdict, *_: verdict == "helps"),
        share(lambda verdict, _, gain, __: verdict == "helps" and gain <= 0),
        share(lambda _, interval, gain, __: interval.low <= gain <= interval.high),
    ]


if __name__ == "__main__":
    rows = []
    with ProcessPoolExecutor(len(CORES), multiprocessing.get_context("spawn"), start) as pool:
        for name, (draw, count) in PROBLEMS.items():
            seeds = range(round(count * SCALE))
            rows.append(summary(name, list(pool.map(trial, [draw] * len(seeds), seeds))))
    header = ["Problem", "Studies", "Mean true gain", "Mean estimate", "Said `helps`"]
    publish("calibration", table([*header, "Said so with no true gain", "Interval covered"], rows))

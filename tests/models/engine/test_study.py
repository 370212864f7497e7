"""Whole studies, on real fits."""

import re

import numpy as np
import pytest

from models.errors import Failure
from tests.models.engine.harness import Job, OneWorker, arrays, blobs, dense

MLP = [dense(16, "relu", name="h1"), dense(3, "softmax")]
QUICK = {"optimizer": {"type": "adam", "learning_rate": 0.02}, "early_stopping": {"patience": 5}}
SMALL = {"folds": 3, "repeats": 2}


def input_noise(*stddevs):
    return [[{"at": "input", "stddev": stddev}] for stddev in stddevs]


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    return arrays(tmp_path_factory.mktemp("data"), **blobs(200))


def test_a_default_search_covers_every_site_whatever_the_order_of_its_packs(dataset, tmp_path):
    job = Job(dataset, MLP, training=QUICK, search=SMALL)
    study = job.run(tmp_path).result.study
    control, best, *_ = study.candidates
    assert (control.noise, best.noise) == ([], study.best)
    assert len(control.scores) == len(best.scores) == 6
    assert study.fits == sum(len(candidate.scores) for candidate in study.candidates)
    assert study.improvement.estimate <= best.gain.estimate

    singles = [c.noise[0] for c in study.candidates if len(c.noise) == 1]
    strongest = {p.at: p.stddev for p in sorted(singles, key=lambda p: p.stddev)}
    assert set(strongest) == {"input", "h1", "h1.pre_activation", "output"}
    assert strongest["output"] > 2 * min(strongest.values())
    fractions = [progress.fraction for progress in job.host.progress]
    assert fractions == sorted(fractions)
    assert any(progress.leaderboard for progress in job.host.progress)

    assert job.run(tmp_path, backwards=True).result.study == study


@pytest.fixture(scope="module")
def wide():
    """More features than rows: a linear model needs a penalty, which input noise is."""
    generator = np.random.default_rng(0)
    factors = generator.normal(size=(400, 2))
    x = factors @ generator.normal(size=(2, 80)) + generator.normal(size=(400, 80))
    y = factors.sum(axis=1) + generator.normal(0, 0.3, 400)
    parts = {"train": slice(100), "val": slice(100, 200), "test": slice(200, None)}
    return {f"{n}_{part}": a[rows] for n, a in (("x", x), ("y", y)) for part, rows in parts.items()}


def test_a_real_gain_is_found_and_delivered_as_the_plain_job(wide, tmp_path):
    def run(data, **spec):
        training = {**QUICK, "early_stopping": {"patience": 20}}
        return (
            Job(arrays(tmp_path, **data), [dense(1)], training=training, **spec)
            .run(tmp_path)
            .result
        )

    search = {"candidates": input_noise(0.01, 1.0, 3e38), "repeats": 2}
    result = run(wide, search=search)
    study = result.study
    assert (study.verdict, study.recommended[0].stddev) == ("helps", 1.0)
    assert re.fullmatch(
        r"Gaussian noise of 1 at the input lowers the loss by \d+% \(95% interval .+% to .+%\)\.",
        study.summary,
    )
    assert result.metrics.test.loss < 0.8 * study.control.test.loss
    assert [c.status for c in study.candidates] == ["complete", "complete", "dropped", "diverged"]
    assert run(wide, noise=input_noise(1.0)[0]).metrics == result.metrics
    assert run(wide).metrics.test == study.control.test

    other_test_rows = run({**wide, "y_test": -wide["y_test"]}, search=search).study
    assert other_test_rows.candidates == study.candidates
    assert other_test_rows.improvement == study.improvement


def test_harmful_noise_is_called_harmful_and_the_control_is_delivered(dataset, tmp_path):
    search = {"sites": ["input"], "stddevs": [20, 40], **SMALL}
    existing = [{"at": "h1", "stddev": 0.1}]
    result = Job(dataset, MLP, noise=existing, training=QUICK, search=search).run(tmp_path).result
    study = result.study
    assert (study.verdict, study.recommended) == ("hurts", [])
    assert study.summary.startswith("Noise hurts beyond the existing noise")
    assert study.improvement.high < 0
    assert sorted(p.stddev for c in study.candidates for p in c.noise) == [20, 40]
    assert result.metrics.test == study.control.test


def test_fits_cut_off_by_the_epoch_limit_are_named(dataset, tmp_path):
    search = {"sites": ["dataset", "labels"], "stddevs": [0.1], "folds": 2, "repeats": 1}
    data = {"split": {"method": "ordered"}}
    finished = Job(dataset, MLP, data, training={"epochs": 2}, search=search).run(tmp_path)
    assert [c.still_improving for c in finished.result.study.candidates] == [True] * 3
    assert "still improving at the limit of 2 epochs" in finished.warnings[0]


def test_a_spent_budget_still_delivers_the_control(dataset, tmp_path):
    finished = Job(dataset, MLP, training=QUICK, search={"budget_seconds": 1e-9}).run(tmp_path)
    study = finished.result.study
    assert (study.verdict, study.improvement, study.fits) == ("no_clear_benefit", None, 0)
    assert "budget of 1e-09 seconds ended the search early" in finished.warnings[0]
    assert "model.keras" in [path.name for path in finished.artifacts]


def test_a_budget_that_ends_midway_reports_on_what_is_complete(dataset, tmp_path, monkeypatch):
    monkeypatch.setattr(OneWorker, "elapsed_seconds", property(lambda host: len(host.files)))
    search = {"candidates": input_noise(0.1, 0.2), "budget_seconds": 2.5}
    finished = Job(dataset, MLP, training=QUICK, search=search).run(tmp_path)
    study = finished.result.study
    assert [len(candidate.scores) for candidate in study.candidates] == [3, 3, 3]
    assert study.improvement.low < study.improvement.high
    assert "rests on the 9 fits" in finished.warnings[0]


def test_a_study_whose_control_diverges_fails(wide, tmp_path):
    training = {"optimizer": {"type": "sgd", "learning_rate": 1e30}}
    with pytest.raises(Failure, match="diverged"):
        Job(arrays(tmp_path, **wide), [dense(1)], training=training, search={}).run(tmp_path)

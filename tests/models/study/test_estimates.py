"""The interval, on simulated scores whose truth is known."""

import numpy as np
import pytest
from scipy import stats

from models.study.estimates import Estimate
from models.study.scores import FitRecord, Ledger, PackRecord, PackScores
from models.study.standings import Standings

ROWS, FOLDS, REPEATS = 200, 5, 3


def simulate(generator, gains, *, by_row, by_fit, group=1):
    """Scores in which each candidate has luck of its own with each group of rows and each fit."""
    candidates = 1 + len(gains)
    units = np.arange(ROWS) // group
    row_luck = (by_row * generator.normal(size=(candidates, ROWS)))[:, units]
    packs = []
    for repeat in range(REPEATS):
        fold_of_unit = generator.permutation(ROWS // group) % FOLDS
        for part in range(FOLDS):
            held = np.flatnonzero(fold_of_unit[units] == part)
            values = 1 - np.array([0, *gains])[:, None] + row_luck[:, held]
            values += generator.normal(0, by_fit, (candidates, 1))
            values += generator.normal(0, 0.1, values.shape)
            fits = [
                FitRecord(number=c, noise=[], best_epoch=1, still_improving=False, diverged=False)
                for c in range(candidates)
            ]
            record = PackRecord(fold=repeat * FOLDS + part, fits=fits)
            packs.append(PackScores(record, units[held], values.astype(np.float32)))
    return Standings(Ledger.of(packs), "loss")


def winner_and_gain(standings):
    """As a study does it: finalists from the first folds, and the best of those on all."""
    screened = sorted(standings.gains, key=lambda c: -standings.lead(c, over=0, first=FOLDS).mean)
    finalists = standings.ranked(screened[:3])
    luck = standings.optimism(finalists, folds=FOLDS)
    return finalists[0], standings.gain(finalists[0], less=luck)


@pytest.mark.parametrize(
    "luck",
    [
        {"by_row": 0.5, "by_fit": 0.0},
        {"by_row": 0.0, "by_fit": 0.1},
        {"by_row": 0.3, "by_fit": 0.05, "group": 10},
    ],
)
def test_the_best_of_many_useless_candidates_is_seldom_called_a_gain(luck):
    generator = np.random.default_rng(0)
    studies = [simulate(generator, [0] * 15, **luck) for _ in range(60)]
    gains = [winner_and_gain(standings)[1] for standings in studies]
    assert np.mean([gain.low > 0 for gain in gains]) <= 0.05
    assert np.mean([gain.low <= 0 <= gain.high for gain in gains]) >= 0.9
    uncorrected = [each.gains[winner_and_gain(each)[0]].mean for each in studies]
    assert np.mean([gain.estimate for gain in gains]) < np.mean(uncorrected) / 2


def test_a_steady_winner_is_not_charged_with_the_luck_of_wild_rivals():
    generator = np.random.default_rng(3)
    by_row = np.array([0, 0, *[3] * 10])[:, None]
    studies = [simulate(generator, [0, *[-0.3] * 10], by_row=by_row, by_fit=0) for _ in range(40)]
    gains = [gain for winner, gain in map(winner_and_gain, studies) if winner == 1]
    assert len(gains) >= 10
    assert np.mean([gain.low <= 0 <= gain.high for gain in gains]) >= 0.9


def test_a_clear_winner_is_found_and_not_marked_down():
    standings = simulate(np.random.default_rng(1), [0] * 9 + [0.3], by_row=0.3, by_fit=0.03)
    winner, gain = winner_and_gain(standings)
    assert winner == 10
    assert 0 < gain.low < 0.3 < gain.high
    assert gain.estimate == pytest.approx(standings.gains[10].mean, abs=1e-3)
    assert sorted(standings.hopeless(range(1, 11))) == list(range(1, 10))


def test_with_one_score_per_fit_and_row_the_error_is_the_textbook_one_counted_twice():
    scores = np.random.default_rng(2).normal(size=12).astype(np.float32)
    estimate = Estimate.of(dict(enumerate(scores[:, None])), {i: np.array([i]) for i in range(12)})
    assert estimate.error == pytest.approx(2**0.5 * stats.sem(scores))
    assert estimate.shared_variance == pytest.approx(stats.sem(scores, ddof=0) ** 2)


def test_one_fit_gives_no_interval():
    assert Estimate.of({0: np.arange(9, dtype=np.float32)}, {0: np.arange(9)}).margin is None

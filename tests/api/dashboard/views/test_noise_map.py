import pytest

from api.dashboard.views.noise_map import noise_map, ranking
from models.plan.types import Site
from models.results import Candidate, Gain
from models.spec.noise import Placement

SITES = [Site(name="input"), Site(name="z", group="hidden"), Site(name="a", group="hidden")]


def candidate(*noise, gain=(0.1, 0.05, 0.15), status="complete"):
    return Candidate(
        noise=[Placement(**placement) for placement in noise],
        status=status,
        mean=None,
        low=None,
        high=None,
        gain=gain and Gain(estimate=gain[0], low=gain[1], high=gain[2], relative=gain[0]),
        scores=[],
        best_epoch=None,
        still_improving=False,
    )


def test_rows_follow_the_network_and_combinations_stay_off_the_map():
    best = candidate({"at": "a", "stddev": 0.4})
    others = [
        candidate({"at": "input", "stddev": 0.7}, {"at": "a", "stddev": 0.4}),
        candidate({"at": "z", "kind": "dropout", "rate": 0.1}),
        candidate({"at": "z", "stddev": 0.1}),
        candidate({"at": "hidden", "stddev": 0.2}),
        candidate({"at": "input", "stddev": 0.1, "relative": True}),
    ]
    drawn = noise_map([candidate(gain=None), best, *others], SITES, best.noise)
    assert drawn.strengths == [0.1, 0.2, 0.4]
    assert [(r.site, r.note, [cell and cell.best for cell in r.cells]) for r in drawn.rows] == [
        ("input", "relative", [False, None, None]),
        ("hidden", "", [None, False, None]),
        ("z", "", [False, None, None]),
        ("z", "dropout", [False, None, None]),
        ("a", "", [None, None, True]),
    ]


@pytest.mark.parametrize(
    ("gain", "status", "tone", "uncertain"),
    [
        ((0.3, 0.2, 0.4), "complete", "better depth-5", False),
        ((0.05, -0.01, 0.11), "complete", "better depth-2", True),
        ((-0.1, -0.2, -0.05), "complete", "worse depth-3", False),
        ((-0.1, -0.2, -0.05), "dropped", "worse depth-3", True),
        (None, "diverged", "diverged", False),
        (None, "running", "pending", False),
    ],
)
def test_only_a_clear_result_is_solid(gain, status, tone, uncertain):
    one = candidate({"at": "input", "stddev": 0.1}, gain=gain, status=status)
    ((cell,),) = (row.cells for row in noise_map([one], SITES, None).rows)
    assert (cell.tone, cell.uncertain) == (tone, uncertain)


def test_a_hopeless_candidate_does_not_flatten_the_intervals():
    good = [candidate({"at": "input", "stddev": 0.1})] * 10
    hopeless = candidate({"at": "input", "stddev": 9.0}, gain=(-50, -60, -40))
    (_, first), *_, (_, last) = ranking([*good, hopeless])
    assert first.zero < first.low < first.estimate < first.high
    assert first.high - first.low > 50
    assert last.high == 0


def test_candidates_without_a_gain_yet_are_ranked_last():
    control, proven = candidate(gain=None), candidate({"at": "a", "stddev": 0.1})
    fresh = candidate({"at": "z", "stddev": 0.1}, gain=None, status="running")
    ranked = [cell.candidate for cell, _ in ranking([control, fresh, proven])]
    assert ranked == [control, proven, fresh]

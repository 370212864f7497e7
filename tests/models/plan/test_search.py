import numpy as np
import pytest

from models.limits import Limits
from models.plan.search import searched_sites
from models.spec.search import SearchSpec
from tests.models.plan.planning import labels, noise, plan_of, refusals

CANDIDATE = [{"at": "dataset", "stddev": 0.1}]


@pytest.mark.parametrize(
    "search",
    [
        {},
        {"sites": ["labels", "hidden"]},
        {"sites": ["labels", "h1"], "kinds": ["flip", "uniform"]},
    ],
)
def test_a_search_stays_as_given(three_classes, search):
    assert plan_of(three_classes, search=search).spec.search == SearchSpec(**search)


def test_candidates_are_resolved_like_placements(three_classes):
    plan = plan_of(three_classes, search={"candidates": [[], CANDIDATE]})
    assert plan.spec.search.candidates[1][0].copies == 1


@pytest.mark.parametrize(
    ("search", "pointer", "words"),
    [
        ({"sites": ["input", "hiden"]}, "sites/1", "Did you mean 'hidden'?"),
        ({"sites": ["h1", "labels"], "kinds": ["gaussian"]}, "sites/1", "'flip'"),
        ({"sites": ["h1"], "kinds": ["gaussian", "flip"]}, "kinds/1", "'labels'"),
        ({"kinds": ["dropout"], "stddevs": [0.5, 1]}, "stddevs/1", "below 1"),
        ({"candidates": [CANDIDATE], "stddevs": [0.1]}, "stddevs", "one or the other"),
        ({"candidates": [CANDIDATE, [{"at": "h9", "stddev": 1}]]}, "candidates/1/0/at", "'h9'"),
        ({"candidates": [[]]}, "candidates", "nothing to compare"),
        ({"metric": "rmse"}, "metric", "'accuracy'"),
        ({"folds": 90}, "folds", "at most 84"),
    ],
)
def test_a_bad_search_is_refused(three_classes, search, pointer, words):
    found = refusals(three_classes, search=search)
    assert list(found) == [f"/search/{pointer}"]
    assert words in found[f"/search/{pointer}"]


def test_label_kinds_bring_their_site_if_there_are_classes(three_classes, quantities):
    search = {"kinds": ["gaussian", "smooth"]}
    assert "labels" in searched_sites(plan_of(three_classes, search=search).spec.search)
    assert "regression" in refusals(quantities, search=search)["/search/kinds/1"]


def test_there_must_be_a_group_for_each_fold(upload):
    dataset = upload.arrays(x=noise(60, 3), y=labels(60), groups=np.arange(60) // 10)
    assert "at most 4" in refusals(dataset, search={})["/search/folds"]


def test_a_study_needs_validation_rows(three_classes):
    assert list(refusals(three_classes, search={}, split={"validation": 0})) == [
        "/data/split/validation"
    ]


def test_the_limit_on_fits_names_its_setting(three_classes):
    found = refusals(three_classes, search={}, limits=Limits(max_study_fits=50))
    assert "DITHER_MAX_STUDY_FITS" in found["/search"]

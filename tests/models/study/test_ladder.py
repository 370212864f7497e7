"""Which candidates follow from which standings."""

from models.spec.noise import Placement
from models.study.ladder import extensions, refinements
from models.study.verdict import describe


def at(site, *strengths):
    return [[Placement(at=site, stddev=strength)] for strength in strengths]


def test_a_ladder_grows_only_where_its_best_is_at_an_edge():
    tried = [*at("input", 0.1, 0.2, 0.4), *at("h1", 0.1, 0.2, 0.4), *at("h2", 0.1, 0.2, 0.4)]
    ranked = [*at("input", 0.4), *at("h1", 0.2), *at("h2", 0.1), *at("h1", 0.4)]
    assert extensions(ranked, tried) == [*at("input", 0.8), *at("h2", 0.05)]


def test_a_rate_never_reaches_one():
    tried = [[Placement(at="h1", kind="dropout", rate=rate)] for rate in (0.4, 0.8)]
    assert extensions(tried[::-1], tried) == []


def test_the_best_sites_are_refined_and_combined():
    found = refinements([*at("input", 0.8), *at("input", 0.4), *at("h1", 0.2)])
    assert [describe(noise).removeprefix("Gaussian noise of ") for noise in found] == [
        "0.57 at the input",
        "1.1 at the input",
        "0.14 at h1",
        "0.28 at h1",
        "0.8 at the input and 0.2 at h1",
        "0.57 at the input and 0.14 at h1",
    ]

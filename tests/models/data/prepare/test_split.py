import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from models.data.interface import Examples
from models.data.prepare.split import folds, hold_out, most_folds, thin
from models.data.prepare.units import first_rows, merged

quick = settings(max_examples=150, derandomize=True, deadline=None, database=None)
seeds = st.integers(0, 2**32 - 1)
class_sizes = st.lists(st.integers(1, 120), min_size=2, max_size=8)


@st.composite
def tied_rows(draw):
    """Classes, and units of very uneven sizes that may mix them."""
    sizes = draw(st.lists(st.sampled_from([1, 1, 1, 2, 3, 10, 60]), min_size=3, max_size=40))
    random = np.random.default_rng(draw(seeds))
    units = np.repeat(random.permutation(len(sizes)) * 7, sizes)
    return random.integers(0, draw(st.integers(1, 4)), len(units)), units


def examples(targets, units):
    return Examples(np.zeros((len(units), 1)), np.zeros((len(units), 0)), targets, units)


def sorted_classes(sizes):
    return np.repeat(np.arange(len(sizes)), sizes), np.arange(sum(sizes))


def assert_partition(parts, units):
    assert sorted(np.concatenate(parts)) == list(range(len(units)))
    assert sum(len(set(units[part])) for part in parts) == len(set(units))


@quick
@given(class_sizes, st.floats(0, 0.25), seeds)
def test_a_split_is_exact_and_stratified(sizes, share, seed):
    targets, units = sorted_classes(sizes)
    count = min(int(share * len(units)), (len(units) - len(sizes)) // 2)
    test, validation, train = hold_out(targets, units, "random", [count, count], seed)
    assert len(test) == len(validation) == count
    assert set(targets[train]) == set(targets)
    for part in (test, validation):
        quota = np.array(sizes) * count / len(units)
        assert np.abs(np.bincount(targets[part], minlength=len(sizes)) - quota).max() <= 2


@quick
@given(tied_rows(), st.sampled_from(["group", "ordered"]), st.floats(0, 0.45), seeds)
def test_a_split_never_parts_a_unit(rows, method, share, seed):
    targets, units = rows
    parts = hold_out(targets, units, method, [int(share * len(units))] * 2, seed)
    assert_partition(parts, units)
    assert len(parts[-1])
    if method == "ordered":
        assert np.concatenate(parts[::-1]).tolist() == list(range(len(units)))


def test_the_seed_alone_decides_a_split():
    def test_rows(seed):
        return hold_out(*sorted_classes([50, 50]), "random", [20], seed)[0].tolist()

    assert test_rows(1) == test_rows(1) != test_rows(2)


def test_large_groups_of_one_class_each_are_spread_over_the_classes():
    units = np.arange(120) // 10
    targets = units % 3
    test, _ = hold_out(targets, units, "group", [30], 0)
    assert np.bincount(targets[test]).tolist() == [10, 10, 10]


def test_smaller_training_sets_lie_within_larger_ones_and_keep_every_class():
    targets, _ = sorted_classes([200, 97, 3])
    small, large = (thin(targets, "random", count, 0) for count in (10, 100))
    assert (len(small), len(large)) == (10, 100)
    assert set(small) < set(large)
    assert set(targets[small]) == {0, 1, 2}
    assert thin(targets, "ordered", 2, 0).tolist() == [298, 299]


@quick
@given(class_sizes, st.integers(2, 10), seeds)
def test_folds_are_even_and_stratified(sizes, count, seed):
    targets, units = sorted_classes(sizes)
    count = min(count, len(units))
    held = [rows for _, rows in folds(examples(targets, units), "random", count, seed)]
    assert np.ptp([len(rows) for rows in held]) <= 1
    per_class = np.array([np.bincount(targets[rows], minlength=len(sizes)) for rows in held])
    assert np.abs(per_class - np.array(sizes) / count).max() <= 2


@quick
@given(tied_rows(), st.integers(2, 40), seeds)
def test_folds_partition_the_rows_and_never_part_a_unit(rows, count, seed):
    targets, units = rows
    count = min(count, most_folds(units, "group"))
    pairs = folds(examples(targets, units), "group", count, seed)
    assert [len(held) > 0 for _, held in pairs] == [True] * count
    assert_partition([held for _, held in pairs], units)
    for pair in pairs:
        assert_partition(pair, units)


@quick
@given(tied_rows(), st.integers(2, 40))
def test_ordered_folds_fit_only_on_earlier_rows(rows, count):
    targets, units = rows
    count = min(count, most_folds(units, "ordered"))
    pairs = folds(examples(targets, units), "ordered", count, 0)
    assert len(pairs) == count
    assert_partition([pairs[0][0], *(held for _, held in pairs)], units)
    for fit, held in pairs:
        assert fit.tolist() == list(range(held[0])) != []


@pytest.mark.parametrize("method", ["random", "ordered"])
def test_folds_of_quantities_are_even(method):
    pairs = folds(examples(np.zeros((120, 2)), np.arange(120)), method, 5, 0)
    assert {len(held) for _, held in pairs} == {20 if method == "ordered" else 24}


@quick
@given(st.integers(1, 200), st.integers(1, 300), seeds)
def test_merged_units_are_scipys_connected_components(rows, kinds, seed):
    one, other = map(first_rows, np.random.default_rng(seed).integers(0, kinds, (2, rows)))
    links = coo_array(
        (np.ones(2 * rows), (np.tile(np.arange(rows), 2), np.r_[one, other])), (rows, rows)
    )
    assert merged(one, other).tolist() == first_rows(connected_components(links)[1]).tolist()


@pytest.mark.parametrize("seed", range(10))
def test_many_copies_in_one_class_do_not_tilt_a_split(seed):
    units = np.r_[np.arange(200) // 20, np.arange(200, 600)]
    targets = np.repeat([0, 1], [400, 200])
    for part in hold_out(targets, units, "random", [90, 90], seed)[:2]:
        assert np.bincount(targets[part]).tolist() == [60, 30]

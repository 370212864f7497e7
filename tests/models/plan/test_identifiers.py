import numpy as np
import pytest

from tests.models.plan.planning import noise, plan_of, warned

ROWS = 400
SORTED_CLASSES = np.repeat(["a", "b"], ROWS // 2)


def repeating(random, ids):
    return random.permutation(np.resize(ids[: ROWS * 9 // 10], ROWS))


IDS = {
    "row number": lambda random: np.arange(1, ROWS + 1),
    "shuffled": lambda random: random.permutation(ROWS) + 5000,
    "filtered and shuffled": lambda random: random.permutation(3 * ROWS)[:ROWS],
    "of joined files": lambda random: np.r_[np.arange(250), np.arange(150)],
    "of pairs of rows": lambda random: np.arange(ROWS) // 2,
    "rising with gaps": lambda random: np.cumsum(random.integers(1, 40, ROWS)),
    "from two ranges": lambda random: (
        random.integers(527_000, 535_000, ROWS) + 4_760_000 * (random.random(ROWS) < 0.2)
    ),
    "wide and repeating": lambda random: repeating(random, random.integers(6e4, 9e6, ROWS)),
    "of text": lambda random: [f"P-{n}" for n in repeating(random, np.arange(ROWS))],
}
MEASURES = {
    "prices": lambda random: random.lognormal(12, 0.5, ROWS).astype(int),
    "round prices": lambda random: random.integers(200, 900, ROWS) * 1000 - 1,
    "incomes": lambda random: random.integers(20_000, 200_000, ROWS),
    "populations": lambda random: random.lognormal(10, 2, ROWS).astype(int),
    "weights": lambda random: random.integers(1600, 5100, ROWS),
    "sorted ages": lambda random: np.sort(random.integers(18, 80, ROWS)),
    "hours": lambda random: np.arange(ROWS) % 24,
    "doses": lambda random: random.permutation(ROWS) * 5,
}


def excluded(upload, values, y=SORTED_CLASSES, name=None):
    columns = {name or "first": values, "x": noise(ROWS), "y": y}
    plan = plan_of(upload.table(columns, header=bool(name)), target="y" if name else "column_3")
    return bool(plan.spec.data.exclude)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", [*IDS, *MEASURES])
def test_without_a_name_ids_go_and_measurements_stay(upload, kind, seed):
    values = (IDS | MEASURES)[kind](np.random.default_rng(seed))
    assert excluded(upload, values) == (kind in IDS)


@pytest.mark.parametrize(
    ("name", "is_id"),
    [("PassengerId", True), ("user_ID", True), ("Account No.", True), ("paid", False)],
)
def test_a_name_can_mark_an_id(upload, name, is_id):
    assert excluded(upload, MEASURES["incomes"](np.random.default_rng(0)), name=name) == is_id


def test_a_name_can_mark_a_measurement(upload):
    assert not excluded(upload, np.arange(ROWS) + 1600, name="Year")


def test_long_numbers_stay_if_they_go_with_the_target(upload):
    pascals = (101_325 + 900 * noise(ROWS, seed=1)).astype(int)
    assert excluded(upload, pascals, y=noise(ROWS, seed=2))
    assert not excluded(upload, pascals, y=pascals / 900 + noise(ROWS, seed=2))


def test_ids_that_repeat_suggest_a_split_by_group(upload):
    dataset = upload.table(
        {"patient_id": np.arange(ROWS) // 8, "x": noise(ROWS), "y": SORTED_CLASSES}
    )
    assert warned(plan_of(dataset), "'patient_id'", "group_by")

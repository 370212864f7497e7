import numpy as np
import pytest

from tests.models.plan.planning import labels, noise, plan_of, refusals, warned

ROWS = 200


@pytest.fixture(scope="module")
def mixed(upload):
    return upload.table(
        {
            "id": np.arange(ROWS),
            "size (cm)": [*noise(6).astype(str), "broken", "inf", *noise(ROWS - 8).astype(str)],
            "town": labels(ROWS, ["Oslo", "Rome", "Lima"]),
            "floor": labels(ROWS, [1, 2, 3, 4, 5]),
            "store_id": labels(ROWS, [11, 12, 13]),
            "seen": (np.datetime64("2024-01-01") + np.arange(ROWS)).astype(str),
            "remark": [f"remark number {n}" for n in range(ROWS)],
            "unit": "kg",
            "member": [1 if n % 3 else None for n in range(ROWS)],
            "y": labels(ROWS),
        }
    )


def roles(plan):
    return {column.name: column.role for column in plan.columns}


def test_each_column_gets_a_role(mixed):
    plan = plan_of(mixed)
    assert roles(plan) == {
        "id": "excluded",
        "size (cm)": "number",
        "town": "category",
        "floor": "number",
        "store_id": "category",
        "seen": "datetime",
        "remark": "excluded",
        "unit": "excluded",
        "member": "category",
        "y": "target",
    }
    assert plan.interface.features == ["size (cm)", "town", "floor", "store_id", "seen", "member"]
    assert plan.spec.data.exclude == ["id", "remark", "unit"]
    assert all(warned(plan, "Left out", repr(name)) for name in plan.spec.data.exclude)


def test_strays_are_named_by_row_and_column(mixed):
    assert warned(plan_of(mixed), "'size (cm)'", "'broken' in row 7", "'inf' in row 8")


def test_the_spec_overrides_the_roles(mixed):
    plan = plan_of(mixed, features=["town", "id", "floor"], categorical=["floor"])
    assert plan.interface.features == ["town", "id", "floor"]
    assert [(column.name, column.vocabulary) for column in plan.interface.categories] == [
        ("town", ["Lima", "Oslo", "Rome"]),
        ("floor", ["1", "2", "3", "4", "5"]),
    ]
    assert roles(plan_of(mixed, exclude=["town"]))["town"] == "excluded"


@pytest.mark.parametrize(
    ("data", "pointer", "words"),
    [
        ({"features": ["twon"]}, "features/0", "Did you mean 'town'?"),
        ({"exclude": ["flor"]}, "exclude/0", "Did you mean 'floor'?"),
        ({"features": ["town", "y"]}, "features/1", "already in data.target"),
        ({"features": ["town"], "exclude": ["town"]}, "exclude/0", "already in data.features"),
        ({"numeric": ["town"]}, "numeric/0", "holds words"),
        ({"split": {"group_by": "twn"}}, "split/group_by", "Did you mean 'town'?"),
    ],
)
def test_a_wrong_column_is_refused(mixed, data, pointer, words):
    assert words in refusals(mixed, **data)[f"/data/{pointer}"]


def test_a_table_with_only_an_id_is_refused_with_the_cause(upload):
    found = refusals(upload.table({"id": np.arange(ROWS), "y": labels(ROWS)}))
    assert "Left out 'id'" in found["/data/features"]


def test_vocabularies_come_from_training_rows_and_are_capped(upload):
    towns = [*(f"t{n % 250}" for n in range(900)), *["late"] * 100]
    dataset = upload.table({"town": towns, "x": noise(1000), "y": labels(1000)})
    plan = plan_of(dataset, split={"method": "ordered"})
    assert plan.interface.categories[0].vocabulary == sorted(f"t{n}" for n in range(200))
    assert warned(plan, "'town'", "250 values")


def test_a_column_that_float32_blurs_is_named(upload):
    dataset = upload.table({"at": 1.7e9 + noise(ROWS), "far": 1e4 + noise(ROWS), "y": labels(ROWS)})
    assert [warning.split()[0] for warning in plan_of(dataset).warnings] == ["'at'"]
    dataset = upload.table({"x": noise(ROWS), "y": 1.7e9 + noise(ROWS, seed=1)})
    assert [warning.split()[0] for warning in plan_of(dataset).warnings] == ["'y'"]


@pytest.mark.parametrize("classes", [True, False])
def test_a_column_that_gives_the_target_away_is_named(upload, classes):
    cause = noise(ROWS)
    y = (cause > 0).astype(int) if classes else cause
    columns = {
        "useful": cause + 0.7 * noise(ROWS, seed=1),
        "echo": np.exp(cause),
        "band": [f"band {n}" for n in np.floor(cause * 3)],
        "y": y,
    }
    named = [warning.split()[0] for warning in plan_of(upload.table(columns)).warnings]
    assert named == ["'echo'", "'band'"]


def test_no_name_is_read_as_a_pattern(upload):
    towns = labels(ROWS, ["p", "q", "r"])
    columns = {"^id.*n$": np.arange(ROWS), "*": noise(ROWS), "^t$": towns, "^y$": labels(ROWS)}
    plan = plan_of(upload.table(columns), target="^y$")
    assert plan.interface.features == ["*", "^t$"]

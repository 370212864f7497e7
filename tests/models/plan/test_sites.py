import pytest

from models.plan.sites import expand, members
from tests.models.plan.planning import dense, labels, noise, plan_of, refusals

MLP = [dense(8, "relu", name="h1"), dense(4, name="h2"), dense(3, "softmax", name="last")]


def layer(type, name, **more):
    return {"type": type, "name": name, **more}


def groups(plan):
    return {site.name: site.group for site in plan.sites if site.group}


def test_sites_come_in_network_order(three_classes):
    assert " ".join(site.name for site in plan_of(three_classes, layers=MLP).sites) == (
        "input h1.weights h1.pre_activation h1 h2.weights h2.pre_activation h2 "
        "last.weights last.pre_activation output dataset labels gradients"
    )


def test_a_linear_layer_has_no_place_before_its_activation(three_classes):
    assert groups(plan_of(three_classes, layers=MLP)) == {
        "h1.pre_activation": "hidden.pre_activation",
        "h1": "hidden",
        "h2": "hidden",
    }


def test_a_separate_activation_completes_its_layer(pictures):
    layers = [
        layer("conv2d", "conv", filters=2, kernel_size=3),
        layer("batch_normalization", "norm"),
        layer("activation", "relu", activation="relu"),
        layer("global_max_pooling2d", "pool"),
        dense(3),
        layer("activation", "softmax", activation="softmax"),
    ]
    assert groups(plan_of(pictures, layers=layers)) == {
        "norm": "hidden.pre_activation",
        "relu": "hidden",
        "pool": "pooling",
    }


def test_residual_and_recurrent_layers_are_hidden_too(three_classes):
    layers = [
        layer("reshape", "steps", target_shape=[3, 2]),
        layer("bidirectional", "both", layer={"type": "lstm", "units": 2}),
        dense(4, name="branch"),
        layer("add", "sum", inputs=["both", "branch"]),
        layer("activation", "relu", activation="relu"),
        dense(3),
    ]
    plan = plan_of(three_classes, layers=layers)
    assert groups(plan) == {"both": "hidden", "sum": "hidden.pre_activation", "relu": "hidden"}
    assert members(plan.sites, "both.weights") == ["both.weights"]


def test_a_group_expands_to_its_sites(three_classes):
    placements = [{"at": "hidden", "stddev": 0.3}, {"at": "dataset", "stddev": 0.1}]
    plan = plan_of(three_classes, layers=MLP, noise=placements)
    assert [(p.at, p.stddev, p.copies) for p in expand(plan.sites, plan.spec.noise)] == [
        ("h1", 0.3, None),
        ("h2", 0.3, None),
        ("dataset", 0.1, 1),
    ]


def test_each_kind_is_taken_where_it_suits(three_classes):
    placements = [
        {"at": "input", "stddev": 25},
        {"at": "h1", "kind": "uniform", "stddev": 0, "relative": True},
        {"at": "h1.weights", "kind": "dropout", "rate": 0.2},
        {"at": "output", "kind": "multiplicative", "stddev": 0.2},
        {"at": "labels", "kind": "smooth", "rate": 0.1},
        {"at": "gradients", "stddev": 0.01},
    ]
    plan = plan_of(three_classes, layers=MLP, noise=placements)
    assert [placement.strength for placement in plan.spec.noise] == [25, 0, 0.2, 0.2, 0.1, 0.01]


@pytest.mark.parametrize(
    ("placement", "field", "words"),
    [
        ({"at": "h1.preactivation", "stddev": 1}, "at", "Did you mean 'h1.pre_activation'?"),
        ({"at": "last", "stddev": 1}, "at", "Use 'output'"),
        ({"at": "pooling", "stddev": 1}, "at", "no pooling layer"),
        ({"at": "h1"}, "stddev", "needs a `stddev`"),
        ({"at": "h1", "rate": 0.1}, "rate", "takes `stddev`"),
        ({"at": "h1", "kind": "dropout", "stddev": 0.1}, "stddev", "takes `rate`"),
        ({"at": "h1", "kind": "flip", "rate": 0.1}, "kind", "'gaussian'"),
        ({"at": "labels", "rate": 0.1}, "kind", "'flip' and 'smooth'"),
        ({"at": "gradients", "kind": "uniform", "stddev": 1}, "kind", "takes 'gaussian'"),
        ({"at": "gradients", "stddev": 1, "relative": True}, "relative", "cannot be relative"),
        ({"at": "h1", "kind": "dropout", "rate": 0.1, "relative": True}, "relative", "'uniform'"),
        ({"at": "input", "stddev": 1, "copies": 2}, "copies", "'dataset'"),
    ],
)
def test_a_bad_placement_is_refused_with_what_would_work(three_classes, placement, field, words):
    found = refusals(three_classes, layers=MLP, noise=[placement])
    assert list(found) == [f"/noise/0/{field}"]
    assert words in found[f"/noise/0/{field}"]


def test_the_output_layer_is_never_hidden(three_classes):
    found = refusals(three_classes, layers=[dense(3)], noise=[{"at": "hidden", "stddev": 1}])
    assert "no hidden layer" in found["/noise/0/at"]


def test_regression_has_no_labels(quantities):
    found = refusals(quantities, noise=[{"at": "labels", "kind": "flip", "rate": 0.1}])
    assert "regression" in found["/noise/0/at"]


@pytest.mark.parametrize("site", ["input", "dataset"])
def test_categories_alone_take_no_input_noise(upload, site):
    dataset = upload.table({"town": labels(60, ["Oslo", "Rome"]), "y": noise(60)})
    assert "numeric" in refusals(dataset, noise=[{"at": site, "stddev": 1}])["/noise/0/at"]

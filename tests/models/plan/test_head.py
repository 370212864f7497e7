import pytest

from tests.models.plan.planning import dense, plan_of, refusals

SOFTMAX = {"type": "activation", "activation": "softmax"}
NOISE = {"type": "gaussian_noise", "stddev": 0.1}
STEPS = {"type": "reshape", "target_shape": [3, 2]}


@pytest.mark.parametrize(
    ("data", "layers", "head", "loss"),
    [
        ("three_classes", [dense(3, "softmax")], "softmax", "sparse_categorical_crossentropy"),
        ("three_classes", [dense(3)], "softmax", "sparse_categorical_crossentropy"),
        ("three_classes", [dense(3), NOISE, SOFTMAX], "softmax", "sparse_categorical_crossentropy"),
        ("two_classes", [dense(2, "softmax")], "softmax", "sparse_categorical_crossentropy"),
        ("two_classes", [dense(1, "sigmoid")], "sigmoid", "binary_crossentropy"),
        ("two_classes", [dense(1)], "sigmoid", "binary_crossentropy"),
        ("quantities", [dense(4, "sigmoid"), dense(1, "linear"), NOISE], "linear", "mse"),
    ],
)
def test_the_head_and_loss_follow_from_the_last_layer(request, data, layers, head, loss):
    plan = plan_of(request.getfixturevalue(data), layers=layers)
    assert (plan.head, plan.spec.training.loss) == (head, loss)


def test_pooling_may_give_the_logits(pictures):
    convolution = {"type": "conv2d", "filters": 3, "kernel_size": 3, "activation": "relu"}
    plan = plan_of(pictures, layers=[convolution, {"type": "global_average_pooling2d"}])
    assert plan.head == "softmax"


@pytest.mark.parametrize(
    ("data", "layers", "pointer", "words"),
    [
        ("three_classes", [dense(4, "softmax")], "/0/units", "3 units and softmax"),
        ("three_classes", [dense(1)], "/0/units", "set data.task to 'regression'"),
        ("three_classes", [dense(3, "sigmoid")], "/0/activation", "'sigmoid'"),
        ("three_classes", [dense(3, "relu")], "/0/activation", "'relu'"),
        ("three_classes", [dense(3, "softmax"), NOISE], "/1", "placement at 'output'"),
        ("three_classes", [dense(3, "softmax"), SOFTMAX], "/1", "after the final softmax"),
        ("three_classes", [dense(3, "relu"), NOISE], "/1", "after the final relu"),
        ("three_classes", [STEPS, dense(3)], "/1", "flatten"),
        ("three_classes", [STEPS, {"type": "gru", "units": 3}], "/1", "tanh"),
        ("three_classes", [{"type": "flatten"}], "", "No layer has weights"),
        ("two_classes", [dense(1, "softmax")], "/0/activation", "always gives 1"),
        ("two_classes", [dense(2, "sigmoid")], "/0/activation", "1 unit and sigmoid"),
        ("quantities", [dense(2)], "/0/units", "1 unit and no activation"),
        ("quantities", [dense(1, "relu")], "/0/activation", "standardised"),
    ],
)
def test_a_last_layer_that_does_not_fit_is_refused(request, data, layers, pointer, words):
    found = refusals(request.getfixturevalue(data), layers=layers)
    assert list(found) == [f"/model/layers{pointer}"]
    assert words in found[f"/model/layers{pointer}"]


@pytest.mark.parametrize(
    ("data", "loss", "instead"),
    [
        ("three_classes", "mse", "sparse_categorical_crossentropy"),
        ("three_classes", "binary_crossentropy", "sparse_categorical_crossentropy"),
        ("quantities", "categorical_crossentropy", "huber"),
    ],
)
def test_a_loss_that_does_not_fit_is_refused(request, data, loss, instead):
    found = refusals(request.getfixturevalue(data), training={"loss": loss})
    assert instead in found["/training/loss"]

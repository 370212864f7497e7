"""Turning a Keras model's JSON into a spec."""

from tests.api.samples import refusal, spec


def convert(http, *layers):
    layers = [{"class_name": kind, "config": config} for kind, config in layers]
    model = {"class_name": "Sequential", "config": {"layers": layers}}
    return http.post("/v1/specs/from-keras", json=model)


def test_the_answer_can_be_submitted(http):
    made = convert(
        http,
        ("Dense", {"name": "h1", "units": 4, "activation": "relu"}),
        ("GaussianNoise", {"name": "noise", "stddev": 0.2}),
        ("Dense", {"name": "out", "units": 2, "activation": "softmax"}),
    ).json()
    reply = http.post(
        "/v1/jobs/validate", json=spec(http, model=made["model"], noise=made["noise"])
    )
    assert [(each["at"], each["stddev"]) for each in reply.json()["spec"]["noise"]] == [("h1", 0.2)]


def test_a_layer_outside_the_allow_list_is_named(http):
    assert "Lambda" in refusal(convert(http, ("Lambda", {"name": "anything"})), 422)

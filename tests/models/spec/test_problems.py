import pytest
from pydantic import ValidationError

from models.spec.data import SplitSpec
from models.spec.job import JobSpec
from models.spec.problems import MOST_PROBLEMS, problems

DENSE = {"type": "dense", "units": 3}
CONV = {"type": "conv2d", "filters": 3, "kernel_size": 3}


def found(**spec):
    with pytest.raises(ValidationError) as caught:
        JobSpec.model_validate({"data": {"dataset": "builtin:wine"}, **spec})
    listed = problems(caught.value)
    assert all(problem.model_dump_json() for problem in listed)
    return {problem.pointer: problem.detail for problem in listed}


@pytest.mark.parametrize(
    ("layer", "field", "words"),
    [
        ({"type": "Dense"}, "type", "Did you mean 'dense'?"),
        ({"type": "maxpool2d"}, "type", "Did you mean 'max_pooling2d'?"),
        ({"units": 3}, "type", "required"),
        ({"type": "dense"}, "units", "required"),
        (DENSE | {"units": True}, "units", "Got true, but this should be a whole number."),
        (DENSE | {"activaton": "relu"}, "activaton", "Did you mean 'activation'?"),
        (DENSE | {"activation": "rleu"}, "activation", "Did you mean 'relu'?"),
        (DENSE | {"dense": 1}, "dense", "no field 'dense'"),
        (CONV | {"kernel_size": [3, 0]}, "kernel_size/1", "Got 0"),
        (CONV | {"kernel_size": 0}, "kernel_size", "greater than or equal to 1."),
        (CONV | {"strides": "2"}, "strides", "a whole number or a list"),
        ({"type": "bidirectional", "layer": {"type": "gru", "units": 0}}, "layer/units", "Got 0"),
    ],
)
def test_a_layers_problem_points_at_its_field(layer, field, words):
    details = found(model={"layers": [DENSE, layer]})
    assert list(details) == [f"/model/layers/1/{field}"]
    assert words in details[f"/model/layers/1/{field}"]


@pytest.mark.parametrize(
    ("spec", "pointer", "words"),
    [
        ({"trainig": {}}, "/trainig", "Did you mean 'training'?"),
        ({"training": {"optimizer": {"type": "adm"}}}, "/training/optimizer/type", "'adam'"),
        ({"training": {"class_weight": {"a/~": -1}}}, "/training/class_weight/a~1~0", "Got -1"),
        ({"training": {"class_weight": "even"}}, "/training/class_weight", "'balanced' or an"),
        ({"noise": [{"at": "input", "stddev": float("nan")}]}, "/noise/0/stddev", "finite"),
        ({"noise": [{"at": "input", "stddev": "NaN"}]}, "/noise/0/stddev", "be a number"),
        ({"data": {"dataset": "d", "target": "\ud800"}}, "/data/target", "valid Unicode"),
        ({"metadata": {"team": [1]}}, "/metadata/team", "a string or true or false or a number"),
        ({"name": "a\0"}, "/name", "NUL"),
    ],
)
def test_a_problem_says_what_arrived_and_what_would_work(spec, pointer, words):
    details = found(**spec)
    assert list(details) == [pointer]
    assert words in details[pointer]


def test_a_huge_mistake_gets_a_short_answer():
    details = found(name="n" * 10_000, **{f"field{n}": 0 for n in range(5000)})
    assert len(details) == MOST_PROBLEMS
    assert max(map(len, details.values())) < 300


def test_other_bodies_get_their_own_fields_suggested():
    with pytest.raises(ValidationError) as caught:
        SplitSpec.model_validate({"tets": 0.1})
    assert "Did you mean 'test'?" in problems(caught.value, SplitSpec)[0].detail
    assert problems(caught.value)[0].detail == "There is no field 'tets' here."

import pytest

from api.dashboard import words


@pytest.mark.parametrize(
    ("write", "value", "text"),
    [
        (words.number, 0.04567, "0.0457"),
        (words.number, 99.96, "100"),
        (words.number, -123456.7, "−123,457"),
        (words.number, None, "–"),
        (words.change, 0.294, "+29%"),
        (words.change, -0.0312, "−3.1%"),
        (words.change, -0.00001, "+0.0%"),
        (words.percent, 1.0, "100%"),
        (words.percent, 0.99996, ">99.9%"),
        (words.label, 3750.0, "3750"),
        (words.label, True, "true"),
        (words.duration, 95, "95 s"),
        (words.duration, 7200, "2 h"),
    ],
)
def test_numbers_read_plainly(write, value, text):
    assert write(value) == text

import xml.etree.ElementTree as ET

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from api.dashboard.views.plot import HEIGHT, MOST_POINTS, WIDTH, Series, plot, thin


def drawn(points, **options):
    svg = ET.fromstring(plot("Loss", "Epoch", [Series("One", points, "c1")], **options).svg)
    steps = svg.find(".//path").get("d").split()
    return svg, list(zip(map(float, steps[1::3]), map(float, steps[2::3]), strict=True))


def test_thinning_keeps_the_ends_and_every_lone_spike():
    points = [(epoch, 1.0) for epoch in range(1, 10_001)]
    spikes = [(777, 50.0), (4321, 0.01), (9998, 3.0)]
    for spike in spikes:
        points[spike[0] - 1] = spike
    kept = thin(points)
    assert len(kept) <= MOST_POINTS + 2
    assert {points[0], *spikes, points[-1]} <= set(kept)
    assert kept == sorted(kept)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.lists(st.floats(allow_nan=False, allow_infinity=False, width=32), min_size=1), st.booleans()
)
def test_any_finite_curve_stays_inside_its_axes(values, log):
    _, line = drawn(list(enumerate(values, 1)), log=log)
    assert len(line) == len(values)
    assert all(0 <= x <= WIDTH and 0 <= y <= HEIGHT for x, y in line)


@pytest.mark.parametrize("values", [[0.2, 0.9, 0.55], [4.0, 0.3, 0.002]])
def test_a_point_lies_level_with_the_tick_of_its_value(values):
    svg, _ = drawn(list(enumerate(values, 1)), log=True)
    tick = svg.findall("g[@class='axis left']/g/text")[1]
    _, line = drawn(list(enumerate([*values, float(tick.text)], 1)), log=True)
    assert line[-1][1] == float(tick.get("y"))


def test_a_name_is_text_in_the_tooltips():
    name = "</title><script>alert(1)</script>"
    svg = plot("Loss", "Epoch", [Series(name, [(1, 0.5), (2, 0.25)], "c1")]).svg
    assert "<script" not in svg
    assert ET.fromstring(svg).find("rect/title").text == f"Epoch 1\n{name}: 0.500"

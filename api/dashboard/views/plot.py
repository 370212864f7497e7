"""Lines and dots on two axes, drawn by leather as SVG that the stylesheet colours."""

import xml.etree.ElementTree as ET
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from math import ceil, floor, log10
from operator import itemgetter

import leather
from markupsafe import Markup

from api.dashboard import words

Point = tuple[float, float]

WIDTH, HEIGHT = 420, 190
LEFT, TOP, RIGHT, BOTTOM = 58, 10, 18, 48
MOST_POINTS = 600
MOST_TIPS = 60
EPOCH = "Epoch"


@dataclass(frozen=True)
class Series:
    """`style` holds CSS classes. A series without a name is a guide, and has no legend entry."""

    name: str
    points: Sequence[Point]
    style: str
    line: bool = True
    dots: bool = False


@dataclass(frozen=True)
class Plot:
    title: str
    legend: list[Series]
    svg: Markup


class Ruler(leather.Scale):  # type: ignore[misc]
    """A scale from its first tick to `end`, which is by default its last."""

    def __init__(
        self, ticks: list[float], warp: Callable[[float], float] = float, end: float | None = None
    ) -> None:
        self._ticks, self._warp, self._end = ticks, warp, ticks[-1] if end is None else end

    @classmethod
    def linear(cls, low: float, high: float) -> Ruler:
        if high - low <= 1e-6 * abs(high):
            margin = abs(high) / 20 or 1.0
            low, high = low - margin, high + margin
        # Leather is handed a two-digit span: its decimal rounding fails on extreme ones.
        unit = 10.0 ** (floor(log10(high - low)) - 1)
        ticks = leather.Linear(floor(low / unit + 1e-9), ceil(high / unit - 1e-9)).ticks()
        return cls([float(tick) * unit for tick in ticks])

    @classmethod
    def counting(cls, high: float) -> Ruler:
        """Whole numbers from zero. It ends at `high`, so that a curve fills the width."""
        step = cls.linear(0, high).ticks()[1]
        if abs(step - round(step)) > 1e-9:
            step = ceil(high / 5)
        return cls([*range(0, floor(high) + 1, round(step))], end=high)

    @classmethod
    def logarithmic(cls, low: float, high: float) -> Ruler:
        first, last = floor(log10(low)), ceil(log10(high))
        steps = (1, 3) if last - first <= 3 else (1,)
        stride = ceil((last - first) / 6)
        ticks = [step * 10.0**e for e in range(first, last + stride, stride) for step in steps]
        start = sum(tick <= low for tick in ticks[1:])
        return cls(ticks[start : sum(tick < high for tick in ticks) + 1], log10)

    def ticks(self) -> list[float]:
        return self._ticks

    def project(self, value: float, start: float, end: float) -> float:
        low, high = self._warp(self._ticks[0]), self._warp(self._end)
        return round(start + (end - start) * (self._warp(value) - low) / (high - low), 1)


def thin(points: Sequence[Point], most: int = MOST_POINTS) -> Sequence[Point]:
    """About `most` points: the ends, and the lowest and highest of each stretch, so spikes stay."""
    if len(points) <= most:
        return points
    step = ceil(2 * len(points) / most)
    stretches = (points[start : start + step] for start in range(0, len(points), step))
    kept = {pick(stretch, key=itemgetter(1)) for stretch in stretches for pick in (min, max)}
    return sorted(kept | {points[0], points[-1]})


def plot(
    title: str,
    x_name: str,
    series: Sequence[Series],
    *,
    x_share: bool = False,
    y_share: bool = False,
    log: bool = False,
) -> Plot | None:
    """None if there is nothing to draw. `log` takes effect when the values span a wide range."""
    series = [one for one in series if one.points]
    if not any(one.name for one in series):
        return None
    xs, ys = zip(*(point for one in series for point in one.points), strict=True)
    log = log and 0 < 20 * min(ys) < max(ys)
    x = Ruler.counting(max(xs)) if x_name == EPOCH else Ruler.linear(min(xs), max(xs))
    y = (Ruler.logarithmic if log else Ruler.linear)(min(ys), max(ys))
    title += " (log scale)" if log else ""
    legend = [one for one in series if one.name]

    box = f"{-LEFT} {-TOP} {LEFT + WIDTH + RIGHT} {TOP + HEIGHT + BOTTOM}"
    svg = ET.Element("svg", {"viewBox": box, "role": "img", "aria-label": f"{title} by {x_name}"})
    svg.append(_axis(x, "bottom", x_share))
    svg.append(_axis(y, "left", y_share))
    ET.SubElement(
        svg, "text", {"class": "name", "x": f"{WIDTH / 2}", "y": f"{HEIGHT + 43}"}
    ).text = x_name
    for one in series:
        svg.extend(_shapes(one, x, y))
    svg.extend(_tips([one for one in legend if one.line], x, x_name, y_share))
    return Plot(title, legend, Markup(ET.tostring(svg, encoding="unicode")))


def _axis(ruler: Ruler, side: str, share: bool) -> ET.Element:
    def text(tick: float, *_: int) -> str:
        if share:
            return f"{100 * tick:.6g}%" if tick <= 1 + 1e-9 else ""
        for suffix, scale in (("M", 1e6), ("k", 1e3)):
            if 1e4 <= abs(tick) < 1e9 and abs(tick) >= scale:
                return f"{tick / scale:.6g}{suffix}".replace("-", "−")
        return f"{tick:,.6g}".replace("-", "−")

    axis: ET.Element = leather.Axis(tick_formatter=text).to_svg(WIDTH, HEIGHT, ruler, side)
    return axis


def _shapes(series: Series, x: Ruler, y: Ruler) -> Iterator[ET.Element]:
    data = leather.Series(thin(series.points) if series.line else series.points)
    shapes = [leather.Line("currentColor")] if series.line else []
    if series.dots or len(series.points) == 1:
        shapes.append(leather.Dots("currentColor"))
    for shape in shapes:
        group = shape.to_svg(WIDTH, HEIGHT, x, y, data, None)
        group.set("class", f"series {series.style}")
        yield group


def _tips(series: list[Series], x: Ruler, x_name: str, share: bool) -> Iterator[ET.Element]:
    """Upright bands that tell the values under the pointer, with no script."""
    values = [(one.name, dict(one.points)) for one in series]
    places = sorted({place for _, by_place in values for place in by_place})
    places = places[:: ceil(len(places) / MOST_TIPS) or 1]
    width = min(24, WIDTH / max(len(places), 1))
    show = words.percent if share else words.number
    for place in places:
        left = x.project(place, 0, WIDTH) - width / 2
        band = ET.Element("rect", x=f"{left:.1f}", width=f"{width:.1f}", height=f"{HEIGHT}")
        lines = [
            f"{name}: {show(by_place[place])}" for name, by_place in values if place in by_place
        ]
        ET.SubElement(band, "title").text = "\n".join([f"{x_name} {place:,.6g}", *lines])
        yield band

"""Writing measured tables into docs/benchmarks.md."""

import os
import re
from pathlib import Path
from statistics import median

PAGE = Path(__file__).parents[1] / "docs" / "benchmarks.md"


def publish(section, markdown):
    """Print `markdown` and, unless BENCH_DRY is set, put it between the marks for `section`."""
    print(markdown, flush=True)
    if os.environ.get("BENCH_DRY"):
        return
    begin, end = f"<!-- {section} -->", f"<!-- /{section} -->"
    text, found = re.subn(
        f"{begin}.*{end}",
        lambda _: f"{begin}\n{markdown.strip()}\n{end}",
        PAGE.read_text(),
        flags=re.DOTALL,
    )
    assert found, f"{PAGE} has no section {section}"
    PAGE.write_text(text)


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def figure(value):
    """Three significant digits, with no exponent."""
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}".rstrip(".")


def spread(seconds):
    """The median of some timings, and their range if there are several."""
    scale, unit = (1000, "ms") if median(seconds) < 0.1 else (1, "s")
    low, middle, high = (figure(pick(seconds) * scale) for pick in (min, median, max))
    return f"{middle} {unit}" + (f" ({low}–{high})" if len(seconds) > 1 else "")

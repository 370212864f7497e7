"""How quickly the largest pages draw, and the command answers."""

import subprocess
import time
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from benchmarks.load import JOBS, WINE, fill
from benchmarks.page import publish, spread, table
from tests.support.browser import launch
from tests.support.service import DITHER, Service

EPOCHS = 10_000
RUNS = 5
PAINTED = """() => new Promise((done) =>
    requestAnimationFrame(() => setTimeout(() => done(performance.now() / 1000))))"""


def draw_seconds(browser, url, expected):
    """From the start of navigation to the first frame after loading, with an empty cache."""
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(url)
        seconds = page.evaluate(PAINTED)
        assert page.locator(expected).count(), url
    return seconds


def help_seconds():
    started = time.perf_counter()
    subprocess.run([DITHER, "--help"], check=True, capture_output=True)
    return time.perf_counter() - started


def main():
    with TemporaryDirectory() as folder, Service(folder) as service, sync_playwright() as tools:
        fill(service, JOBS)
        long = service.run(WINE | {"training": {"epochs": EPOCHS, "early_stopping": None}})
        assert long["result"]["epochs_run"] == EPOCHS
        browser = launch(tools)
        pages = {
            f"The job list, with {JOBS:,} jobs": ("/jobs", ".listing tbody tr"),
            f"A job with {EPOCHS:,} epochs": (f"/jobs/{long['id']}", ".chart path"),
        }
        rows = []
        for name, (path, expected) in pages.items():
            seconds = [draw_seconds(browser, service.url + path, expected) for _ in range(RUNS)]
            rows.append((name, spread(seconds), "under 1 s"))
    rows.append(("`dither --help`", spread([help_seconds() for _ in range(RUNS)]), "under 0.4 s"))
    publish(
        "dashboard",
        "Pages are timed in Chromium with an empty cache, from the start of navigation to the "
        f"first frame after loading. Figures are the median and range of {RUNS} runs.\n\n"
        + table(["", "Measured", "Target"], rows),
    )


if __name__ == "__main__":
    main()

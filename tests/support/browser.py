"""The system's Chromium, for Playwright."""

from tests.support.programs import require

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]


def launch(playwright):
    return playwright.chromium.launch(executable_path=require("chromium"), args=QUIET)

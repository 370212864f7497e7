from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.browser import launch

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    """Per module, since Playwright keeps an event loop running that async tests would trip on."""
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture
def tab(browser):
    """Opens a page that may log no error, raise no dialog and ask nothing of another origin."""

    @contextmanager
    def watched(origin, refusals=(), **options):
        faults = []

        def on_console(message):
            expected = any(f"status of {status}" in message.text for status in refusals)
            if message.type in ("error", "warning") and not expected:
                faults.append(message.text)

        def on_dialog(dialog):
            if dialog.type != "confirm":
                faults.append(f"{dialog.type}: {dialog.message}")
            dialog.accept()

        with browser.new_context(base_url=origin, **options) as context:
            page = context.new_page()
            page.on("console", on_console)
            page.on("dialog", on_dialog)
            page.on("pageerror", faults.append)
            page.on("request", lambda sent: sent.url.startswith(origin) or faults.append(sent.url))
            yield page
        assert faults == []

    return watched


@pytest.fixture
def page(tab, service):
    with tab(service.url) as opened:
        yield opened


@pytest.fixture
def endless(service):
    """A job that holds the service's only worker until it is cancelled."""
    training = {"epochs": 1_000_000, "early_stopping": None, "batch_size": 1}
    spec = {"name": "endless", "data": {"dataset": "builtin:wine"}, "training": training}
    job = service.submit(spec)
    yield job
    service.http.delete(f"/v1/jobs/{job['id']}")

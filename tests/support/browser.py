"""A Chromium found on the machine. Any error in its console fails the test."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.homes import CHECKOUT
from tests.support.server import PATIENCE_S

MARKUP = '<img src="/x" onerror="alert(1)"> <script>alert(1)</script>'
NAMES = (
    "chromium", "chromium-browser", "google-chrome",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)  # fmt: skip
NO_OUTSIDE_CALLS = [
    "--disable-background-networking", "--disable-component-update", "--disable-quic",
    "--disable-sync", "--no-proxy-server",
    "--host-resolver-rules=MAP watch.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]  # fmt: skip


@pytest.fixture(scope="module")
def chromium():
    named = os.environ.get("CHROMIUM")
    path = next(filter(None, map(shutil.which, [named] if named else NAMES)), None)
    if path is None:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("No Chromium was found. Put `chromium` on PATH, or name one in CHROMIUM.")
    expect.set_options(timeout=PATIENCE_S * 1000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=NO_OUTSIDE_CALLS)


@pytest.fixture
def browser_errors():
    errors = []
    yield errors
    assert errors == []


@pytest.fixture
def page(chromium, browser_errors):
    with chromium.new_context(viewport={"width": 1280, "height": 800}) as context:
        page = context.new_page()
        page.on("pageerror", browser_errors.append)
        page.on("console", lambda m: browser_errors.append(m.text) if m.type == "error" else None)
        yield page


def panel(page, title):
    return page.locator(".panel", has=page.get_by_role("heading", name=title))


AXE = CHECKOUT / "frontend/node_modules/axe-core/axe.min.js"
SERIOUS = """async () => (await axe.run({resultTypes: ["violations"]})).violations
    .filter(({impact}) => ["serious", "critical"].includes(impact))
    .map(({id, nodes}) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`)"""

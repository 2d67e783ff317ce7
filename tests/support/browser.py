"""A Chromium found on the machine. Any error in its console fails the test."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.homes import CHECKOUT
from tests.support.server import PATIENCE_S, eventually

# A page waits for the server and for the browser, and they share the cores with other tests.
PAGE_PATIENCE_S = 2 * PATIENCE_S
MARKUP = '<img src="/x" onerror="alert(1)"> <script>alert(1)</script>'
# The headless shell opens a page with a third of the work, because it builds no window around it.
NAMES = (
    "chromium-headless-shell", "chromium", "chromium-browser", "google-chrome",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)  # fmt: skip
NO_CHROMIUM = "No Chromium was found. Put `chromium` on PATH, or name one in CHROMIUM."
NO_OUTSIDE_CALLS = [
    "--disable-background-networking", "--disable-component-update", "--disable-quic",
    "--disable-sync", "--no-proxy-server",
    "--host-resolver-rules=MAP watch.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]  # fmt: skip
AXE = CHECKOUT / "frontend/node_modules/axe-core/axe.min.js"
SERIOUS = """async () => (await axe.run({resultTypes: ["violations"]})).violations
    .filter(({impact}) => ["serious", "critical"].includes(impact))
    .map(({id, nodes}) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`)"""
_TWO_FRAMES = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"
_REST_BETWEEN_FETCHES_MS = 50


def find_chromium():
    named = os.environ.get("CHROMIUM")
    return next(filter(None, map(shutil.which, [named] if named else NAMES)), None)


@pytest.fixture(scope="session")
def chromium():
    if not (path := find_chromium()):
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up(NO_CHROMIUM)
    expect.set_options(timeout=PAGE_PATIENCE_S * 1000)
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
        context.set_default_timeout(PAGE_PATIENCE_S * 1000)
        page = context.new_page()
        page.on("pageerror", browser_errors.append)
        page.on("console", lambda m: browser_errors.append(m.text) if m.type == "error" else None)
        _note_requests(page)
        yield page


def _note_requests(page):
    def begin(request):
        # Leaving a document ends its requests, and not always with an event.
        if request.is_navigation_request():
            page.open_requests.clear()
            page.answered_urls.clear()
        page.open_requests.add(request)

    def finish(request):
        page.open_requests.discard(request)
        page.answered_urls.add(request.url)

    page.open_requests, page.answered_urls = set(), set()
    page.on("request", begin)
    page.on("requestfinished", finish)
    page.on("requestfailed", lambda request: page.open_requests.discard(request))


def wait_until(page, condition):
    """Playwright delivers events only while it is being called, so `eventually` would miss them."""
    return eventually(lambda: page.evaluate("true") and condition())


def settle(page, is_live=False):
    """Waits until the page has drawn every answer that it asked for, and asks for no more.

    Playwright's "networkidle" cannot do this, because it is reached only once in a document.
    The page of a home that `is_live` may never stop asking again, so only first answers count.
    """

    def is_quiet():
        return all(is_live and each.url in page.answered_urls for each in page.open_requests)

    def is_settled():
        was_quiet = is_quiet()
        page.evaluate(_TWO_FRAMES)
        return was_quiet and not page.locator(".loading").count() and is_quiet()

    def stays_settled():
        if not is_settled():
            return False
        page.wait_for_timeout(_REST_BETWEEN_FETCHES_MS)
        return is_settled()

    eventually(stays_settled, PAGE_PATIENCE_S)


def go(page, path):
    """Moves within the UI as a link does, without loading the document again."""
    page.evaluate("path => history.pushState(null, '', path)", path)


def panel(page, title):
    return page.locator(".panel", has=page.get_by_role("heading", name=title))

"""The two pages that have no script: the API reference and the report."""

import subprocess

import pytest
from playwright.sync_api import expect

from tests.support.browser import AXE, SERIOUS
from tests.support.server import COMMAND


@pytest.fixture(scope="module")
def report(demo, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    flags = ["--home", demo.get("status")["home"], "--state-dir", folder / "state"]
    subprocess.run([*COMMAND, "report", "--html", *flags], cwd=folder, check=True)
    return folder / "hermes-watch-report.html"


@pytest.mark.parametrize(("theme", "width"), [("light", 1280), ("dark", 390)])
@pytest.mark.parametrize("name", ["reference", "report"])
def test_it_is_styled_accessible_and_fits(demo, report, page, name, theme, width):
    url = f"{demo.url}/docs" if name == "reference" else report.as_uri()
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.emulate_media(color_scheme=theme)
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(url)
    expect(page.locator(".card").first).to_have_css("border-top-style", "solid")
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert all(each.startswith(url) for each in requested)
    # The reference repeats a few shapes a thousand times, which would take axe a minute.
    page.evaluate("[...document.querySelectorAll('.card')].slice(12, -4).forEach(e => e.remove())")
    page.evaluate(AXE.read_text(encoding="utf-8"))
    assert page.evaluate(SERIOUS) == []

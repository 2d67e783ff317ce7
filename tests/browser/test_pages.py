import re
import time
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from hermes_watch.demo.files import write, write_memory
from hermes_watch.hermes.sessions.usage import Counters
from tests.support.browser import MARKUP, panel, settle, wait_until
from tests.support.homes import job, write_jobs, write_skill

PAGES = {
    "Overview": "Sync electricity prices",
    "Conversations": "claude-sonnet-4-5",
    "Activity": "git status --short",
    "Costs": "Cache hit rate",
    "Cron": "HTTP 502 from the price feed",
    "Memory": "Demo agent",
    "Skills": "release-tidewatch",
    "Projects": "Retry buoy requests with backoff",
    "Processes": "PID 48211",
    "Logs": "API call #",
    "System": "Collectors",
}


@pytest.mark.parametrize("width", [1280, 390])
def test_every_page_shows_the_demo_from_our_own_origin_and_offers_working_curl(demo, page, width):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(demo.url)
    for title, text in PAGES.items():
        page.get_by_role("navigation").get_by_role("link", name=title).click()
        expect(page.locator("main h1")).to_have_text(title)
        expect(page.get_by_role("main")).to_contain_text(text)
        settle(page, is_live=True)
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        urls = re.findall(r"curl '(.+)'", page.locator(".curl pre").text_content())
        assert {demo.http.get(url).status_code for url in urls} == {200}
    expect(page.get_by_text("Demo", exact=True)).to_be_visible()
    assert all(url.startswith(demo.url) for url in requested)


def test_only_the_changed_topic_is_fetched_and_a_selection_survives(home, server, page):
    write_memory(home, "MEMORY.md", ["kept"])
    page.goto(f"{server.url}/memory")
    expect(page.locator(".live-mark")).to_have_text("Live")
    page.get_by_role("listitem").get_by_text("kept").select_text()
    settle(page)
    fetched = []
    page.on("request", lambda request: fetched.append(urlsplit(request.url).path))
    write_jobs(home, job("elsewhere"))
    write_memory(home, "MEMORY.md", ["added", "kept"])
    expect(page.get_by_role("listitem")).to_have_text(["added", "kept"])
    wait_until(page, lambda: "/api/changes" in fetched)
    asked = {path for path in fetched if path.startswith("/api/")}
    assert asked - {"/api/status"} == {"/api/memory", "/api/changes"}
    assert page.evaluate("getSelection().toString()") == "kept"


def test_with_no_home_the_page_says_where_it_looked_and_then_comes_alive(home, serve, page):
    home.rmdir()
    page.goto(f"{serve().url}/memory")
    expect(page.get_by_role("main")).to_contain_text(f"Looked for one in {home}")
    expect(page.get_by_role("main")).to_contain_text("hermes-watch --demo")
    write_memory(home, "MEMORY.md", ["born"])
    expect(page.get_by_role("listitem")).to_have_text("born")


def test_a_damaged_source_is_named_on_its_panel_and_the_rest_works(home, db, server, page):
    db.start_session("s", time.time(), "cli", title="Still here")
    page.goto(server.url)
    expect(panel(page, "Needs attention")).to_contain_text("All clear")
    write(home / "cron/jobs.json", '{"jobs": [')
    expect(panel(page, "Cron")).to_contain_text("cron/jobs.json Is not valid JSON")
    expect(panel(page, "Cron")).not_to_contain_text("No jobs yet")
    expect(panel(page, "Needs attention")).to_contain_text("cron/jobs.json")
    expect(panel(page, "Now")).to_contain_text("Still here")


def test_unpriced_usage_never_reads_as_zero_dollars(db, server, page):
    db.start_session("s", time.time(), "cli")
    db.add_usage("s", time.time(), "local", Counters(1, 5000))
    for path in ("", "costs", "conversations", "conversations/s"):
        page.goto(f"{server.url}/{path}")
        expect(page.get_by_role("main")).to_contain_text("unpriced")
        expect(page.get_by_role("main")).not_to_contain_text("$0")


def test_the_agents_text_stays_text(home, db, server, page):
    odd_id = "a/b?c#d %41 é"
    db.start_session(odd_id, time.time(), "cli", title=MARKUP)
    write_jobs(home, job("a", last_status="error", last_error=MARKUP))
    body = f"{MARKUP}\n\n![chart](https://other.example/a.png) [go](javascript:alert(1))"
    write_skill(home, "ops/100% odd", "description: Odd.", body)
    for path, link in (("cron", None), ("conversations", MARKUP), ("skills", "100% odd")):
        page.goto(f"{server.url}/{path}")
        if link:
            page.get_by_role("link", name=link).click()
            expect(page.get_by_role("heading", name="Details")).to_be_visible()
        expect(page.get_by_role("main")).to_contain_text(MARKUP)
        expect(page.locator("main :is(img, script, [href^=javascript])")).to_have_count(0)


def test_the_page_says_when_it_is_offline_and_catches_up(
    home, serve, page, browser_errors, held_port
):
    write_memory(home, "MEMORY.md", ["before"])
    server = serve("--port", held_port)
    page.goto(f"{server.url}/memory")
    expect(page.get_by_role("listitem")).to_have_text("before")
    # A handshake or a request that is cut off is another error than a refused connection.
    expect(page.locator(".live-mark")).to_have_text("Live")
    settle(page)
    server.stop()
    expect(page.locator(".live-mark")).to_contain_text("Offline · data is")
    expect(page.get_by_role("listitem")).to_have_text("before")
    write_memory(home, "MEMORY.md", ["meanwhile"])
    serve("--port", held_port)
    expect(page.get_by_role("listitem")).to_have_text("meanwhile")
    browser_errors[:] = [error for error in browser_errors if "ERR_CONNECTION" not in str(error)]


def test_the_menus_footer_covers_no_entry_in_a_low_window(server, page):
    page.set_viewport_size({"width": 1280, "height": 480})
    page.goto(f"{server.url}/memory")
    last = page.get_by_role("navigation").get_by_role("link").last.bounding_box()
    assert page.get_by_role("contentinfo").bounding_box()["y"] >= last["y"] + last["height"]

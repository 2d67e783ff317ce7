import re
import time
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from hermes_watch.demo.files import write, write_memory
from hermes_watch.hermes.sessions.usage import Counters
from tests.support.browser import MARKUP, panel
from tests.support.homes import append_trace, job, write_jobs, write_skill
from tests.support.server import eventually

PAGES = {
    "Overview": "Sync electricity prices",
    "Conversations": "claude-sonnet-4-5",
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
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        urls = re.findall(r"curl '(.+)'", page.locator(".curl pre").text_content())
        assert {demo.http.get(url).status_code for url in urls} == {200}
    expect(page.get_by_text("Demo", exact=True)).to_be_visible()
    assert all(url.startswith(demo.url) for url in requested)


def test_filters_and_order_live_in_the_url_and_back_undoes_them(demo, page):
    page.goto(f"{demo.url}/conversations")
    sources = page.locator("tbody td:nth-child(2)")
    page.get_by_label("Source").select_option("slack")
    expect(sources.filter(has_not_text="slack")).to_have_count(0)
    page.get_by_role("button", name="Cost").click()
    page.reload()
    costliest = demo.items("conversations", source="slack", sort="cost_usd", subagents=False)[0]
    page.locator("tbody a").first.click()
    expect(page.get_by_role("main")).to_contain_text(costliest["id"])
    for _ in range(3):
        page.go_back()
    expect(page.get_by_label("Source")).to_have_value("")


def test_a_chart_follows_its_trace_and_zooms(home, server, page):
    now = int(time.time())
    sample = {"rss_kb": 102_400, "heap_used_kb": 51_200, "mounted": 40}
    append_trace(home, "boot-7", [sample | {"t": t} for t in range(now - 3000, now)])
    page.goto(f"{server.url}/processes/boot-7")
    legend, canvas = page.locator(".legend li"), page.locator("canvas").first
    expect(legend).to_have_text(["RSS 100.0 MB", "Heap 50.0 MB", "Mounted rows 40"])
    drawn = canvas.evaluate("canvas => canvas.toDataURL()")
    append_trace(home, "boot-7", [sample | {"t": now, "rss_kb": 204_800}])
    expect(legend.first).to_have_text("RSS 200.0 MB")
    eventually(lambda: canvas.evaluate("canvas => canvas.toDataURL()") != drawn)

    box = page.locator(".u-over").first.bounding_box()
    page.mouse.move(box["x"] + box["width"] / 4, box["y"] + 50)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + 50, steps=5)
    with page.expect_response(re.compile("series.*since")) as zoomed:
        page.mouse.up()
    times = zoomed.value.json()["t"]
    assert (now - times[0], now - times[-1]) == pytest.approx((2250, 1500), abs=15)
    page.locator(".u-over").first.dblclick()
    expect(page).not_to_have_url(re.compile("from="))


def test_the_rss_total_leaves_out_a_process_that_has_just_exited(home, server, page):
    append_trace(home, "boot-7", [(int(time.time()) - age_s, 2**22) for age_s in (9, 8)])
    page.goto(server.url)
    expect(panel(page, "Live RSS").locator(".legend li")).to_have_count(2)
    expect(panel(page, "Live RSS").locator(".headline")).to_have_text(re.compile(r"^[\d.]+ MB"))


def test_only_the_changed_topic_is_fetched_and_a_selection_survives(home, server, page):
    write_memory(home, "MEMORY.md", ["kept"])
    page.goto(f"{server.url}/memory")
    expect(page.locator(".live-mark")).to_have_text("Live")
    page.get_by_text("kept").select_text()
    page.wait_for_load_state("networkidle")
    fetched = []
    page.on("request", lambda request: fetched.append(urlsplit(request.url).path))
    write_jobs(home, job("elsewhere"))
    write_memory(home, "MEMORY.md", ["added", "kept"])
    expect(page.get_by_role("listitem")).to_have_text(["added", "kept"])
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


def test_the_page_says_when_it_is_offline_and_catches_up(home, serve, page, browser_errors):
    write_memory(home, "MEMORY.md", ["before"])
    server = serve()
    page.goto(f"{server.url}/memory")
    expect(page.get_by_role("listitem")).to_have_text("before")
    server.stop()
    expect(page.locator(".live-mark")).to_contain_text("Offline · data is")
    expect(page.get_by_role("listitem")).to_have_text("before")
    write_memory(home, "MEMORY.md", ["meanwhile"])
    serve("--port", server.url.rpartition(":")[2])
    expect(page.get_by_role("listitem")).to_have_text("meanwhile")
    browser_errors[:] = [error for error in browser_errors if "ERR_CONNECTION" not in str(error)]

"""A page shows nothing as known that is not, and stays tidy on odd data."""

import re
import time

from playwright.sync_api import expect

from hermes_watch.demo.files import write, write_memory
from hermes_watch.features.memwatch.store import TraceStore
from hermes_watch.hermes.processes.records import TraceLabel
from tests.support.browser import go, panel
from tests.support.costs import make_call
from tests.support.cron import save
from tests.support.findings import fill_user_memory
from tests.support.homes import append_log, append_trace, job, log_line, write_jobs
from tests.support.server import repeating


def test_what_cannot_be_read_is_unknown(home, db, serve, page, browser_errors):
    db.start_session("s", 10**9, "cli")
    make_call(home, db, "s", 10**9, usd=3)
    save(home, time.time() - 60)
    write(home / "cron/jobs.json", "{")
    write(home / "config.yaml", "model: [")
    main = page.get_by_role("main")
    page.goto(f"{serve().url}/cron/a")
    expect(main).to_contain_text("cron/jobs.json")
    expect(main).not_to_contain_text("Removed")
    go(page, "/system")
    expect(panel(page, "default")).to_contain_text("Modelunknown")
    go(page, "/costs")
    expect(main).to_contain_text("$3.00")
    page.route("**/api/costs*", lambda route: route.abort())
    go(page, "/costs?range=today&by=project")
    expect(main).to_contain_text("The server does not answer.")
    expect(main).not_to_contain_text("$3.00")
    page.close()
    browser_errors[:] = [error for error in browser_errors if "ERR_FAILED" not in str(error)]


def test_odd_jobs_memories_and_log_lines(home, server, page):
    by_hand = {"kind": "interval", "minutes": 60}
    write_jobs(home, job("runs", schedule=by_hand), job("a/b", schedule=by_hand))
    keys = [f"Key sk-ant-api03-{end * 20}" for end in ("a1B2", "c3D4")]
    write_memory(home, "MEMORY.md", [*keys, "Kept."])
    append_log(home, log_line("s", "word " * 10_000))
    page.goto(server.url)
    for name in "runs", "a/b":
        go(page, "/cron")
        page.get_by_role("link", name=name, exact=True).click()
        expect(page.locator("h1")).to_have_text(name)
        expect(panel(page, "Details")).to_contain_text(re.compile("Every hour.*time zoneUTC"))
        expect(page.locator(".stats")).to_contain_text("Cost per run")
    go(page, "/memory")
    expect(page.locator(".entries li")).to_have_count(3)
    write_memory(home, "MEMORY.md", ["Kept."])
    expect(page.locator(".entries li")).to_have_text(["Kept."])
    go(page, "/logs")
    assert page.locator(".log > li").bounding_box()["height"] < 200
    page.get_by_role("button", name="Show the rest").click()
    assert page.locator(".log > li").bounding_box()["height"] > 400

    fill_user_memory(home / "profiles/work")
    go(page, "/")
    panel(page, "Needs attention").locator("a[href*='memory']").click()
    expect(page.get_by_label("Profile", exact=True)).to_have_value("work")
    page.get_by_role("link", name="Skills", exact=True).click()
    expect(page.get_by_label("Profile", exact=True)).to_have_value("")


def drag_a_finger(page, box, start, end):
    touches = page.context.new_cdp_session(page)
    touches.send("Emulation.setTouchEmulationEnabled", {"enabled": True})
    for kind, share in ("touchStart", start), ("touchMove", end), ("touchEnd", None):
        points = [{"x": box["x"] + box["width"] * share, "y": box["y"] + 50}] if share else []
        touches.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})


def test_traces_are_told_apart_compared_and_zoomed(home, state_dir, serve, page):
    now, sample = int(time.time()), {"rss_kb": 2048, "mounted": 119, "peak_mounted": 240}
    for number in range(12):
        seconds = range(0, 900 if number else 300, 10)
        append_trace(home, f"old-{number}", [sample | {"t": 10**9 + n} for n in seconds])
    child = TraceStore(state_dir).writer(TraceLabel(7, 1, now - 99, "child", "default", "ls", None))
    for n in range(3):
        child.append(now - 99 + n, 1024 << n)

    def sample_both_tuis():
        for folder in home, home / "profiles/work":
            append_trace(folder, "live-99", [(time.time(), 2048)])

    with repeating(sample_both_tuis, 0.5):
        page.goto(serve().url)
        expect(panel(page, "Live RSS")).to_contain_text(re.compile("TUI · work"))

    go(page, "/processes?view=compare")
    table, overlay = panel(page, "All traces"), panel(page, "From their start")
    expect(table).to_contain_text("PID 11")
    expect(table).not_to_contain_text("Child: ls")
    table.get_by_role("button", name="Show 1 brief child").click()
    expect(table.locator("tr", has_text="Child: ls")).not_to_contain_text("MB/h")
    for name in "old-0", "old-9":
        page.get_by_label(f"Overlay {name}").click()
    expect(overlay.locator(".legend li")).to_have_count(2)
    table.locator("tr").last.scroll_into_view_if_needed()
    expect(overlay.locator("canvas")).to_be_in_viewport(ratio=1)
    overlay.locator(".u-over").hover()
    expect(overlay.locator(".legend b")).to_have_text(["ended", "2.0 MB"])

    go(page, "/processes/old-9")
    expect(page.locator(".flag-notes")).to_contain_text("up to 240 rows")
    expect(page.locator(".u-over")).to_have_count(2)
    drag_a_finger(page, page.locator(".u-over").first.bounding_box(), 0.25, 0.5)
    expect(page).to_have_url(re.compile("from=100000022.&to=100000044."))

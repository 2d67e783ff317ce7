import os
import re
import time

from playwright.sync_api import expect

from hermes_watch.demo.files import write
from hermes_watch.features.events import NewEvent, record_event
from hermes_watch.features.memwatch.store import Counts, TraceStore
from hermes_watch.hermes.processes.records import TraceLabel
from tests.support.browser import MARKUP, go, panel
from tests.support.days import keep_clear_of_midnight
from tests.support.findings import fill_user_memory
from tests.support.homes import write_skill
from tests.support.server import eventually
from tests.support.turns import Chat


def hover(page, plot, share):
    plot.scroll_into_view_if_needed()
    box = plot.bounding_box()
    page.mouse.move(box["x"] + box["width"] * share, box["y"] + 40)


def has_run(server, name):
    return any(job["last_run_at"] for job in server.get("status")["jobs"] if job["name"] == name)


def test_a_night_is_told_on_the_overview_the_timeline_and_the_charts(
    home, state_dir, db, open_core, serve, page
):
    keep_clear_of_midnight()
    now = int(time.time())
    label = TraceLabel(10, 1, now - 1000, "gateway", "default", "hermes")
    trace = TraceStore(state_dir).writer(label)
    for age_s in range(1000, 100, -2):
        trace.append(now - age_s, 10240 if age_s > 540 else 51200, Counts(7, 31))
    chat = Chat(home, db, ago_s=560, source="telegram")
    chat.ask(MARKUP)
    chat.answer(20)
    crash = NewEvent("gateway_crashed", "default", now - 90, "", "/system", severity="critical")
    record_event(open_core(home), crash)
    write(home / "config.yaml", "agent: {max_turns: 60}")
    fill_user_memory(home, 10)
    server = serve()
    page.goto(server.url)
    account = panel(page, "Since yesterday")
    expect(account.get_by_role("listitem").first).to_contain_text("CrashThe gateway went down.")

    # It has been full for a while, since a brief finding is taken off the timeline.
    fill_user_memory(draft := state_dir.with_name("draft"))
    os.utime(draft / "memories/USER.md", (now - 30, now - 30))
    (draft / "memories/USER.md").replace(home / "memories/USER.md")
    expect(account).to_contain_text("USER.md is 94% full")
    fill_user_memory(home, 10)
    expect(account).to_contain_text("Cleared after")
    # An edit is told only once the settings before it have been noted.
    eventually(lambda: has_run(server, "note_settings"))
    write(home / "config.yaml", "agent: {max_turns: 90}")
    expect(account).to_contain_text("agent.max_turns changed from 60 to 90.")
    spend = panel(page, "Spend")
    hover(page, spend.locator(".u-over"), 0.97)
    expect(spend.locator(".legend > span")).to_contain_text("agent.max_turns changed")

    account.get_by_role("link", name="Timeline").click()
    rows = page.locator(".event")
    expect(rows.first).to_contain_text("agent.max_turns changed")
    write_skill(home, "brew")
    expect(rows.first).to_contain_text("The skill brew was added.")
    page.get_by_role("button", name="Findings").click()
    expect(rows).to_contain_text([re.compile("ClearedUSER.md"), re.compile("WarningUSER.md")])
    expect(rows.filter(has_text="brew")).to_have_count(0)

    go(page, f"/processes/{trace.path.stem}")
    expect(panel(page, "Turns in which it grew most")).to_contain_text(f"+40.0 MB{MARKUP}")
    expect(page.locator(".legend li")).to_have_text(["RSS 50.0 MB", "Threads 7", "Descriptors 31"])
    for share, words in (450 / 898, "Turn: <img"), (0.998, "Crash: The gateway went down."):
        hover(page, page.locator(".u-over").first, share)
        expect(page.locator(".legend > span").first).to_contain_text(words)

    go(page, "/activity/timeline")
    page.get_by_label("Language").select_option("zh")
    expect(rows.last).to_contain_text("崩溃网关意外退出。")
    expect(page.get_by_role("main")).to_contain_text("USER.md 已用 94%")

import re
import time

import pytest
from playwright.sync_api import expect

from hermes_watch.demo.files import write, write_json, write_memory
from tests.support.browser import MARKUP, panel
from tests.support.homes import append_log, job, log_line, write_jobs
from tests.test_changes import call
from tests.test_cron_runs import HOURLY, execute, save


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


@pytest.mark.parametrize("width", [1280, 390])
def test_a_bar_leads_to_its_run_and_the_run_to_its_conversation_and_log(demo, page, width):
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(f"{demo.url}/cron")
    page.get_by_role("link", name="Not delivered ·").click()
    expect(page.locator("h1")).to_have_text("Morning digest")
    expect(page.locator(".notice.warning")).to_contain_text("Telegram timed out")
    expect(page.locator(".markdown")).to_contain_text("High water is at 11:42")
    expect(page.locator(".sent-prompt pre")).to_be_hidden()
    assert fits(page)
    page.get_by_role("link", name="Conversation", exact=True).click()
    expect(page.locator("h1")).to_contain_text("Morning digest · ")
    page.get_by_role("link", name="Its lines in the log").click()
    expect(page.locator(".log > li")).to_have_count(4)
    assert fits(page)


def test_missed_runs_and_removed_jobs_have_pages(demo, page):
    page.goto(f"{demo.url}/cron")
    page.get_by_role("link", name="Missed ").click()
    expect(page.get_by_role("main")).to_contain_text("and no run started.")
    page.get_by_label("Outcome").select_option("missed")
    expect(page.locator("tbody tr")).to_have_count(1)
    page.goto(f"{demo.url}/cron")
    panel(page, "no longer exist").get_by_role("link", name="Watch the ferry strike").click()
    expect(page.get_by_role("main")).to_contain_text("no longer in jobs.json")
    expect(page.locator(".output")).to_have_text("The ferries are running.")


def test_a_job_s_page_follows_its_latest_run_unless_one_is_chosen(home, server, page):
    write_jobs(home, job("a", schedule=HOURLY))
    save(home, time.time() - 90, f"## Response\n\nFirst {MARKUP}")
    page.goto(f"{server.url}/cron/a")
    response, bars = page.locator(".markdown"), page.locator(".strip a")
    expect(response).to_have_text(f"First {MARKUP}")
    save(home, time.time() - 60, "## Response\n\nSecond")
    expect(response).to_have_text("Second")
    bars.first.click()
    save(home, time.time() - 30, "## Response\n\nThird")
    expect(bars).to_have_count(3)
    expect(response).to_have_text(f"First {MARKUP}")


def test_the_median_of_two_runs_lies_between_them(home, server, page):
    write_jobs(home, job("a"))
    t = int(time.time()) - 900
    execute(home, ("completed", t, t + 10, None), ("completed", t + 400, t + 450, None))
    page.goto(f"{server.url}/cron/a")
    expect(page.locator(".stats")).to_contain_text("Median duration30s")


def test_the_tail_crosses_a_rotation_and_holds_still_for_a_reader(home, server, page):
    append_log(home, *(log_line("s", f"old {number}") for number in range(80)))
    page.goto(f"{server.url}/logs")
    rows = page.locator(".log > li")
    expect(rows).to_have_count(80)
    (home / "logs/agent.log").rename(home / "logs/agent.log.1")
    append_log(home, log_line("s", MARKUP, "2026-01-05 12:00:01"))
    expect(rows.first).to_contain_text(MARKUP)
    holds = (
        page.get_by_role("button", name="Pause").click,
        rows.first.locator("pre").select_text,
        rows.last.scroll_into_view_if_needed,
    )
    for number, hold in enumerate(holds):
        hold()
        page.evaluate("new Promise(requestAnimationFrame)")
        append_log(home, log_line("s", f"new {number}", "2026-01-05 12:00:02"))
        catch_up = page.get_by_role("button", name="Show 1 new record")
        expect(catch_up).to_be_visible()
        assert rows.count() == 81 + number
        catch_up.click()
        expect(rows.first).to_contain_text(f"new {number}")


def test_log_filters_live_in_the_url_and_repeats_lead_to_their_records(home, server, page):
    traceback = "Traceback (most recent call last):\n" + "  in a frame\n" * 30 + "OSError: full\n"
    for number in range(3):
        append_log(
            home, log_line(f"chat-{number}", f"write {number} failed", level="ERROR"), traceback
        )
    append_log(home, log_line("chat-0", "slow", level="WARNING"), log_line("chat-0", "fine"))
    page.goto(f"{server.url}/logs")
    rows = page.locator(".log > li")
    page.get_by_role("button", name="Warnings").click()
    expect(rows).to_have_count(4)
    page.get_by_label("Filter by words").fill("oserror")
    page.reload()
    expect(rows).to_have_count(3)
    assert rows.first.locator(".output").text_content() == traceback.rstrip()
    rows.first.get_by_role("link", name="chat-2").click()
    expect(rows).to_have_count(1)
    page.goto(f"{server.url}/logs?view=groups")
    expect(rows).to_have_text([re.compile("^3.*in 3 sessions"), re.compile("^1.*slow")])
    rows.first.get_by_role("link").click()
    expect(rows).to_contain_text(["write 2", "write 1", "write 0"])
    expect(rows).to_have_count(3)


def test_a_change_shows_as_a_diff_that_leads_to_its_message(home, db, server, page):
    db.start_session("s", time.time(), "cli", title="Tea")
    page.goto(f"{server.url}/memory")
    expect(panel(page, "History")).to_contain_text("No change yet")
    call(db, "memory", action="add", content="Tea is at four sharp.")
    asked = call(db, "memory", action="replace", old_text="four", content="Tea is at five sharp.")
    write_memory(home, "MEMORY.md", ["Tea is at five sharp."])
    newest = page.locator(".change").first
    expect(newest.locator("del mark, ins mark")).to_have_text(["four", "five"])
    write_memory(home, "USER.md", [MARKUP])
    expect(newest).to_contain_text("outside a conversation")
    expect(newest.locator("ins")).to_have_text(MARKUP)
    page.goto(server.url)
    expect(panel(page, "Since yesterday")).to_contain_text("Tea is at five sharp.")
    page.get_by_role("link", name="in “Tea”").first.click()
    expect(page).to_have_url(re.compile(rf"/conversations/s\?.*message={asked}$"))


def test_skills_that_do_nothing_can_be_picked_out_and_a_skill_has_a_history(demo, page):
    page.goto(f"{demo.url}/skills")
    for flag, name in ("Broken", "2048"), ("Unused", "haiku"), ("Shadowed", "plot-csv"):
        page.get_by_role("button", name=f"{flag} 1").click()
        expect(page.locator("tbody .name")).to_have_text([name])
    page.locator("tbody .name").click()
    page.get_by_role("link", name="See the one that it loads.").click()
    expect(page.locator(".page-head .badge")).to_have_text("Active")
    page.goto(f"{demo.url}/skills?tab=history")
    page.get_by_role("link", name="release-tidewatch").first.click()
    expect(page.locator("h1")).to_have_text("release-tidewatch")
    expect(page.locator(".change del")).to_have_text(["2. Do the work."])


def test_the_system_page_shows_the_demo_s_setup(demo, page):
    page.goto(f"{demo.url}/system")
    for text in "telegramConnected", "1 of 2 usable", "tide-tablesRunning", "harbour-mapEnabled":
        expect(panel(page, "default")).to_contain_text(text)
    expect(panel(page, "Kanban")).to_contain_text("17 done")
    expect(panel(page, "This dashboard")).to_contain_text("of a core")
    panel(page, "Tool use").get_by_role("link", name="exit 1").first.click()
    expect(page).to_have_url(re.compile(r"/conversations/.*message=\d"))
    expect(page.locator(".reading")).to_contain_text("exit 1")


def test_a_crashed_gateway_s_platforms_are_not_connected(home, server, page):
    state = {"pid": 2**22 + 1, "gateway_state": "running", "updated_at": "2026-01-05T12:00:00Z"}
    write_json(
        home / "gateway_state.json", state | {"platforms": {"slack": {"state": "connected"}}}
    )
    page.goto(f"{server.url}/system")
    expect(panel(page, "default")).to_contain_text("slackUnknown")
    write(home / "state/gateway.heartbeat", '{"updated_at": "2026-01-05T12:00:30Z"}')
    expect(panel(page, "default")).to_contain_text("still says that it is running")
    expect(panel(page, "default")).to_contain_text("slackOffline")

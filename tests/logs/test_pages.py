import re

from playwright.sync_api import expect

from tests.support.browser import MARKUP
from tests.support.homes import append_log, log_line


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
    expect(page).to_have_url(re.compile("oserror"))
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

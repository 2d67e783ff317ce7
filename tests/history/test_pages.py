import re
import time

from playwright.sync_api import expect

from hermes_watch.demo.files import write_memory
from tests.support.browser import MARKUP, panel
from tests.support.history import call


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

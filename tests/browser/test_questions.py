"""What people come to ask, each within two clicks of the Overview."""

import re
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests.support.browser import panel


@pytest.fixture
def overview(demo, page):
    page.goto(demo.url)
    return page


def go(page, title):
    page.get_by_role("navigation").get_by_role("link", name=title).click()


def test_is_anything_wrong_and_what_is_the_agent_doing(overview):
    panel(overview, "Needs attention").get_by_role("button", name="Show all").click()
    expect(panel(overview, "Needs attention")).to_contain_text("failed on its last run")
    expect(panel(overview, "Now")).to_contain_text(re.compile(r"\d+s.*/ 150K.*\$"))


@pytest.mark.parametrize(
    ("by", "row"),
    [("Model", "claude-sonnet-4-5"), ("Cron job", "Morning digest"), ("Project", "Tidewatch")],
)
def test_what_did_this_week_cost(overview, by, row):
    overview.get_by_role("link", name=re.compile("in 7 days")).click()
    overview.get_by_role("group", name="Group by").get_by_role("button", name=by).click()
    expect(overview.get_by_label("Time range")).to_have_value("7d")
    expect(panel(overview, "Breakdown").get_by_role("row", name=row)).to_contain_text("$")


def test_which_conversation_is_about_to_overflow_and_what_does_its_model_see(demo, overview):
    week_ago = datetime.now(UTC).date() - timedelta(6)
    [fullest] = demo.items("conversations", sort="risk", limit=1, subagents=False, since=week_ago)
    overview.get_by_role("listitem").filter(has_text="Fullest context").get_by_role(
        "link"
    ).first.click()
    expect(overview.locator("h1")).to_have_text(fullest["title"])
    expect(overview.get_by_role("button", name="What the model sees", pressed=True)).to_be_visible()
    expect(overview.locator(".turn").last).to_be_visible()


def test_why_did_that_job_fail(overview):
    panel(overview, "Cron").get_by_role("link", name="Sync electricity prices").first.click()
    expect(overview.locator("h1")).to_have_text("Sync electricity prices")
    expect(overview.get_by_role("main")).to_contain_text("HTTP 502 from the price feed")


def test_what_did_the_agent_learn_or_forget(overview):
    go(overview, "Memory")
    forgotten = overview.locator(".change", has_text="The staging box is down")
    expect(forgotten.filter(has_text="Removed")).to_be_visible()


def test_where_was_that_said(overview):
    overview.get_by_label("Search everything").fill("staging box")
    overview.keyboard.press("Enter")
    overview.locator(".hit").first.click()
    expect(overview.locator("li[aria-current]")).to_be_in_viewport()


def test_is_a_process_leaking_and_did_the_upgrade_make_it_worse(overview):
    go(overview, "Processes")
    expect(panel(overview, "All traces")).to_contain_text(re.compile("leak", re.IGNORECASE))
    overview.get_by_role("button", name="Compare").click()
    versions = panel(overview, "By Hermes version")
    for version, leaks in ("0.16.0", "0"), ("0.19.0", "1"):
        expect(versions.get_by_role("row", name=version).locator("td").nth(2)).to_have_text(leaks)

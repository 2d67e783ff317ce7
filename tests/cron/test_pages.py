import time

import pytest
from playwright.sync_api import expect

from tests.support.browser import MARKUP, panel
from tests.support.cron import HOURLY, execute, save
from tests.support.homes import job, write_jobs


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


@pytest.mark.parametrize("width", [1280, 390])
def test_a_bar_leads_to_its_run_and_the_run_to_its_conversation_and_log(demo, page, width):
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(f"{demo.url}/cron")
    page.get_by_role("link", name="Not delivered ·").click()
    expect(page.locator("h1")).to_have_text("Morning digest")
    expect(page.locator(".stats")).to_contain_text("Cost per run$0.")
    expect(page.locator("tbody .name").first).to_contain_text("UTC")
    expect(page.locator(".notice.warning")).to_contain_text("Telegram timed out")
    expect(page.locator(".markdown")).to_contain_text("High water is at 11:42")
    expect(page.locator(".sent-prompt pre")).to_be_hidden()
    assert fits(page)
    page.get_by_role("link", name="Conversation", exact=True).click()
    expect(page.locator("h1")).to_contain_text("Morning digest · ")
    page.get_by_role("link", name="Its lines in the log").click()
    expect(page.locator(".log > li")).to_have_count(5)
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


def test_a_run_that_never_began_is_explained_in_the_list_and_on_the_jobs_page(home, server, page):
    noted = {"at": "2026-01-05T12:00:00+00:00", "detail": "No gateway"}
    write_jobs(home, job("a", -600, last_fire_error=noted))
    for path in "cron", "cron/a":
        page.goto(f"{server.url}/{path}")
        expect(page.get_by_text("A run that was due never began: No gateway")).to_be_visible()

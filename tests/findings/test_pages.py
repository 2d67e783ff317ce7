import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import MARKUP, go, panel, settle
from tests.support.findings import failed_job, fill_user_memory, tick
from tests.support.homes import write_jobs
from tests.support.server import eventually

HIDE = "Object.defineProperty(document, 'hidden', { value: true })"


@pytest.fixture
def attention(server, page):
    page.goto(server.url)
    attention = panel(page, "Needs attention")
    expect(attention).to_contain_text("All clear")
    return attention


def test_a_finding_appears_with_its_fix_and_leads_to_its_evidence(home, server, page, attention):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    tick(home)
    write_jobs(home, failed_job(MARKUP, MARKUP, id="abc"))
    row = attention.get_by_role("listitem")
    expect(row).to_contain_text(f"The job “{MARKUP}” failed on its last run.{MARKUP}")
    expect(row.locator("time")).to_have_text(re.compile(r"\dm ago"))
    row.get_by_role("button", name="Copy").click()
    expect(row).to_contain_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == "hermes cron run abc"
    row.get_by_role("link").click()
    expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)


def test_like_findings_share_a_row_and_are_snoozed_together(home, server, page, attention):
    tick(home)
    write_jobs(home, *map(failed_job, "abc"))
    expect(attention.get_by_role("listitem")).to_have_text(re.compile("3 jobs failed.*a, b, c"))
    attention.get_by_role("button", name="Show each").click()
    expect(attention.get_by_role("link")).to_have_count(3)
    attention.get_by_role("button", name="Snooze").first.click()
    attention.get_by_role("button", name="1 week").click()
    expect(attention).to_contain_text("3 findings are still open, but snoozed.")
    expect(attention).not_to_contain_text("All clear")
    assert server.get("findings", snoozed=True)["total"] == 3
    attention.get_by_role("button", name="3 snoozed").click()
    attention.get_by_role("button", name="Wake").first.click()
    expect(page).to_have_title("(1) Overview · hermes-watch")
    expect(attention).not_to_contain_text("All clear")


def test_a_hidden_tab_shows_open_findings_without_fetching_them(home, server, page, attention):
    icon, fetched = page.locator("link[rel=icon]"), []
    expect(page.locator(".live-mark")).to_have_text("Live")
    page.evaluate(HIDE)
    settle(page)
    page.on("request", lambda request: fetched.append(request.url))
    fill_user_memory(home)
    expect(page).to_have_title("(1) Overview · hermes-watch")
    expect(icon).to_have_attribute("href", re.compile("icon-warning"))
    (home / "config.yaml").write_text("{ [ torn")
    expect(page).to_have_title("(2) Overview · hermes-watch")
    expect(icon).to_have_attribute("href", re.compile("icon-critical"))
    (home / "config.yaml").unlink()
    fill_user_memory(home, 10)
    expect(page).to_have_title("Overview · hermes-watch")
    assert [url for url in fetched if "/api/" in url] == []


def test_every_finding_of_the_demo_leads_to_a_page_that_loads(demo, page):
    shown = {"platform_down", "approval_expired", "cron_flaky", "cron_failing"}
    eventually(lambda: shown <= {*demo.column("findings", "kind")})
    page.goto(demo.url)
    for link in dict.fromkeys(demo.column("findings", "link")):
        assert demo.http.get(link).status_code == 200
        go(page, demo.url + link)
        settle(page, is_live=True)
        expect(page.locator("main .panel").first).to_be_visible()
        expect(page.get_by_role("alert")).to_have_count(0)

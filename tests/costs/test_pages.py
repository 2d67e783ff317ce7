import re
import time
from contextlib import closing

from playwright.sync_api import expect

from hermes_watch.demo.database import StateWriter
from hermes_watch.demo.files import write
from tests.support.browser import MARKUP, panel
from tests.support.costs import REVIEW, call_line, line, make_call
from tests.support.days import keep_clear_of_midnight
from tests.support.homes import append_log, job, write_jobs
from tests.support.server import remove_in_use


def test_a_row_drills_down_back_returns_and_a_logged_call_arrives(home, db, server, page):
    now = time.time()
    for session_id, title, model, usd in (("a", MARKUP, "large", 3), ("b", "Other", "small", 1)):
        db.start_session(session_id, now - 9, "cli", title=title)
        make_call(home, db, session_id, now - 5, usd, model)
    page.goto(f"{server.url}/costs")
    headline, breakdown = page.locator(".stats dd").first, panel(page, "Breakdown")
    expect(headline).to_have_text("$4.00")
    breakdown.get_by_role("link", name="large").click()
    expect(headline).to_have_text("$3.00")
    breakdown.get_by_role("link", name=MARKUP).click()
    expect(page.get_by_role("button", name="Remove the filter")).to_have_count(2)
    append_log(home, line("a", now, REVIEW), call_line("a", now))
    expect(breakdown.locator("tbody tr").last).to_contain_text("background_review")
    expect(panel(page, "Prices")).to_contain_text('[prices."large"]')
    page.go_back()
    page.get_by_role("button", name="Remove the filter Model: large").click()
    expect(breakdown.locator("tfoot")).to_contain_text("$4.00+")
    page.get_by_label("To", exact=True).fill("2020-01-01")
    expect(page.get_by_text("No usage in this period")).to_be_visible()


def test_budgets_warn_and_jobs_and_projects_lead_to_their_costs(home, db, serve, page, tmp_path):
    keep_clear_of_midnight()
    write_jobs(home, job("abc"))
    db.start_session("cron_abc_20260105_120000", time.time(), "cron")
    make_call(home, db, "cron_abc_20260105_120000", time.time(), usd=0.5)
    write(tmp_path / "watch.toml", "[budgets]\nmonthly_usd = 0.25")
    server = serve("--config", tmp_path / "watch.toml")
    for path, link in (
        ("", "The monthly budget is exceeded"),
        ("cron", "$720.00"),
        ("projects", "$0.50"),
    ):
        page.goto(f"{server.url}/{path}")
        page.get_by_role("link", name=link).click()
        expect(page.locator("main h1")).to_have_text("Costs")
        expect(page.locator(".stats dd").first).to_have_text("$0.50")
        expect(page.get_by_role("main")).to_contain_text("cannot stop spend")


def test_a_deleted_profiles_spend_stays_and_is_marked(home, db, server, page):
    with closing(StateWriter(home / "profiles/work/state.db")) as work:
        work.start_session("s", time.time() - 9, "cli")
        make_call(home / "profiles/work", work, "s", time.time() - 5, usd=3)
    page.goto(f"{server.url}/costs?by=profile")
    row = panel(page, "Breakdown").locator("tbody tr")
    expect(row).to_contain_text("$3.00")
    remove_in_use(home / "profiles/work")
    expect(row).to_contain_text(re.compile(r"work\s*Deleted .*\$3\.00"))
    expect(panel(page, "By day").locator(".legend")).to_contain_text("work · Deleted")
    row.get_by_role("link", name="work").click()
    expect(page.locator(".stats dd").first).to_have_text("$3.00")
    expect(panel(page, "Breakdown")).to_contain_text("deleted profiles: work.")

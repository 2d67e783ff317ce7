import csv
import re
from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect

from tests.activity.test_activity import busy_chat
from tests.support.browser import go
from tests.support.turns import Chat


def test_filters_a_diff_the_export_and_the_link_to_a_call(home, db, serve, page):
    busy_chat(home, db)
    old = Chat(home, db, "old", ago_s=5 * 86_400)
    old.ask("Look")
    old.run("terminal", command="ls")
    server = serve()
    page.goto(f"{server.url}/activity")
    rows = page.locator(".action")
    expect(rows).to_have_count(11)

    written = rows.filter(has_text="a.py")
    written.get_by_role("button", name="a.py").click()
    expect(written.locator(".diff :is(del, ins)")).to_have_text(["old", "new"])
    later = Chat(home, db, "later", ago_s=600)
    later.ask("Read them all")
    later.call(*(("read_file", {"path": f"{number}.txt"}) for number in range(100)))
    expect(page.locator(".panel h2")).to_contain_text("111 actions")
    expect(rows).to_have_count(101)
    expect(rows.last.locator(".diff")).to_be_visible()

    page.get_by_label("Kind").select_option("Command")
    expect(rows).to_have_count(4)
    page.get_by_label("To", exact=True).fill(f"{datetime.now(UTC).date() - timedelta(2)}")
    expect(rows.locator("code")).to_have_text(["ls"])
    page.get_by_label("To", exact=True).fill("")
    page.get_by_label("Project").select_option(str(home.parent))
    expect(rows).to_have_count(3)
    page.get_by_label("Outcome").select_option("failed")
    expect(rows).to_contain_text(["rm -rf buildNot answered", "make 100%"])
    page.get_by_label("Command, path").fill("MAKE")
    page.reload()
    expect(rows).to_have_text([re.compile("make 100%failedAda · telegram.*exit 2")])

    with page.expect_download() as download:
        page.get_by_role("link", name="Export CSV").click()
    exported = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
    assert [(row["target"], row["asked_by"]) for row in exported] == [("make 100%", "Ada")]

    rows.get_by_role("link").click()
    expect(page.locator("li[aria-current]")).to_contain_text("make 100%")
    expect(page.locator("li[aria-current] pre").first).to_be_in_viewport()

    # Of calls that were made together, the link leads to its own.
    for _ in range(3):
        later.result(1)
    go(page, f"{server.url}/activity?q=2.txt&status=ok")
    rows.filter(has_text="2.txt").get_by_role("link").click()
    expect(page.locator("li[aria-current] pre").first).to_have_text("path: 2.txt")

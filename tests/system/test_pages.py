import re

from playwright.sync_api import expect

from hermes_watch.demo.files import write, write_json
from tests.support.browser import panel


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

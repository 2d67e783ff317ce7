from playwright.sync_api import expect

from tests.support.full_home import build_full_home, leaving_unchanged
from tests.support.routes import PAGES


def test_every_page_leaves_the_home_byte_identical(home, state_dir, page):
    with leaving_unchanged(build_full_home(home), state_dir) as server:
        for path in [*sorted(PAGES), "conversations/chat", "processes/tui-1"]:
            page.goto(f"{server.url}/{path}")
            expect(page.locator("main h1")).to_be_visible()
            expect(page.locator(".loading")).to_have_count(0)
        page.close()

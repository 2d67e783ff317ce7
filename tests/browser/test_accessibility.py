import pytest
from playwright.sync_api import expect

from tests.support.browser import AXE, SERIOUS, go, settle

TOO_WIDE = """() => [...document.querySelectorAll("html, .table, .scroller")]
    .filter(part => part.scrollWidth > part.clientWidth)
    .map(part => part.innerText.slice(0, 40))"""


def every_page(demo):
    conversation = max(demo.items("conversations"), key=lambda each: each["compactions"])["id"]
    trace = max(demo.items("memwatch"), key=lambda each: each["samples"])["id"]
    turn = next(each for each in demo.items("turns", sort="duration_s") if each["compaction_s"])
    return [
        *("activity", "activity/turns", "activity/timeline"),
        f"conversations/{turn['conversation_id']}?turn={turn['id']}",
        *("", "conversations", "costs", "cron", "memory", "skills", "projects", "processes"),
        *("logs", "system", "search?q=tide"),
        *(f"conversations/{conversation}?tab={tab}" for tab in ("transcript", "context")),
        *(f"processes?view={view}" for view in ("compare", "benchmarks")),
        f"cron/{demo.items('cron')[0]['id']}",
        f"skills/{demo.items('skills')[0]['id']}",
        f"processes/{trace}",
    ]


@pytest.mark.parametrize(("theme", "width"), [("light", 1280), ("dark", 390)])
def test_no_page_has_a_serious_violation_or_scrolls_sideways(demo, page, theme, width):
    def look(name):
        settle(page, is_live=True)
        expect(page.locator("main h1")).to_have_count(1)
        found.extend(f"{name}: {violation}" for violation in page.evaluate(SERIOUS))
        found.extend(f"{name}: {part} scrolls sideways" for part in page.evaluate(TOO_WIDE))

    found = []
    page.emulate_media(color_scheme=theme)
    page.set_viewport_size({"width": width, "height": 800})
    # The UI is one document and the API's reference is another, and each loads axe once.
    for paths in ["docs"], every_page(demo):
        page.goto(f"{demo.url}/{paths[0]}")
        page.evaluate(AXE.read_text(encoding="utf-8"))
        for path in paths:
            go(page, f"{demo.url}/{path}")
            look(path)
    for key in "Control+k", "?":
        page.keyboard.press(key)
        expect(page.get_by_role("dialog")).to_be_visible()
        look(key)
        page.keyboard.press("Escape")
        expect(page.locator("dialog")).to_have_count(0)
    assert not found, "\n".join(found)

import pytest
from playwright.sync_api import expect

from hermes_watch.demo.files import write_memory
from tests.support.homes import append_trace, at


@pytest.fixture
def visit(chromium, server):
    contexts = []

    def visit(locale, path="", server=server):
        contexts.append(chromium.new_context(locale=locale, timezone_id="UTC"))
        page = contexts[-1].new_page()
        page.goto(f"{server.url}/{path}")
        return page

    yield visit
    for context in contexts:
        context.close()


def test_the_browser_chooses_the_language_and_the_reader_overrules_it(home, db, visit):
    write_memory(home, "USER.md", ["x" * 1350])
    page = visit("zh-CN")
    expect(page.get_by_role("main")).to_contain_text("USER.md 已用 98%：1,350 / 1,375 字符。")
    expect(page.locator("html")).to_have_attribute("lang", "zh-CN")
    expect(page.get_by_text("中文由模型撰写")).to_be_visible()
    page.get_by_label("语言").select_option("English")
    expect(page.get_by_role("main")).to_contain_text("USER.md is 98% full")
    page.reload()
    expect(page.locator("h1")).to_have_text("Overview")


@pytest.mark.parametrize(
    ("locale", "date"),
    [
        ("en-US", "Jan 5, 2026"),
        ("en-GB", "5 Jan 2026"),
        ("zh-TW", "2026年1月5日"),
        ("de", "Jan 5, 2026"),
    ],
)
def test_dates_follow_the_locale(home, visit, locale, date):
    append_trace(home, "old-1", [(at("2026-01-05T12:00") + second, 1000) for second in range(3)])
    expect(visit(locale, "processes/old-1").get_by_role("main")).to_contain_text(date)


def test_the_states_of_platforms_and_tasks_are_translated(demo, visit):
    main = visit("zh-CN", "system", demo).get_by_role("main")
    expect(main).to_contain_text("telegram已连接")
    expect(main).to_contain_text("17 已完成")

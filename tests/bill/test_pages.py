from playwright.sync_api import expect

from tests.support.bill import Call, converse, days_ago, growing, system_prompt
from tests.support.browser import MARKUP, panel
from tests.support.costs import line
from tests.support.homes import append_log


def test_costs_says_why_it_rose_and_a_saving_leads_to_the_prompt_and_its_misses(
    home, db, server, page
):
    prompt, start = system_prompt(MARKUP + "x" * 300_000), days_ago(1)
    converse(home, db, "before", days_ago(9), growing(1000, 13), system_prompt=system_prompt())
    append_log(home, line("after", start, "conversation turn: session=after history=0 msg='Go'"))
    calls = [Call(76_000), *[Call(76_000, after_s=400)] * 11, Call(76_000, 76_000)]
    converse(home, db, "after", start, calls, system_prompt=prompt)
    page.goto(f"{server.url}/costs")
    expect(panel(page, "What changed")).to_contain_text("Up $2.70.")
    expect(panel(page, "What changed")).to_contain_text("cli sent 76K tokens a call, against 7K")
    savings = panel(page, "Savings")
    savings.get_by_text("Shorten AGENTS.md").click()
    expect(savings).to_contain_text("hermes config set context_file_max_chars 8000")
    savings.get_by_role("link", name="See the evidence").click()
    panel(page, "What every call carries").get_by_text("AGENTS.md", exact=True).click()
    expect(page.locator(".fixed-prompt [open] pre")).to_contain_text(MARKUP)
    expect(page.locator(".misses")).to_contain_text("Cache misses: 11. Their extra cost: $2.26.")
    page.goto(f"{server.url}/conversations/after")
    page.locator(".timing summary").click()
    expect(page.locator(".cache-miss").first).to_contain_text("Cache miss: idle for 6")

from playwright.sync_api import expect


def test_skills_that_do_nothing_can_be_picked_out_and_a_skill_has_a_history(demo, page):
    page.goto(f"{demo.url}/skills")
    for flag, name in ("Broken", "2048"), ("Unused", "haiku"), ("Shadowed", "plot-csv"):
        page.get_by_role("button", name=f"{flag} 1").click()
        expect(page.locator("tbody .name")).to_have_text([name])
    page.locator("tbody .name").click()
    page.get_by_role("link", name="See the one that it loads.").click()
    expect(page.locator(".page-head .badge")).to_have_text("Active")
    page.goto(f"{demo.url}/skills?tab=history")
    page.get_by_role("link", name="release-tidewatch").first.click()
    expect(page.locator("h1")).to_have_text("release-tidewatch")
    expect(page.locator(".change del")).to_have_text(["2. Do the work."])

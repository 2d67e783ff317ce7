from playwright.sync_api import expect


def test_skills_that_do_nothing_can_be_picked_out_and_a_skill_has_a_history(demo, page):
    page.goto(f"{demo.url}/skills")
    for flag, names in {
        "Broken": ["tiles"],
        "Unused": ["haiku"],
        "clash": ["plot-csv"] * 2,
    }.items():
        page.get_by_role("button", name=f"{flag} {len(names)}").click()
        expect(page.locator("tbody .name")).to_have_text(names)
    page.locator("tbody .name").first.click()
    expect(page.locator(".notice.warning")).to_contain_text("Hermes refuses to load it by name")
    page.goto(f"{demo.url}/skills?tab=history")
    page.get_by_role("link", name="release-tidewatch").first.click()
    expect(page.locator("h1")).to_have_text("release-tidewatch")
    expect(page.locator(".change del")).to_have_text(["2. Do the work."])

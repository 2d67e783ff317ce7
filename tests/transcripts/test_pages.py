from playwright.sync_api import expect


def test_the_demo_has_kept_copies_and_a_conversation_without_one(demo, page):
    page.goto(f"{demo.url}/conversations")
    page.get_by_role("button", name="Removed").click()
    expect(page.get_by_text("Copies of transcripts take")).to_be_visible()
    page.get_by_role("link", name="Choose a rain gauge").click()
    expect(page.get_by_text("Removed from Hermes on")).to_be_visible()
    expect(page.get_by_text("No copy of its messages was kept")).to_be_visible()
    page.goto(f"{demo.url}/search?q=ferry+bicycles")
    page.locator(".hit", has_text="Kept copy").click()
    expect(page.get_by_text("This is the copy that hermes-watch kept")).to_be_visible()
    expect(page.locator(".turn").get_by_text("Find a ferry that takes bicycles")).to_be_visible()

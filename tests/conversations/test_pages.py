import json
import re
import time

import pytest
from playwright.sync_api import expect

from hermes_watch.demo.database import tool_calls
from hermes_watch.demo.files import write
from tests.support.browser import go, settle
from tests.support.homes import append_log, log_line

T = time.time() - 86_400


@pytest.fixture
def talk(db):
    db.start_session("s", T, "cli", title="Tides", model="m")
    ids = []

    def talk(*texts):
        for text in texts:
            role = ("user", "assistant")[len(ids) % 2]
            ids.append(db.add_message("s", T + len(ids), role, text))
        return ids[-1]

    return talk


def said(page, text):
    return page.locator(".turn").get_by_text(text, exact=True)


def test_a_long_transcript_opens_at_the_end_and_follows_until_the_reader_scrolls_up(
    db, talk, server, page
):
    talk(*(f"Line {n}" for n in range(10_000)))
    page.goto(f"{server.url}/conversations/s")
    expect(said(page, "Line 9999")).to_be_in_viewport()
    assert page.locator(".turn").count() < 60
    talk("Fresh")
    expect(said(page, "Fresh")).to_be_in_viewport()

    page.locator(".scroller").hover()
    page.mouse.wheel(0, -3000)
    to_end = page.get_by_role("button", name="Jump to the latest")
    expect(to_end).to_be_visible()
    settle(page)
    read = page.locator(".turn p").nth(10).text_content()
    place = said(page, read).bounding_box()
    talk("Unseen")
    expect(page.locator(".transcript footer")).to_contain_text("of 10,002 messages")
    assert said(page, read).bounding_box() == place

    page.locator(".scroller").evaluate("list => list.scrollTo(0, 0)")
    expect(said(page, "Line 0")).to_be_in_viewport()
    to_end.click()
    expect(said(page, "Unseen")).to_be_in_viewport()
    talk("Followed again")
    expect(said(page, "Followed again")).to_be_in_viewport()


def test_a_hit_opens_at_its_message(talk, server, page):
    talk(*(f"Line {n}" for n in range(500)), "明天部署 3.12", *(f"More {n}" for n in range(500)))
    page.goto(server.url)
    page.get_by_role("searchbox").fill("部署")
    page.keyboard.press("Enter")
    expect(page.locator("mark")).to_have_text("部署")
    page.get_by_role("main").get_by_role("link", name="Tides").click()
    expect(page.locator("li[aria-current]")).to_contain_text("明天部署 3.12")
    expect(page.locator("li[aria-current]")).to_be_in_viewport()


def test_a_hit_opens_with_its_words_marked_and_in_view(db, talk, server, page):
    filler = "A line of filler.\n\n" * 700
    talk(*(f"Line {n}" for n in range(60)), f"{filler}in prompt", f"{filler}**in reply** {filler}")
    calls = json.loads(tool_calls("a", "terminal")) + json.loads(
        tool_calls("b", "write_file", content=f"{filler}部署窗口")
    )
    thought = f"{filler}in thought"
    db.add_message(
        "s", T + 70, "assistant", "Now.", tool_calls=json.dumps(calls), reasoning=thought
    )
    result = json.dumps({"output": f"{filler}in result\n{filler}"})
    db.add_message("s", T + 71, "tool", result, tool_call_id="a")
    db.add_message("s", T + 72, "tool", "Done", tool_call_id="b")
    db.add_message("s", T + 73, "assistant", "See [this](https://other.example/in-address).")
    db.compact("s", T + 80, head=0, tail=1, summary=f"{filler}in summary")
    talk(*(f"More {n}" for n in range(60)))
    db.add_message("s", T + 200, "assistant", "", tool_calls=tool_calls("c", "todo", a="in call"))
    page.goto(f"{server.url}/search")
    places = "prompt", "reply", "thought", "result", "summary", "call"
    for number, words in enumerate([*(f"in {each}" for each in places), "部署窗口", "in-address"]):
        page.set_viewport_size({"width": (1280, 390)[number % 2], "height": 800})
        go(page, f'/search?q="{words}"')
        page.locator(".hit").click()
        mark = page.locator("[aria-current] mark")
        expect(mark).to_have_text(words)
        settle(page)
        expect(mark).to_be_in_viewport()


def test_a_search_goes_on_by_itself_until_it_has_looked_everywhere(talk, server, page):
    talk(*["潮汐"] * 10)
    # Short pages stand in for those of a scan that ran out of time.
    page.route("**/api/search?*", lambda route: route.continue_(url=f"{route.request.url}&limit=3"))
    page.goto(f"{server.url}/search?q=潮汐")
    expect(page.locator(".hit")).to_have_count(10)
    expect(page.get_by_text("10 matches", exact=True)).to_be_visible()
    expect(page.get_by_role("button", name="Next")).to_have_count(0)


def test_a_message_is_shown_as_typed_has_a_link_and_outlasts_a_dead_one(
    db, talk, server, page, browser_errors
):
    typed = "2*3*4 in __init__.py at C:\\Users\\me\\_x\n# not a heading"
    first = talk(typed)
    db.add_message("s", T + 1, "assistant", "", tool_calls=tool_calls("c", "terminal", cmd="ls"))
    page.goto(f"{server.url}/conversations/s?message=999")
    expect(page.locator(".transcript .notice")).to_contain_text("not in this conversation")
    assert page.locator(".turn.user p").text_content() == typed
    assert "404" in browser_errors.pop()

    page.locator(".tool summary").click()
    expect(page.locator(".tool pre")).to_have_text(["cmd: ls"])
    db.add_message("s", T + 2, "tool", "buoys.txt", tool_call_id="c")
    expect(page.locator(".tool pre")).to_have_text(["cmd: ls", "buoys.txt"])

    page.locator(".turn.user").get_by_role("link").click()
    expect(page).to_have_url(re.compile(f"message={first}$"))
    expect(page.locator("li[aria-current]")).to_contain_text("2*3*4")

    page.get_by_role("button", name="Context budget").click()
    expect(page.get_by_role("main")).to_contain_text("cannot say when a compaction is due")
    expect(page.locator(".stats")).to_contain_text("model.context_length")


def test_the_model_sees_the_head_the_summary_and_the_tail(db, talk, server, page):
    talk("Head", "Gone", "Gone too", "Tail")
    db.compact("s", T + 3.5, head=1, tail=1, summary="The gist")
    page.goto(f"{server.url}/conversations/s")
    expect(page.locator(".turn p")).to_have_text(["Head", "Gone", "Gone too", "Tail"])
    expect(page.locator(".divider")).to_contain_text(re.compile("2 entries summarised · .+ → "))
    page.get_by_role("button", name="What the model sees").click()
    expect(page.locator(".turn")).to_contain_text(["Head", "The gist", "Tail"])
    expect(page.locator(".turn")).to_have_count(3)


def test_tools_injected_turns_and_undone_ones_do_not_read_as_the_user(db, talk, server, page):
    talk("[Heartbeat — recurring instruction, fires every 30m]\nCheck the buoys")
    db.add_message(
        "s", T + 1, "assistant", "", tool_calls=tool_calls("c", "terminal", command="ls")
    )
    result = json.dumps({"output": "No such buoy", "exit_code": 2})
    db.add_message("s", T + 2, "tool", result, tool_call_id="c", tool_name="terminal")
    db.add_message("s", T + 3, "assistant", "Taken back", active=0)
    page.goto(f"{server.url}/conversations/s")
    expect(page.locator(".turn.injected")).to_contain_text("Heartbeat")
    expect(page.locator(".turn.user")).to_have_count(0)
    expect(page.locator(".turn", has_text="Taken back")).to_contain_text("Undone")
    expect(page.locator("aside")).to_contain_text(re.compile("terminal.*failed"))
    expect(page.locator(".tool pre")).to_have_count(0)
    page.locator(".tool summary").click()
    expect(page.locator(".tool pre").last).to_contain_text("No such buoy")


def test_a_huge_message_is_cut_and_an_image_is_never_fetched(talk, server, page):
    talk("![chart](https://other.example/a.png) <b>bold</b>", "word " * 340_000 + "FINIS")
    page.goto(f"{server.url}/conversations/s")
    expect(page.locator(".turn.user")).to_contain_text("<b>bold</b>")
    expect(page.locator("main img")).to_have_count(0)
    expect(page.locator(".turn.assistant")).not_to_contain_text("FINIS")
    page.get_by_role("button", name="Show all 1,700,005 characters").click()
    expect(page.locator(".turn.assistant")).to_contain_text("FINIS")


def test_the_budget_names_its_sources_and_the_preview_follows_its_values(home, talk, server, page):
    write(home / "config.yaml", "model: {default: m, context_length: 200000}")
    talk(*(f"Line {n} " + "x" * 4000 for n in range(30)))
    for number, size in enumerate((100_000, 120_000), 1):
        call = f"API call #{number}: model=m provider=p in={size} out=1 total={size + 1}"
        append_log(home, log_line("s", call))
    page.goto(f"{server.url}/conversations")
    page.get_by_role("link", name="120K / 150K").click()
    expect(page.locator(".stats")).to_contain_text("Measured: the last call in the log")
    expect(page.locator(".stats")).to_contain_text("From config.yaml")
    expect(page.locator("canvas")).to_be_visible()
    page.get_by_role("button", name="Fixed policy").click()
    page.get_by_label("Keep the last").fill("4")
    expect(page.get_by_role("main")).to_contain_text(re.compile("Summarised\\s*26 messages"))


def test_an_ink_transcript_is_followed_without_a_hermes_home(home, tmp_path, serve, page):
    home.rmdir()
    chat = tmp_path / "work/.ink/runtime/repl/chat-1.jsonl"
    event = {"ts": "2026-01-05T12:00:00Z", "type": "user", "content": "Hello, ink"}
    write(chat, json.dumps(event) + "\n")
    page.goto(f"{serve('--ink-dir', tmp_path / 'work').url}/conversations")
    page.get_by_role("link", name="Hello, ink").click()
    expect(said(page, "Hello, ink")).to_be_visible()
    with chat.open("a") as file:
        file.write(json.dumps(event | {"type": "assistant", "content": "Hello back"}) + "\n")
    expect(said(page, "Hello back")).to_be_visible()


def test_filters_and_order_live_in_the_url_and_back_undoes_them(demo, page):
    page.goto(f"{demo.url}/conversations")
    sources = page.locator("tbody td:nth-child(2)")
    page.get_by_label("Source").select_option("slack")
    expect(sources.first).to_have_text("slack")
    expect(sources.filter(has_not_text="slack")).to_have_count(0)
    page.get_by_role("button", name="Cost").click()
    page.reload()
    costliest = demo.items("conversations", source="slack", sort="cost_usd", subagents=False)[0]
    page.locator("tbody a").first.click()
    expect(page.get_by_role("main")).to_contain_text(costliest["id"])
    for _ in range(3):
        page.go_back()
    expect(page.get_by_label("Source")).to_have_value("")

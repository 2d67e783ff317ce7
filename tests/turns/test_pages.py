import re
import time
from typing import get_args

from playwright.sync_api import expect

from hermes_watch.features.turns.timing import StepKind
from hermes_watch.hermes.messages.tool_targets import ActivityKind
from tests.support.browser import MARKUP, go, panel, settle
from tests.support.server import eventually
from tests.support.turns import Chat


def span_of(step):
    """Returns where a step's bar starts and ends, in hundredths of its track."""
    bar, track = step.locator(".track i").bounding_box(), step.locator(".track").bounding_box()
    edges = bar["x"], bar["x"] + bar["width"]
    return [round(100 * (edge - track["x"]) / track["width"]) for edge in edges]


def delegating_chat(home, db):
    """Its first turn takes 20 seconds, and its second fails. Many quick ones follow."""
    chat = Chat(home, db, title="Tides")
    chat.ask("Find the silent buoy")
    chat.fail(1, back_off_s=3)
    chat.model(2, latency_s=6)
    chat.run("terminal", {"exit_code": 2}, command=f"make {MARKUP}")
    chat.call(("delegate_task", {"goal": "Ask each buoy"}))
    child = Chat(home, db, "child", time.time() - chat.now - 0.5, "subagent", parent_session_id="s")
    child.now = chat.now - 9
    child.ask("Ask each buoy")
    child.run("read_file", seconds=4, path="buoys.txt")
    child.answer()
    chat.result(9)
    chat.answer()
    chat.ask("Try again")
    chat.fail(1, status=401)
    chat.log("Non-retryable client error: HTTP 401: Bad key")
    for number in range(120):
        chat.ask(f"Quick {number}")
        chat.answer(1)
    return chat


def test_the_list_leads_to_a_waterfall_far_up_in_its_transcript(home, db, serve, page):
    chat = delegating_chat(home, db)
    server = serve()
    page.goto(f"{server.url}/activity/turns")
    rows = page.locator("tbody tr")
    expect(rows.first).to_contain_text("Quick 119")
    expect(page.get_by_role("main")).to_contain_text("hermes-watch plugin install")
    page.get_by_role("button", name="Failed").click()
    expect(rows).to_have_text([re.compile("Try again.*Failed.*HTTP 401: Bad key")])
    page.go_back()
    page.get_by_role("button", name="Costliest").click()
    expect(rows.first).to_contain_text("$0.40")
    page.get_by_role("button", name="Slowest").click()
    expect(rows.first).to_contain_text("model 6stools 10sretries 4s20s")
    rows.first.get_by_role("link").click()

    steps = page.locator("li.step")
    expect(steps).to_contain_text(
        [
            "RetryHTTP 429: Nofailed · 4s",
            "Model$0.10 · 1K in, 100 out · large2s",
            "Model",
            f"terminalmake {MARKUP} · exit 2failed · 1s",
            "Model",
            "delegate_task",
            "Subagent$0.20 · Ask each buoy7s",
            "Model",
            "read_filebuoys.txt4s",
            "Model",
            "Model",
        ]
    )
    expect(page.locator("li.step[data-depth='1']")).to_have_count(3)
    expect(page.locator("li[aria-current] .turn.user")).to_contain_text("Find the silent buoy")
    expect(steps.last).to_be_in_viewport()
    assert [span_of(steps.nth(place)) for place in (0, 8, 10)] == [[0, 20], [55, 75], [90, 100]]
    expect(page.locator(".tool summary").first).to_contain_text(f"make {MARKUP}exit 2failed")

    # A waterfall stays open while its row is out of sight, and so is not drawn.
    page.get_by_role("button", name="Jump to the latest").click()
    expect(page.locator(".timing > summary").last).to_contain_text("1s$0.10")
    expect(steps).to_have_count(0)
    page.locator(".scroller").evaluate("list => list.scrollTo(0, 0)")
    steps.get_by_role("link", name="read_file").click()
    expect(page.locator("h1")).to_have_text("Ask each buoy")

    other = server.column("turns", "id", conversation="child")[0]
    go(page, f"{server.url}/conversations/s?turn={other}")
    expect(page.locator(".transcript")).to_contain_text("The linked turn is not in this")
    expect(page.locator(".turn.user").last).to_contain_text("Quick 119")

    # A waterfall that is taller than the transcript opens at its top, and stays there as it grows.
    chat.now = time.time() - 100
    chat.ask("Read everything")
    for _ in range(20):
        chat.model(1)
    chat.call(("terminal", {"command": "make"}))
    line = page.locator(".timing", has_text="Running")
    expect(line).to_contain_text("$2.10")
    line.locator("summary").click()
    expect(steps.first).to_be_in_viewport()
    settle(page)
    place = steps.first.bounding_box()
    chat.result(1)
    expect(steps).to_have_count(23)
    assert steps.first.bounding_box() == place


def test_now_and_the_waterfall_follow_a_turn_until_it_ends(home, db, serve, page):
    chat = Chat(home, db, ago_s=100, title="Tides")
    chat.ask("Clean up")
    chat.call(("terminal", {"command": "make"}))
    server = serve()
    page.goto(server.url)
    now = panel(page, "Now")
    expect(now).to_contain_text(re.compile(r"Tidesterminalmakefor [12]m"))
    expect(now).to_contain_text("hermes-watch plugin install")
    chat.result(1)
    chat.answer()

    chat.has_plugin = True
    chat.ask("And the rest")
    expect(now).to_contain_text("waiting for the model")
    reader = page.context.new_page()
    reader.goto(server.url + now.locator(".waiting-on").get_attribute("href"))
    outcomes = reader.locator("li.step .outcome")
    expect(outcomes).to_contain_text(["running"])

    chat.call(("terminal", {"command": "rm -rf build"}))
    called_at, chat.now = chat.now, time.time()
    chat.report("approval_asked", call_id=chat.call_id, command="rm -rf build")
    expect(now).to_contain_text("Waiting for youto approverm -rf build")
    expect(now).not_to_contain_text("plugin install")
    expect(reader.locator(".transcript footer")).to_contain_text("Waiting for you")
    expect(outcomes).to_contain_text(["1s", "waiting", "waiting"])
    expect(reader.locator(".tool .outcome")).to_have_text(["ok · 1s", "waiting"])
    go(page, f"{server.url}/activity")
    expect(page.locator(".action .outcome")).to_have_text(["waiting", "ok"])
    page.go_back()
    # The time runs on with no write to the home.
    expect(outcomes.last).not_to_have_text(outcomes.last.text_content())

    chat.now = time.time()
    chat.report("approval_answered", call_id=chat.call_id, outcome="once")
    chat.result(0.1, logged_s=chat.now + 0.1 - called_at)
    chat.answer(0.1)
    expect(outcomes).to_contain_text(["1s", "1m", "approved", "0.1s"])
    expect(now).to_contain_text("No turn is in progress")

    # Hermes 0.13 stores a turn's messages only when it ends.
    chat.now = time.time()
    chat.log("conversation turn: session=s history=0 msg='One more'")
    expect(reader.locator(".turn.injected")).to_contain_text("has not stored: One more")
    expect(reader.locator(".timing > summary").last).to_contain_text("Running")
    expect(outcomes).to_have_count(4)


def test_the_demo_has_every_kind_of_step_ending_and_activity(demo):
    # Turns rest on activity and costs. Asked in this order, no request waits for all three scans.
    assert all(demo.items("activity", kind=kind, limit=1) for kind in get_args(ActivityKind))
    assert demo.items("costs")
    [waiting] = eventually(lambda: demo.items("turns", state="waiting_for_user"))
    assert waiting["waiting_on"]["kind"] == "approval"
    slowest = demo.column("turns", "id", sort="duration_s", limit=10)
    steps = [step for each in slowest for step in demo.get(f"turns/{each}")["steps"]]
    assert {step["kind"] for step in steps} == set(get_args(StepKind))
    assert demo.column("turns", "prompt", state=["failed", "interrupted"]) == [
        "Now import the whole of last year again",
        "Will it freeze tonight?",
    ]

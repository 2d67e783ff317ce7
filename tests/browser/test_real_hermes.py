"""The main job, end to end: the real Hermes works, and open pages follow with no reload."""

from playwright.sync_api import expect

from tests.support.browser import panel
from tests.support.homes import make_repository
from tests.support.model_server import USD_PER_CALL, tool_call
from tests.support.server import PATIENCE_S, eventually

PROMPT = "Remember when the tide turns"
WAIT_FOR_GO = "for _ in $(seq 120); do [ -e go ] && break; sleep 1; done"
ENTRY = "The tide turns at <b>noon</b>."


def test_a_turn_appears_as_it_happens(hermes, server, page, tmp_path):
    pages = {"": page} | {name: page.context.new_page() for name in ("memory", "costs")}
    for name, tab in pages.items():
        tab.goto(f"{server.url}/{name}")
        expect(tab.locator(".live-mark")).to_have_text("Live")
        tab.evaluate("window.notReloaded = true")
    now, rss = panel(page, "Now"), panel(page, "Live RSS")
    # The conversation also gets a row as the fullest, at a moment that the test cannot know.
    turn = now.get_by_role("listitem").filter(has_not_text="Fullest context")
    expect(now).to_contain_text("No turn is in progress")

    process = hermes.start("chat", "-q", PROMPT, cwd=make_repository(tmp_path / "tides"))
    expect(turn).to_contain_text("waiting for the model")
    expect(turn).to_contain_text(PROMPT)
    expect(rss.locator(".legend li", has_text="CLI").first).to_contain_text(" MB")
    eventually(lambda: server.by("pid", "memwatch").get(process.pid, {}).get("peak_kb", 0) > 30_000)
    trace = server.by("pid", "memwatch")[process.pid]
    assert (trace["role"], trace["profile"]) == ("cli", "default")

    reader = pages["transcript"] = page.context.new_page()
    reader.goto(server.url + turn.get_by_role("link", name=PROMPT).get_attribute("href"))
    reader.evaluate("window.notReloaded = true")
    expect(reader.locator(".turn.user")).to_contain_text(PROMPT)

    hermes.model.replies.put(tool_call("memory", action="add", target="memory", content=ENTRY))
    expect(pages["memory"].get_by_role("listitem")).to_have_text(ENTRY)
    expect(pages["costs"].locator(".stats dd").first).to_have_text(f"${USD_PER_CALL}")

    hermes.model.replies.put(tool_call("terminal", command=WAIT_FOR_GO))
    expect(turn.get_by_role("code")).to_have_text("terminal")
    expect(rss.locator(".legend")).to_contain_text("Shell")
    expect(reader.locator(".tool code")).to_have_text(["memory", "terminal"])
    expect(reader.locator(".tool .outcome")).to_contain_text(["ok", "running"])
    (tmp_path / "tides/go").touch()
    expect(reader.locator(".tool .outcome")).to_contain_text(["ok", "ok"])

    hermes.model.replies.put({"content": "Noted."})
    assert process.wait(2 * PATIENCE_S) == 0
    expect(now).to_contain_text("No turn is in progress")
    expect(pages["costs"].locator(".stats dd").first).to_have_text(f"${3 * USD_PER_CALL:.2f}")
    expect(reader.locator(".turn.assistant").last).to_contain_text("Noted.")
    expect(reader.locator(".context-bar")).to_contain_text("20K")
    eventually(lambda: server.column("projects", "name") == ["tides"])
    assert all(tab.evaluate("window.notReloaded") for tab in pages.values())

"""Markup in everything that the agent or its users write, on every page."""

import json
import time
from contextlib import closing

from playwright.sync_api import expect

from hermes_watch.demo.database import StateWriter, declare_project, tool_calls
from hermes_watch.demo.files import iso, write, write_json, write_memory
from hermes_watch.hermes.sessions.usage import Counters
from tests.support.browser import go, settle, wait_until
from tests.support.homes import append_log, append_trace, job, log_line, write_jobs, write_skill
from tests.support.routes import PAGES

MARKUP = "<img class=planted src=x onerror=alert(1)>"
TEXT = (
    f"{MARKUP}<script class=planted>alert(1)</script> "
    "[a](javascript:alert(1)) ![b](https://other.example/b.png)"
)


def plant(home):
    now = time.time()
    with closing(StateWriter(home / "state.db")) as db:
        db.start_session("s", now, MARKUP, title=TEXT, model=MARKUP, cwd=f"/{MARKUP}")
        db.add_message("s", now, "user", TEXT)
        calls = tool_calls("c", MARKUP, command=TEXT)
        db.add_message("s", now, "assistant", TEXT, reasoning=TEXT, tool_calls=calls)
        db.add_message("s", now, "tool", json.dumps({"error": TEXT}), tool_call_id="c")
        db.add_usage("s", now, MARKUP, Counters(1, 1000, 100), MARKUP)
    write_memory(home, "MEMORY.md", [TEXT])
    write(home / "SOUL.md", TEXT)
    write_skill(home, "odd", f"name: odd\ndescription: '{TEXT}'", TEXT)
    failed = {"last_status": "error", "last_error": TEXT, "last_run_at": iso(now), "prompt": TEXT}
    write_jobs(home, job("j", **failed) | {"name": TEXT})
    write(home / "cron/output/j/2026-01-05_12-00-00.md", f"# Cron Job: j\n\n## Response\n{TEXT}")
    append_log(home, log_line("s", TEXT, time.strftime("%Y-%m-%d %H:%M:%S"), "ERROR"))
    append_trace(home, MARKUP, [(now - 9 + second, 90_000) for second in range(9)])
    declare_project(home / "projects.db", TEXT, [home.parent], TEXT)
    write_json(home / "gateway_state.json", {"gateway_state": "stopped", "exit_reason": TEXT})


def test_on_every_page(home, serve, page):
    plant(home)
    server, requested = serve(), []
    page.on("request", lambda request: requested.append(request.url))
    lists = [f"{name}?q=planted" if name == "search" else name for name in sorted(PAGES)]
    page.goto(server.url)
    for path in [*lists, "conversations/s", "skills/odd", "cron/j", f"processes/{MARKUP}"]:
        go(page, f"{server.url}/{path}")
        settle(page)
        expect(page.get_by_role("main")).to_contain_text(MARKUP)
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        expect(page.locator(".planted, main :is(img, [href^=javascript])")).to_have_count(0)
    assert [url for url in requested if not url.startswith(server.url)] == []


def test_markup_that_got_in_could_neither_run_nor_call_out(server, page, browser_errors):
    page.goto(server.url)
    elsewhere = server.url.replace("127.0.0.1", "localhost")
    markup = f'<img src="{elsewhere}/healthz" onerror="window.ran = true">'
    page.evaluate("markup => document.body.insertAdjacentHTML('beforeend', markup)", markup)
    wait_until(page, lambda: len(browser_errors) >= 2)
    assert page.evaluate("window.ran") is None
    assert all("Content Security Policy" in error for error in browser_errors)
    browser_errors.clear()

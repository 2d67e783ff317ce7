"""A tab stays open for weeks, and goes from page to page without loading again."""

import time

from playwright.sync_api import expect

from tests.support.browser import go
from tests.support.cron import save
from tests.support.homes import append_log, job, log_line, write_jobs
from tests.support.server import eventually

TRACK_ANSWERS = """
    const parse = Response.prototype.json;
    window.answers = [];
    Response.prototype.json = async function () {
        const answer = await parse.call(this);
        if (this.url.includes("/api/logs")) answers.push(new WeakRef(answer));
        return answer;
    };
"""
LOOKS = """element => [element, element.firstChild].map(getComputedStyle)
    .map(style => [style.borderTop, style.padding])"""


def test_answers_to_old_questions_are_let_go(home, server, page):
    append_log(home, *(log_line("s", f"word{number}.") for number in range(70)))
    page.add_init_script(TRACK_ANSWERS)
    page.goto(f"{server.url}/logs")
    for number in range(70):
        go(page, f"/logs?q=word{number}.")
        expect(page.locator(".log pre")).to_have_text([f"agent.conversation_loop word{number}."])
    assert page.evaluate("answers.length") >= 70

    def most_are_gone():
        page.request_gc()
        return page.evaluate("answers.filter(answer => answer.deref()).length") < 50

    # SWR's timer for a slow load holds each answer for three seconds.
    eventually(most_are_gone)


def test_one_page_s_styles_do_not_change_another(home, db, server, page):
    db.start_session("s", time.time(), "cli")
    db.add_message("s", time.time(), "assistant", "Done.", reasoning="First look.")
    write_jobs(home, job("a"))
    save(home, time.time() - 60)
    page.goto(f"{server.url}/conversations/s")
    reasoning = page.locator("details.reasoning")
    at_first = reasoning.evaluate(LOOKS)
    go(page, "/cron/a")
    expect(page.get_by_text("The prompt as it was sent")).to_be_visible()
    go(page, "/conversations/s")
    assert reasoning.evaluate(LOOKS) == at_first

import re
import time
from contextlib import closing

import pytest
from playwright.sync_api import expect

from hermes_watch.demo.database import StateWriter
from hermes_watch.demo.files import write_memory
from tests.support.browser import wait_until
from tests.support.homes import job, write_jobs, write_skill
from tests.support.server import run_server


@pytest.fixture(scope="module")
def furnished(tmp_path_factory):
    """The tests only read this home, so they share its server."""
    root = tmp_path_factory.mktemp("keyboard").resolve()
    home = root / "hermes"
    with closing(StateWriter(home / "state.db")) as db:
        for number, title in enumerate(["Tide tables", "Heat pumps"]):
            db.start_session(f"s{number}", time.time() - number, "cli", title=title)
            db.add_message(
                f"s{number}", time.time() - number, "user", f"Zebrafinch number {number}"
            )
    write_jobs(home, job("Nightly backup"))
    write_skill(home, "tools/plot-csv")
    with run_server("--home", home, "--state-dir", root / "state", may_fork=True) as server:
        yield server


@pytest.fixture
def opened(furnished, page):
    page.goto(f"{furnished.url}/conversations")
    expect(page.locator("tbody tr")).to_have_count(2)
    return page


@pytest.mark.parametrize(
    ("typed", "heading"),
    [
        ("proces", "Processes"),
        ("tide", "Tide tables"),
        ("nightly", "Nightly backup"),
        ("plot-", "plot-csv"),
        ("zebrafinch 1", "Heat pumps"),
    ],
)
def test_the_palette_leads_to_pages_items_and_messages(opened, typed, heading):
    opened.keyboard.press("Control+k")
    opened.keyboard.type(typed)
    options = opened.get_by_role("dialog").get_by_role("option", selected=True)
    chosen = options.filter(has_not_text="Search everything")
    expect(chosen).to_contain_text(re.compile(".*".join(typed.split()), re.IGNORECASE))
    opened.keyboard.press("Enter")
    expect(opened.locator("h1")).to_have_text(heading)
    expect(opened.get_by_role("dialog")).to_have_count(0)


def test_j_and_k_move_through_a_list_but_not_while_typing(opened):
    for key in "jjjk":
        opened.keyboard.press(key)
    expect(opened.get_by_role("link", name="Tide tables")).to_be_focused()
    opened.keyboard.type("/jk?")
    expect(opened.get_by_label("Search everything")).to_have_value("jk?")


def test_the_keys_are_listed_and_escape_gives_the_focus_back(opened):
    opened.keyboard.type("j?")
    expect(opened.get_by_role("dialog", name="Keys")).to_contain_text("Next row")
    opened.keyboard.press("Escape")
    expect(opened.get_by_role("link", name="Tide tables")).to_be_focused()


def test_after_a_sleep_the_page_leaves_its_silent_socket_and_catches_up(home, server, page):
    sockets = []
    page.clock.install()
    page.route_web_socket(f"ws{server.url[4:]}/ws", lambda socket: sockets.append(socket))
    write_memory(home, "MEMORY.md", ["Before the sleep"])
    page.goto(f"{server.url}/memory")
    expect(page.get_by_role("main")).to_contain_text("Before the sleep")
    wait_until(page, lambda: sockets)
    write_memory(home, "MEMORY.md", ["During the sleep"])
    page.clock.fast_forward("01:00:00")
    expect(page.locator(".entries").first).to_contain_text("During the sleep")
    wait_until(page, lambda: len(sockets) == 2)

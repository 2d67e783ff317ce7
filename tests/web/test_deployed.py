"""The page where people run it: behind nginx, with a token, and on mounts that give no events."""

import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from itertools import count

import pytest
from playwright.sync_api import expect

from hermes_watch.demo.files import write, write_memory
from tests.support.browser import settle
from tests.support.confined import without_file_watches
from tests.support.homes import CHECKOUT
from tests.support.server import end, eventually, run_server

TOKEN = "open-sesame"
NGINX = """
daemon off; master_process off; pid nginx.pid; events {{}}
http {{
    access_log access.log;
    client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp;
    uwsgi_temp_path temp; scgi_temp_path temp;
    server {{ listen 127.0.0.1:{port}; {locations} }}
}}
"""


@contextmanager
def nginx(folder, locations):
    program = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("No nginx was found.")
    with socket.socket() as held:
        # While we hold the port without listening, nginx can take it and no other test can.
        held.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        held.bind(("127.0.0.1", 0))
        port = held.getsockname()[1]
        write(folder / "nginx.conf", NGINX.format(port=port, locations=locations))
        command = [program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]
        with subprocess.Popen(command) as process:
            try:
                eventually((folder / "nginx.pid").exists)
                yield port
            finally:
                end(process)


def sign_in(page, token):
    page.get_by_label("Token").fill(token)
    page.get_by_role("button", name="Sign in").click()


def forgive(browser_errors, *causes):
    browser_errors[:] = [e for e in browser_errors if not any(each in str(e) for each in causes)]


@pytest.mark.parametrize("strips", [False, True], ids=["as shipped", "stripping path and host"])
def test_behind_nginx_under_a_sub_path(home, db, serve, page, browser_errors, tmp_path, strips):
    write_memory(home, "MEMORY.md", ["before"])
    db.start_session("a/b", time.time(), "cli", title="Tides")
    server = serve("--base-path=/hermes", "--allowed-host=watch.test", f"--token={TOKEN}")
    upstream = server.url.removesuffix("/hermes") + "/" * strips
    locations = (CHECKOUT / "deploy/nginx.conf").read_text()
    locations = locations.replace("http://127.0.0.1:9330", upstream)
    if strips:
        locations = locations.replace("proxy_set_header Host $http_host;", "")
    with nginx(tmp_path / "nginx", locations) as port:
        site = f"http://watch.test:{port}/hermes"
        page.goto(f"{site}/memory?profile=default")
        sign_in(page, "wrong")
        expect(page.get_by_role("alert")).to_contain_text("not this server's token")
        sign_in(page, TOKEN)
        expect(page.get_by_role("listitem")).to_have_text("before")
        assert page.url == f"{site}/memory?profile=default"
        assert page.evaluate("document.cookie") == ""

        # This page has no timer: only the WebSocket can bring the change.
        expect(page.locator(".live-mark")).to_have_text("Live")
        write_memory(home, "MEMORY.md", ["after"])
        expect(page.get_by_role("listitem")).to_have_text("after")

        curl = page.locator(".curl pre").text_content().splitlines()[0]
        environment = os.environ | {"HERMES_WATCH_TOKEN": TOKEN}
        local = f" --silent --noproxy '*' --resolve watch.test:{port}:127.0.0.1"
        assert b'["after"]' in subprocess.check_output(curl + local, shell=True, env=environment)

        page.goto(site)
        page.get_by_role("navigation").get_by_role("link", name="Conversations").click()
        page.get_by_role("link", name="Tides").click()
        page.reload()
        expect(page.locator("main h1")).to_have_text("Tides")
        page.close()
    log = (tmp_path / "nginx/access.log").read_text()
    assert (TOKEN in log, '"GET /hermes/ws HTTP/1.1" 101' in log) == (False, True)
    forgive(browser_errors, "401")


def test_an_open_page_asks_again_when_the_token_has_changed(serve, page, browser_errors, held_port):
    server = serve(f"--token={TOKEN}", "--port", held_port)
    page.goto(server.url)
    sign_in(page, TOKEN)
    expect(page.locator("main h1")).to_have_text("Overview")
    # A first request that is cut off is another error than a refused connection.
    settle(page, is_live=True)
    server.stop()
    serve("--token=another", "--port", held_port)
    expect(page.locator("main h1")).to_have_text("Sign in to hermes-watch")
    page.close()
    forgive(browser_errors, "401", "WebSocket", "ERR_CONNECTION")


def test_a_home_that_changes_without_events_gets_a_hint(home, page, tmp_path):
    write_memory(home, "MEMORY.md", ["0"])
    # A write through another name raises no event in this folder, as on a network mount.
    os.link(home / "memories/MEMORY.md", elsewhere := tmp_path / "elsewhere")
    with run_server("--home", home, log=(log := tmp_path / "log"), may_fork=True) as server:
        page.goto(f"{server.url}/memory")
        for number in range(1, 9):
            write(home / "SOUL.md", f"Heard {number}")
            expect(page.get_by_role("main")).to_contain_text(f"Heard {number}")
        assert server.get("status")["event_trouble"] is None
        numbers = count()
        eventually(
            lambda: elsewhere.write_text(str(next(numbers))) and "--poll" in log.read_text(), 60
        )
        expect(page.get_by_role("main")).to_contain_text("Start hermes-watch with --poll")
        page.close()
    [line] = log.read_text().splitlines()
    assert "MEMORY.md changes without file events" in line


def test_without_watches_it_polls_and_says_why(home, page, tmp_path):
    log = tmp_path / "log"
    with run_server("--home", home, command=without_file_watches(), log=log) as server:
        page.goto(f"{server.url}/memory")
        expect(page.get_by_role("main")).to_contain_text("raise fs.inotify.max_user_watches")
        write_memory(home, "MEMORY.md", ["found"])
        expect(page.get_by_role("listitem")).to_have_text("found")
        page.close()
    [line] = log.read_text().splitlines()
    assert "max_user_watches" in line

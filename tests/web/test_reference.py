"""The page at /docs."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest
from websockets.sync.client import connect

from tests.support.full_home import build_full_home
from tests.support.routes import api_document, documented_routes
from tests.support.server import PATIENCE_S

pytestmark = pytest.mark.slow

BASE_PATH = "/agent/watch"


def commands(page):
    """By the id of each section."""
    found = re.findall(r'<section class="card" id="(\w+)">(.*?)</section>', page, re.DOTALL)
    shown = ((name, re.search(r'<pre class="command">([^<]+)', body)) for name, body in found)
    return {name: html.unescape(command[1]) for name, command in shown if command}


def operations():
    paths = api_document()["paths"]
    return [operation for methods in paths.values() for operation in methods.values()]


def test_every_route_and_parameter_has_a_description():
    for operation in operations():
        for described in (operation, *operation.get("parameters", ())):
            assert described.get("description"), (operation["operationId"], described)


def test_the_page_has_every_route_socket_and_field_and_no_dead_link(demo):
    page = demo.http.get("/docs").text
    routes = documented_routes()
    assert {"/ws", "/api/memory"} <= routes
    assert routes == set(re.findall(r"</span> <code>(/[^<]*)</code></h3>", page))
    schemas = demo.http.get("/openapi.json").json()["components"]["schemas"]
    fields = {name for schema in schemas.values() for name in schema.get("properties", ())}
    assert fields - set(re.findall(r"<dt><code>(?:items\[]\.)?(\w+)<", page)) == {"items"}
    ids = re.findall(r' id="(\w+)"', page)
    assert len(ids) == len(set(ids))
    assert set(re.findall(r'href="#(\w+)"', page)) <= set(ids)
    assert "<script" not in page


needs_tools = pytest.mark.skipif(
    not (os.environ.get("CI") or (shutil.which("curl") and shutil.which("jq"))),
    reason="needs curl and jq",
)


def run_examples(server, headers):
    page = server.http.get("/docs").text
    for link in set(re.findall(r'(?:href|src)="([^#"]+)"', page)):
        assert server.http.get(link.removeprefix(BASE_PATH)).status_code == 200
        assert link.startswith(f"{BASE_PATH}/")
    examples = commands(page)
    for operation in operations():
        command = examples.pop(operation["operationId"])
        assert f"{server.url}/" in command
        shell = ["sh", "-ec", f"{command} --fail"]
        assert subprocess.check_output(shell, timeout=PATIENCE_S), command
    sockets = {name: command.split('"')[1] for name, command in examples.items()}
    with connect(sockets["changes_socket"], proxy=None, additional_headers=headers) as socket:
        for topic in json.loads(socket.recv(PATIENCE_S))["topics"]:
            assert f"<code>{topic}</code>" in page
    with connect(sockets["findings_socket"], proxy=None, additional_headers=headers) as socket:
        assert json.loads(socket.recv(PATIENCE_S)).keys() == {"critical", "warning", "info"}


@needs_tools
def test_every_example_works_on_the_demo_under_a_base_path(demo):
    run_examples(demo, {})


@needs_tools
def test_every_example_works_with_a_token_which_the_page_does_not_show(home, serve, monkeypatch):
    monkeypatch.setenv("HERMES_WATCH_TOKEN", token := "a-long-enough-token")
    build_full_home(home)
    server, headers = serve("--base-path", BASE_PATH), {"Authorization": f"Bearer {token}"}
    server.http.headers.update(headers)
    assert token not in server.http.get("/docs").text
    run_examples(server, headers)

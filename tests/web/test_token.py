"""Who is let in, once there is a token."""

import json
import os
import subprocess
import sys

import pytest
from websockets.exceptions import InvalidStatus

from hermes_watch.errors import SettingsError
from tests.support.homes import CHECKOUT
from tests.support.routes import api_document
from tests.support.server import COMMAND, PATIENCE_S, run_server

pytestmark = pytest.mark.slow

TOKEN = "correct horse+battery"
BEARER = {"Authorization": f"Bearer {TOKEN}"}


@pytest.fixture
def http(open_api, home):
    return open_api(home, token=TOKEN).http


@pytest.mark.parametrize("base_path", ["", "/hermes"])
def test_everything_but_the_health_check_needs_it(open_api, home, base_path):
    http = open_api(home, token=TOKEN, base_path=base_path).http
    routes = api_document()["paths"]
    asked = [(method, path) for path, methods in routes.items() for method in methods]
    others = "/", "/costs", "/openapi.json", "/assets/a.js", "/healthz/", "/api/healthz", "/nothing"
    for prefix in {"", base_path}:
        for method, path in [*asked, *(("get", path) for path in others)]:
            status = http.request(method, prefix + path).status_code
            assert status == (200 if path == "/healthz" else 401), path
        for path in "/", "/api/memory", "/metrics":
            assert http.get(prefix + path, headers=BEARER).status_code == 200


@pytest.mark.parametrize(
    "wrong",
    [
        {"headers": {"Authorization": f"Bearer {TOKEN[:-1]}"}},
        {"headers": {"Authorization": "Bearer "}},
        {"headers": {"Authorization": b"Bearer \xff"}},
        {"headers": {"Authorization": f"Basic {TOKEN}"}},
        {"headers": {"Cookie": b"hermes_watch_9330=\xff"}},
        {"params": {"token": TOKEN}},
    ],
)
def test_nothing_else_will_do(http, wrong):
    response = http.get("/api/memory", **wrong)
    assert (response.status_code, list(response.json())) == (401, ["detail"])


def test_signing_in_sets_a_cookie_and_returns_to_the_page(http, open_api, home):
    for form in b"token=wrong", b"", b"\xff", b"token=" + b"a" * 10**6:
        refused = http.post("/costs", content=form)
        assert (refused.status_code, "set-cookie" in refused.headers) == (401, False)
    page = "/skills/a%2Fb?profile=work&q=a+b"
    response = http.post(page, data={"token": TOKEN})
    assert (response.status_code, response.url.raw_path.decode()) == (200, page)
    cookie = response.history[0].headers["set-cookie"]
    assert ("HttpOnly" in cookie, "horse" in cookie) == (True, False)
    assert http.get("/api/status").json()["needs_token"]
    assert TOKEN not in http.get("/api/status").text + http.get("/api/system").text
    restarted = open_api(home, token="another").http
    assert restarted.get("/api/status", headers={"Cookie": cookie}).status_code == 401


def test_a_token_does_not_let_another_site_in(open_api, home):
    http = open_api(home, token=TOKEN, host="0.0.0.0", allowed_host=["box.example"]).http
    for headers, status in [
        ({"Host": "192.0.2.7:9330"}, 200),
        ({"Host": "box.example:9330", "Origin": "http://box.example:9330"}, 200),
        ({"Host": "box.example", "Origin": "https://box.example:8443"}, 200),
        ({"Host": "box.example:9330", "Origin": "http://box.example:8000"}, 403),
        ({"Host": "192.0.2.7:9330", "Origin": "http://192.0.2.8:9330"}, 403),
        ({"Host": "rebound.example:9330"}, 403),
    ]:
        assert http.get("/api/status", headers=BEARER | headers).status_code == status, headers


def test_an_app_for_another_address_cannot_be_made_without_one(open_api, home):
    with pytest.raises(SettingsError, match="token"):
        open_api(home, host="0.0.0.0")


def test_it_guards_the_websocket_serves_get_and_stays_out_of_the_log(home, tmp_path):
    config, log = tmp_path / "watch.toml", tmp_path / "log"
    config.write_text(f'token = "{TOKEN}"')
    with run_server("--home", home, "--config", config, log=log, may_fork=True) as server:
        with pytest.raises(InvalidStatus, match="403"), server.listen():
            pass
        with server.listen(additional_headers=BEARER):
            get = [*COMMAND, "get", "status", "--url", server.url]
            answer = subprocess.check_output([*get, "--config", config])
            assert json.loads(answer)["clients"] == 1
        assert "401" in subprocess.run(get, capture_output=True, text=True).stderr
        server.http.get("/api/nothing", params={"token": TOKEN})
        server.stop()
        assert "horse" not in server.process.stdout.read() + log.read_text()


BEYOND_LOOPBACK = """
import fcntl, json, socket, struct, subprocess, sys, httpx
# SIOCSIFFLAGS brings the namespace's loopback up, and SIOCSIFADDR gives it a second address.
with socket.socket() as s:
    fcntl.ioctl(s, 0x8914, struct.pack("16sH22x", b"lo", 0x41))
    fcntl.ioctl(s, 0x8916, struct.pack("16sH2x4B16x", b"lo:1", socket.AF_INET, 192, 0, 2, 7))
command = [sys.executable, "-m", "hermes_watch"]
with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
    try:
        token = (server.stdout.readline(), server.stdout.readline())[1].split()[-1]
        http = httpx.Client(base_url="http://192.0.2.7:9330", trust_env=False, timeout=30)
        answers = [
            http.get("/api/status", headers={"Authorization": f"Bearer {given}"}).status_code
            for given in ("none", token)
        ]
        exits = [
            subprocess.run(each, stdout=subprocess.DEVNULL).returncode
            for each in ([*command, "get", "status", "--token=" + token], sys.argv[1:])
        ]
        print(json.dumps([len(token), answers, exits]))
    finally:
        server.terminate()
"""


def test_a_bind_beyond_loopback_gets_a_new_one_and_dockers_health_check_passes():
    isolated = ["unshare", "--map-root-user", "--net"]
    if sys.platform != "linux" or subprocess.run([*isolated, "true"]).returncode:
        pytest.skip("Needs a network namespace, so that nothing is exposed.")
    dockerfile = (CHECKOUT / "Dockerfile").read_text()
    _, *check = json.loads(dockerfile.partition("    CMD ")[2].partition("\n")[0])
    output = subprocess.check_output(
        [*isolated, sys.executable, "-c", BEYOND_LOOPBACK, sys.executable, *check],
        env=os.environ | {"HERMES_WATCH_HOST": "0.0.0.0", "HERMES_WATCH_PORT": "9330"},
        timeout=3 * PATIENCE_S,
    )
    assert json.loads(output) == [32, [401, 200], [0, 0]]

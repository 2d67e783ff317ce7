import signal
import socket
import sys
from pathlib import Path

import psutil
import pytest
from typer.testing import CliRunner

from hermes_watch.cli import app
from hermes_watch.hermes.home import Home
from hermes_watch.settings import load_settings
from tests.support.forked import run_forked
from tests.support.homes import LIST_ROUTES
from tests.support.server import PATIENCE_S, eventually, run_demo, run_server


def test_a_flag_beats_a_variable_which_beats_the_file(tmp_path, monkeypatch):
    config = tmp_path / "watch.toml"
    config.write_bytes(b'\xef\xbb\xbfport = 1\r\nbase-path = "/file"\r\npoll = true\r\n')
    monkeypatch.setenv("HERMES_WATCH_CONFIG", str(config))
    monkeypatch.setenv("HERMES_WATCH_PORT", "2")
    monkeypatch.setenv("HERMES_WATCH_BASE_PATH", "/variable")
    monkeypatch.setenv("HERMES_WATCH_ALLOWED_HOST", "a.example, b.example")
    settings = load_settings(port=3, poll=None)
    assert (settings.port, settings.base_path, settings.poll) == (3, "/variable", True)
    assert settings.allowed_host == ["a.example", "b.example"]


def refusal(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)))
    assert result.exit_code == 2
    [line] = result.stderr.splitlines()
    return line


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"prot = 1", "prot: no such setting"),
        (b'port = "high"', "port: "),
        (b'host = "localhost:80"', "host: use an address or a name alone"),
        (b'token = ""', "token: use 1 to"),
        (b'allowed_host = ["https://a.example"]', "is not a host name"),
        (b"port = ", "not valid TOML"),
        ("port = 1".encode("utf-16"), "save it as UTF-8"),
    ],
)
def test_bad_settings_get_one_line_that_names_the_cause(tmp_path, content, cause):
    (tmp_path / "watch.toml").write_bytes(content)
    assert cause in refusal("--config", tmp_path / "watch.toml")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--prot 1", "No such option: --prot"),
        ("--port high", "--port"),
        ("--port 70000", "port: "),
        ("--home", "--home"),
        ("chekc", "chekc"),
        ("get", "Missing argument"),
        ("--config no-such.toml", "no-such.toml: No such file"),
    ],
)
def test_a_bad_flag_gets_one_line(arguments, cause):
    result = run_forked(*arguments.split())
    [line] = result.stderr.splitlines()
    assert (result.returncode, line.startswith("hermes-watch: "), cause in line) == (2, True, True)


def test_a_state_folder_inside_the_home_is_refused(home):
    assert "inside the Hermes home" in refusal(
        "--port=0", "--home", home, "--state-dir", home / "s"
    )
    assert list(home.iterdir()) == []


def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Try another --port" in refusal("--port", taken.getsockname()[1])


@pytest.mark.parametrize(
    ("variable", "root"),
    [
        (" ", ".hermes"),
        ("~/.hermes/profiles/work", ".hermes"),
        ("~/data", "data"),
        ("~/data/profiles/work", "data"),
    ],
)
def test_the_home_is_found_as_hermes_finds_it(tmp_path, monkeypatch, variable, root):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("HERMES_HOME", variable)
    assert Home.locate().root == tmp_path.resolve() / root


@pytest.mark.slow
def test_the_demo_fills_every_page_keeps_moving_and_cleans_up():
    with run_demo() as demo:
        status = demo.get("status")
        assert status["demo"]
        for route in LIST_ROUTES:
            assert (demo.get(route)["total"] > 0, demo.problems(route)) == (True, {})
        before = demo.get("costs")["overall"]["total_tokens"]
        eventually(lambda: demo.get("costs")["overall"]["total_tokens"] > before)
        roles = {"tui", "gateway", "mcp", "dashboard"}
        eventually(lambda: set(demo.column("memwatch", "role", live=True)) == roles)
        children = psutil.Process(demo.process.pid).children(recursive=True)
        assert demo.stop() == 0
    assert not Path(status["home"]).parent.exists()
    assert psutil.wait_procs(children, timeout=PATIENCE_S)[1] == []


STUCK_READS = """
import sys, threading, time
from hermes_watch.cli import main
from hermes_watch.core.core import Core

def stuck(*arguments, gather=Core.gather, **options):
    if "AnyIO" in threading.current_thread().name:
        print("reading", file=sys.stderr, flush=True)
        time.sleep(600)
    return gather(*arguments, **options)

Core.gather = stuck
main()
"""


@pytest.mark.slow
@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGTERM])
def test_stopping_during_a_slow_request_neither_waits_nor_crashes(home, tmp_path, interruption):
    log = tmp_path / "log"
    with (
        run_server("--home", home, command=[sys.executable, "-c", STUCK_READS], log=log) as server,
        socket.create_connection(("127.0.0.1", server.http.base_url.port)) as client,
    ):
        client.sendall(b"GET /api/memory HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n")
        eventually(log.read_text)
        server.process.send_signal(interruption)
        assert server.process.wait(PATIENCE_S) == 0
    assert "Traceback" not in log.read_text()

"""`hermes-watch check` and `hermes-watch get`."""

import json
import socket

import pytest

from tests.support.commands import run
from tests.support.findings import failed_job, fill_user_memory, only, tick
from tests.support.homes import write_jobs, write_skill


@pytest.fixture
def check(home, state_dir):
    return lambda *flags: run("check", "--home", home, "--state-dir", state_dir, *flags)


@pytest.mark.slow
def test_check_exits_with_the_gravest_finding(home, check):
    assert (check().exit_code, check().stdout) == (0, "All clear.\n")
    write_skill(home, "colon", "name: colon\ndescription: Use when: ever")
    assert (check().exit_code, check().stdout.split()[0]) == (0, "info")
    tick(home)
    write_jobs(home, failed_job("a\x1b[2Jb", id="a"))
    warned = check()
    assert warned.exit_code == 1
    assert "$ hermes cron run a\n" in warned.stdout
    assert "[2Jb" in warned.stdout
    assert "\x1b" not in warned.stdout
    tick(home, 900)
    assert check().exit_code == 2


@pytest.mark.slow
def test_check_prints_the_route_s_json_and_respects_a_snooze(home, api, check):
    fill_user_memory(home)
    assert json.loads(check("--json").stdout) == api.get("findings")
    api.http.put(f"/api/findings/{only(api, 'memory_full')['id']}/snooze")
    assert (check().exit_code, check().stdout) == (0, "1 finding is snoozed.\n")


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("memory_percent = 150", "findings.memory_percent: "),
        ("memory_percent = nan", "findings.memory_percent: "),
        ("memory = 1", "findings.memory: no such setting"),
        ("ignore = ['everything']", "findings.ignore: "),
    ],
)
def test_a_bad_threshold_is_named(tmp_path, check, setting, cause):
    (tmp_path / "watch.toml").write_text(f"[findings]\n{setting}\n")
    result = check("--config", tmp_path / "watch.toml")
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr


def test_get_prints_a_server_s_answer_or_its_refusal(home, serve):
    fill_user_memory(home)
    server = serve("--base-path", "/hermes")
    server.wait_for_checks()
    port = server.http.base_url.port
    for path in "findings", "/api/findings?kind=memory_full":
        result = run("get", path, "--port", port, "--base-path", "hermes")
        assert json.loads(result.stdout) == server.get("findings")
    assert "hermes_findings{" in run("get", "/metrics", "--url", server.url).stdout
    refused = run("get", "findings?profile=nobody", "--url", server.url)
    assert (refused.exit_code, refused.stdout) == (1, "")
    assert "404: There is no profile" in refused.stderr


def test_get_says_so_when_no_server_answers():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        result = run("get", "findings", "--port", closed.getsockname()[1])
    assert result.exit_code == 1
    assert "Is hermes-watch running there?" in result.stderr

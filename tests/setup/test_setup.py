"""`hermes-watch setup` shows its plan, can be run again, and can be undone."""

import json
import os
import plistlib
import shutil
import socket
import subprocess
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

from hermes_watch.cli import app
from hermes_watch.settings import load_settings
from hermes_watch.setup import service
from tests.support.findings import fill_user_memory
from tests.support.homes import CHECKOUT
from tests.support.receiver import SECRET
from tests.support.server import eventually, run_server

STARTS = ["--user daemon-reload", "--user enable hermes-watch", "--user restart hermes-watch"]


def setup(*flags, answers="", status=0):
    result = CliRunner().invoke(app, ["setup", *map(str, flags)], answers, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode())


def urls():
    return [url.get_secret_value() for url in load_settings().alerts.urls]


def test_a_new_user_answers_runs_it_again_and_takes_it_back(user, home, receiver):
    save(home / "config.yaml", "# Mine.\nmodel: small\n")
    before = user.files()
    said = setup(answers=f"what\n{receiver.url}\nlots\n$2,50\ny\ny\n\n\n")
    assert "not one URL that Apprise knows" in said
    assert "A budget is a number" in said
    plan = said.partition("The plan:")[2]
    assert [path for path in user.files().keys() - before if str(path.parent) not in plan] == []
    assert SECRET not in plan
    settings = load_settings()
    assert (urls(), settings.budgets.daily_usd) == ([receiver.url], 2.5)
    assert settings.keep_transcripts
    assert (home / "plugins/hermes-watch/plugin.yaml").exists()
    assert {path.stat().st_mode & 0o777 for path in user.config.parent.iterdir()} == {0o600}
    assert user.calls() == STARTS

    after = user.files()
    assert "Nothing to change." in setup(answers="\n" * 5)
    assert (user.files(), user.calls(), len(receiver.messages)) == (after, [], 1)

    setup("--daily-budget", "1,000", "--no-keep-transcripts", "--yes")
    assert (load_settings().budgets.daily_usd, urls()) == (1000, [receiver.url])
    setup("--undo", answers="\n")
    assert (user.files(), user.calls()) == (before, ["--user disable --now hermes-watch"])
    assert "Nothing to change." in setup("--undo")


@pytest.mark.parametrize(
    "text",
    [
        "",
        "port = 1 # No newline",
        "\ufeff# Mine.\r\nkeep-transcripts = false\r\n\r\n[budgets] # A\r\ndaily_usd = 9 # B\r\n",
        '[alerts]\nurls = [\n  "json://127.0.0.1:1/own", # Phone\n]\n\n[findings]\nignore = []\n',
        'alerts.urls = "json://127.0.0.1:1/own"\nbudgets = { monthly_usd = 50 }\n',
        "[alerts]\n# Later.\n[prices.own]\ninput = 1\noutput = 2\n[budgets]\n",
    ],
)
def test_a_config_keeps_its_comments_and_comes_back_as_it_was(user, receiver, text):
    save(user.config, text)
    own = urls()
    setup("--alert", receiver.url, "--daily-budget=3", "--keep-transcripts", "--no-test", "-y")
    settings, written = load_settings(), user.config.read_bytes().decode()
    assert (urls(), settings.budgets.daily_usd) == ([*own, receiver.url], 3)
    assert (settings.keep_transcripts, receiver.attempts) == (True, 0)
    assert written.count("#") == text.count("#")
    assert written.count("\r\n") in (0, written.count("\n"))
    setup("--undo", "--yes")
    assert user.files() == {user.config: text.encode()}


def test_undo_keeps_what_the_user_has_changed_since(user, receivers):
    first, second = receivers
    setup("--alert", first.url, "--daily-budget=3", "--keep-transcripts", "--yes")
    text = user.config.read_text().replace("= 3", "= 4").replace('"]', f'", "{second.url}"]')
    save(user.config, f"port = 1\n{text}")
    setup("--undo", "--yes")
    settings = load_settings()
    assert (settings.port, settings.budgets.daily_usd, urls()) == (1, 4, [second.url])
    assert not settings.keep_transcripts


def test_nothing_is_written_or_sent_without_a_yes(user, receiver):
    flags = "--alert", receiver.url, "--plugin", "--start-at-login"
    assert "ExecStart=" in setup(*flags, "--dry-run")
    steps = json.loads(setup(*flags, "--dry-run", "--json"))["items"]
    assert (len(steps), any(step["done"] for step in steps)) == (8, False)
    setup(*flags, answers="n\n", status=1)
    assert "--yes" in setup(*flags, status=2)
    assert receiver.attempts == 0
    receiver.status = 401
    assert "could not be sent" in setup(*flags, "--yes", status=1)
    assert (user.files(), user.calls()) == ({}, [])


@pytest.mark.parametrize(
    ("flags", "config", "cause"),
    [
        ("--daily-budget=-1", "", "A budget is"),
        ("--monthly-budget=nan", "", "A budget is"),
        (f"--alert=nothing://{SECRET}", "", "Apprise"),
        ("--alert=slack", "", "/sethome"),
        ("--plugin --home=/no/such/home", "", "no Hermes home"),
        ("--undo --plugin", "", "--undo"),
        ("--plugin", "port = ", "config.toml: not valid TOML"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(user, flags, config, cause):
    save(user.config, config)
    [line] = setup(*flags.split(), "--yes", status=2).splitlines()
    assert (cause in line, SECRET in line) == (True, False)
    assert user.files() == {user.config: config.encode()}


def test_a_service_that_fails_to_start_is_tried_again(user):
    (user.programs / "broken").touch()
    assert "Failed to connect to bus" in setup("--start-at-login", "--yes", status=1)
    (user.programs / "broken").unlink()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        save(user.config, f"port = {taken.getsockname()[1]}")
        assert "is taken" in setup("--start-at-login", "--yes")
    assert user.calls() == STARTS
    setup("--no-start-at-login", "--yes")
    assert (user.unit.exists(), user.calls()) == (False, ["--user disable --now hermes-watch"])


def test_the_unit_is_valid_and_one_that_was_there_comes_back(user, tmp_path):
    by_hand = (CHECKOUT / "deploy/hermes-watch.service").read_text()
    save(user.unit, by_hand)
    setup("--start-at-login", "--yes")
    written = user.unit.read_text()
    rules = {line for line in by_hand.splitlines() if not line.startswith(("#", "ExecStart"))}
    assert rules <= set(written.splitlines())
    setup("--undo", "--yes")
    assert user.files() == {user.unit: by_hand.encode()}
    assert user.calls() == [*STARTS, "--user disable --now hermes-watch"]
    (user.programs / "running").touch()
    setup("--start-at-login", "--yes")
    setup("--undo", "--yes")
    assert (user.unit.read_text(), user.calls()) == (by_hand, STARTS * 2)
    if not shutil.which("systemd-analyze"):
        pytest.skip("systemd-analyze is not installed.")
    save(unit := tmp_path / "hermes-watch.service", written)
    verified = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, timeout=60)
    assert (verified.returncode, verified.stderr) == (0, b"")


@pytest.mark.slow
def test_the_agent_for_launchd_starts_a_server_that_alerts(user, home, receiver, monkeypatch):
    mac = SimpleNamespace(**vars(service.sys) | {"platform": "darwin"})
    monkeypatch.setattr(service, "sys", mac)
    fill_user_memory(home)
    save(user.config, "[alerts]\nopen_after_s = 0\n")
    setup("--alert", receiver.url, "--start-at-login", "--yes")
    domain = f"gui/{os.getuid()}"
    assert user.calls() == [f"bootstrap {domain} {user.agent}"]
    agent = plistlib.loads(user.agent.read_bytes())
    variables = agent["EnvironmentVariables"] | {"HOME": os.environ["HOME"]}
    with run_server(command=agent["ProgramArguments"], env=variables):
        eventually(lambda: "USER.md" in str(receiver.messages))
    setup("--undo", "--yes")
    assert (user.agent.exists(), user.calls()) == (False, [f"bootout {domain}/hermes-watch"])

"""Nothing is "All clear" unless everything was checked."""

import pytest

from hermes_watch.demo.files import write
from tests.support.commands import run
from tests.support.findings import DAY_S, found
from tests.support.gateway import ELSEWHERE, GONE, write_state


@pytest.fixture
def printed(home, state_dir):
    return lambda *flags: run("check", "--home", home, "--state-dir", state_dir, *flags).stdout


@pytest.mark.parametrize(
    ("process", "state", "age_s", "line"),
    [
        (ELSEWHERE, "running", 60, "The gateway cannot be seen from here, so it may be down."),
        (GONE, "stopped", 60, "The gateway was stopped, so it answers no messages."),
        (GONE, "stopped", 40 * DAY_S, "All clear."),
    ],
)
def test_a_gateway_that_is_not_known_to_answer_is_named(home, printed, process, state, age_s, line):
    write_state(home, process, state, age_s)
    assert printed() == f"{line}\n"


def test_a_kind_that_is_turned_off_is_named(tmp_path, printed):
    write(tmp_path / "watch.toml", '[findings]\nignore = ["memory_full"]\n')
    assert printed("--config", tmp_path / "watch.toml") == "The config turns off memory_full.\n"


def test_a_scan_leaves_things_unchecked(home, db, may_scan, api):
    db.start_session("s", 1, "cli")
    assert [each["reason"] for each in api.get("findings")["unchecked"]] == ["unfinished"]
    may_scan.set()


@pytest.mark.parametrize(
    ("reason", "age_s", "is_down"),
    [
        ("Gateway restart requested", 600, True),
        ("Gateway restart requested", 30, False),
        ("Token revoked", 30, True),
        (None, 600, False),
    ],
)
def test_a_gateway_that_stopped_by_itself_is_down(home, api, reason, age_s, is_down):
    platforms = {"slack": {"state": "fatal", "error_message": "Token revoked"}}
    write_state(home, GONE, "stopped", age_s, exit_reason=reason, platforms=platforms)
    assert found(api) == [("gateway_down", "critical", "gateway")] * is_down

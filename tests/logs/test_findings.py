"""An error that no other rule knows."""

import pytest

from tests.support.findings import DAY_S, HOUR_S, age_of, found, log, only
from tests.support.gateway import ALIVE, write_state

TRACEBACK = (
    "Flush failed\nTraceback (most recent call last):\n  File x\nKeyError: 'api_key=hunter2'"
)


@pytest.fixture(autouse=True)
def old_log(home):
    log(home, 3 * DAY_S, "Started", "INFO")


def test_a_new_error_is_a_note_and_a_warning_once_it_repeats(home, api):
    log(home, 1800, TRACEBACK, "ERROR", "agent.memory")
    assert found(api) == [("log_errors", "info", "agent.memory")]
    log(home, 60, TRACEBACK, "ERROR", "agent.memory", times=2)
    finding = only(api, "log_errors")
    assert finding["message"] == "agent.memory has logged a new error 3 times."
    assert (finding["severity"], age_of(finding)) == ("warning", 30)
    assert "KeyError" in finding["detail"]
    assert "hunter2" not in str(finding)
    group = finding["link"].partition("group=")[2].partition("&")[0]
    assert api.get("logs", group=group)["total"] == 3


def test_an_error_that_is_over_or_has_always_come_raises_nothing(home, api):
    for hour in range(71, -1, -1):
        log(home, hour * HOUR_S + 60, "Poll failed", "ERROR", times=12)
        log(home, hour * HOUR_S + 60, "A burst", "ERROR", times=20 * (hour == 3))
    assert found(api) == []


def test_a_surge_is_dated_from_its_start_however_long_it_lasts(home, api):
    for hour in range(71, -1, -1):
        log(home, hour * HOUR_S + 60, f"Poll {hour} failed", times=40 if hour < 30 else 2)
    finding = only(api, "log_errors")
    facts = finding["facts"]
    assert (facts["cause"], facts["times"], age_of(finding)) == ("surge", 40, 29 * 60 + 1)
    assert facts["usual_per_hour"] == pytest.approx(2, abs=0.1)


def test_what_is_routine_or_judged_elsewhere_raises_nothing(home, api):
    log(home, 60, "Poll failed", times=9)
    log(home, 60, "Job 'a' failed: Exploded", "ERROR", times=30)
    for message in (
        "Tool terminal returned error (0.1s): No space left on device",
        "check_fn check_tts_requirements returned False; dependent tools will be unavailable",
        "Retrying API call in 2s (attempt 1/3) error=HTTP 529",
        "Stream drop on attempt 2/3 — retrying. error_type=RemoteProtocolError",
        "Unauthorized user: 7 on telegram",
    ):
        log(home, 60, message, times=30)
    quoted = "x,123 ERROR gateway.run: Too many open files"
    log(home, 60, f"inbound message: platform=slack msg={quoted!r}", "INFO", times=30)
    assert found(api) == []


@pytest.mark.parametrize(
    ("state", "kind"), [("paused", "platform_down"), ("fatal", "gateway_down")]
)
def test_the_errors_of_a_platform_that_is_down_are_not_told_again(home, api, state, kind):
    write_state(home, ALIVE, platforms={"telegram": {"state": state}})
    log(home, 60, "[Telegram] Failed to connect to Telegram", "ERROR", "adapter", times=3)
    log(home, 60, "Exception while polling", "ERROR", "telegram.ext.Updater", times=3)
    log(home, 60, "[Slack] Connection failed", "ERROR", "gateway.platforms.slack", times=3)
    assert [(each[0], each[2]) for each in found(api)] == [
        (kind, "telegram"),
        ("log_errors", "gateway.platforms.slack"),
    ]

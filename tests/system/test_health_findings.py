"""A gateway that is alive and does not serve, and a Hermes that cannot save or load."""

import time
from pathlib import Path

import pytest

from hermes_watch.demo.files import write, write_json
from hermes_watch.features.system import disks
from hermes_watch.features.system.disks import Disk, disk_full
from hermes_watch.findings.kinds import Thresholds
from tests.support.findings import DAY_S, HOUR_S, age_of, ago, begin, found, log, only
from tests.support.gateway import ELSEWHERE, write_state

UNSAVED = "Session DB append_message failed: constraint failed"
GB = 2**30


def platform(state, age_s, error=None, **more):
    return {"state": state, "updated_at": ago(age_s), "error_message": error} | more


def gateway(home, up_s=2 * DAY_S, fields=(), **platforms):
    write_state(home, ELSEWHERE, age_s=5, platforms=platforms, **dict(fields))
    beat = {"updated_at": ago(0), "start_time": time.time() - up_s}
    write_json(home / "state/gateway.heartbeat", beat)


def retry(home, ages_s):
    for age_s in ages_s:
        log(home, age_s, "Reconnect slack failed, next retry in 300s", "INFO")


def test_each_platform_that_is_cut_off_is_dated_from_its_first_failure(home, api):
    retry(home, range(11 * HOUR_S, 60, -300))
    gateway(home, slack=platform("retrying", 120), discord=platform("paused", 9 * HOUR_S))
    assert [(f["subject"], f["severity"], age_of(f)) for f in api.items("findings")] == [
        ("discord", "critical", 540),
        ("slack", "critical", 660),
    ]


@pytest.mark.slow
def test_a_platform_is_judged_by_how_long_and_why_it_is_cut_off(home, api):
    retry(home, [5 * HOUR_S + 300, 5 * HOUR_S, 90, 30])
    for slack, severity in [
        (platform("retrying", 30), None),
        (platform("retrying", 30, retrying_since=ago(3 * HOUR_S)), "warning"),
        (platform("disconnected", HOUR_S), "warning"),
        (platform("paused", 60, "paused via /platform pause"), "info"),
        # This entry is left from an earlier gateway.
        (platform("paused", 3 * DAY_S), None),
    ]:
        gateway(home, slack=slack, telegram=platform("connected", DAY_S))
        assert found(api) == [("platform_down", severity, "slack")] * bool(severity)


@pytest.mark.parametrize("state", ["retrying", "fatal"])
def test_a_later_message_beats_a_platform_s_stale_state(home, api, state):
    gateway(home, slack=platform(state, HOUR_S))
    assert api.column("findings", "subject") == ["slack"]
    log(home, 60, "inbound message: platform=slack user=u chat=c msg='Hi'", "INFO")
    assert found(api) == []
    assert api.items("system")[0]["gateway"]["platforms"][0]["state"] == "connected"


def test_a_platform_that_keeps_dropping_counts_while_it_is_connected(home, api):
    gateway(home, slack=platform("connected", 10))
    log(home, 600, "Fatal slack adapter error (conflict): Another poller", "ERROR", times=5)
    assert found(api) == []
    log(home, 60, "Fatal slack adapter error (conflict): Another poller", "ERROR")
    assert only(api, "platform_down")["facts"]["state"] == "dropping"


def test_a_platform_that_could_not_be_loaded_counts_until_the_next_start(home, api):
    gateway(home)
    log(home, 600, "No adapter for platform slack in background task 7")
    log(home, 600, "No adapter available for telegram")
    assert found(api) == [("platform_down", "warning", "telegram")]
    log(home, 60, "Starting Hermes Gateway...", "INFO")
    assert found(api) == []


def test_a_restart_loop_is_told_from_an_upgrade_and_from_one_that_is_over(home, api):
    def starts(count, last_s=40):
        times = [time.time() - last_s - 270 * n for n in range(count)]
        write(home / "gateway-starts.log", "".join(f"{at}\n" for at in reversed(times)))
        return [(f["severity"], f["message"], age_of(f)) for f in api.items("findings")]

    gateway(home, 40)
    said = "The gateway is in a restart loop: it has started {} times, about every 4 minutes."
    assert starts(2) == starts(17, last_s=900) == []
    assert starts(17) == [("critical", said.format(17), 73)]
    assert starts(40) == [("critical", said.format("at least 40"), 176)]


def test_before_0_19_the_log_tells_of_a_restart_loop(home, api):
    for age_s in range(6100, 0, -1200):
        log(home, age_s, "Starting Hermes Gateway...", "INFO")
    assert found(api) == [("gateway_restarting", "warning", "gateway")]


@pytest.mark.slow
def test_messages_are_unsaved_until_one_is_saved(home, db, api):
    begin(db, age_s=3 * HOUR_S)
    log(home, 2 * HOUR_S, UNSAVED)
    assert found(api) == []
    log(home, 180, UNSAVED, times=9)
    finding = only(api, "messages_unsaved")
    assert (finding["severity"], finding["facts"]["failures"], age_of(finding)) == (
        "critical",
        10,
        120,
    )
    db.add_message("s", time.time() - 100, "user", "Again")
    assert found(api) == []
    log(home, 150, UNSAVED)
    assert found(api) == [("messages_unsaved", "warning", "state.db")]


def test_a_database_that_cannot_be_opened_counts_at_once(home, api):
    gateway(home, fields={"session_store": {"status": "unavailable"}})
    assert found(api) == [("messages_unsaved", "critical", "state.db")]
    gateway(home, fields={"session_store": {"status": "ok"}})
    assert found(api) == []
    log(home, 60, "SQLite session store not available: database is locked")
    assert found(api) == [("messages_unsaved", "critical", "state.db")]


def test_the_log_tells_of_a_resource_that_has_just_run_out(home, api):
    log(home, HOUR_S, "Send failed: [Errno 28] No space left on device", times=3)
    assert found(api) == []
    log(home, 60, "Send failed: [Errno 24] Too many open files", times=2)
    assert found(api) == [("resource_exhausted", "critical", "descriptors")]


@pytest.mark.parametrize(
    ("disk", "expected"),
    [
        (Disk(99 * GB, GB), [("space", "warning")]),
        (Disk(99 * GB, GB // 10), [("space", "critical")]),
        (Disk(GB, 99 * GB, 10**6, 9), [("inodes", "critical")]),
        (Disk(950 * GB, 50 * GB), []),
        (Disk(GB // 10, GB // 2), []),
        (Disk(0, 0), []),
    ],
)
def test_a_disk_is_nearly_full_by_share_and_by_size(disk, expected):
    findings = disk_full(None, Path("/"), disk, Thresholds())
    assert [(each.facts.lacks, each.severity) for each in findings] == expected


def test_profiles_on_one_full_disk_share_a_finding(home, api, monkeypatch):
    (home / "profiles/work").mkdir(parents=True)
    assert disks._measure(home).free_bytes > 0
    monkeypatch.setattr(disks, "_measure", lambda path: Disk(99 * GB, GB))
    assert only(api, "disk_full")["message"].endswith("99% full, and has 1.0 GB left.")


def test_an_mcp_server_is_down_until_it_registers_or_stops_failing(home, api):
    def say(age_s, message, level="WARNING"):
        log(home, age_s, message, level, "tools.mcp_tool")

    write_json(
        home / "config.yaml", {"mcp_servers": {n: {"command": "x"} for n in ("a", "b", "c")}}
    )
    say(2 * HOUR_S, "MCP server 'b' failed after 5 reconnection attempts, parking; will probe: No")
    say(HOUR_S, "Failed to connect to MCP server 'removed': No")
    say(HOUR_S, "Failed to connect to MCP server 'a' (command=x): No such file")
    say(60, "MCP server 'c' connection lost (attempt 1/5), reconnecting in 1s: No")
    assert found(api) == [("mcp_down", "warning", "a")]
    say(30, "MCP server 'a' (stdio): registered 2 tool(s): x, y", "INFO")
    say(20, "MCP server 'b' failed after 5 reconnection attempts, parking; will probe: No")
    assert found(api) == [("mcp_down", "warning", "b")]


def test_a_plugin_has_failed_until_the_plugins_load_without_its_error(home, api):
    write_json(home / "config.yaml", {"plugins": {"enabled": ["map"]}})
    for name in "map", "not-enabled":
        log(home, 600, f"Failed to load plugin '{name}': No module", logger="hermes_cli.plugins")
    for age_s, expected in (599, [("plugin_failed", "warning", "map")]), (10, []):
        log(home, age_s, "Plugin discovery complete: 9 found", "INFO", "hermes_cli.plugins")
        assert found(api) == expected

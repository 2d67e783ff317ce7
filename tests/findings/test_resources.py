"""Processes and files."""

import os
import sys
import time
from datetime import UTC, datetime, timedelta

import psutil
import pytest

from hermes_watch.collectors.memwatch.process_tree import Resources, RunningProcess
from hermes_watch.demo.files import write, write_json
from hermes_watch.findings.rules import processes as process_rules
from hermes_watch.findings.rules.files import DatabaseSize, database_growth
from hermes_watch.findings.rules.processes import orphan_processes
from hermes_watch.settings import Thresholds
from hermes_watch.store.database import StateDatabase
from hermes_watch.store.findings import FindingStore
from tests.support.findings import fill_user_memory, found, only
from tests.support.homes import append_trace, write_skill

MB = 2**20
NOW = datetime.now(UTC)


@pytest.mark.parametrize(
    ("rss_mb", "ended_s_ago", "is_found"),
    [
        (lambda hours: 200 + 60 * hours, 0, True),
        (lambda hours: 200 + 60 * hours, 600, False),
        (lambda hours: 200 + 80 * (hours > 1.5), 0, False),
    ],
    ids=["leaking", "exited", "one step"],
)
def test_only_a_live_leak_is_a_finding(home, api, rss_mb, ended_s_ago, is_found):
    start = int(time.time()) - 7200 - ended_s_ago
    samples = [(start + age, round(rss_mb(age / 3600) * 1024)) for age in range(0, 7201, 5)]
    append_trace(home, "boot-7", samples)
    leaks = [(f["kind"], round(f["facts"]["growth_mb_per_hour"])) for f in api.items("findings")]
    assert leaks == [("memory_leak", 60)] * is_found


def process(pid, role="mcp", mb=10, age_s=600, orphaned=False, copies=1):
    used = Resources(processes=1, rss_kb=mb * 1024, cpu_percent=0, threads=1, descriptors=3)
    return RunningProcess(
        pid=pid, parent_pid=None, depth=0, role=role, name="tides", profile="default",
        hermes_version=None, started_at=NOW - timedelta(seconds=age_s), trace_id=None, own=used,
        tree=used, copies=copies, first_copy_pid=1, repeated=copies > 1, orphaned=orphaned,
    )  # fmt: skip


@pytest.mark.parametrize(
    ("processes", "commands"),
    [
        ([process(1, orphaned=True)], ["kill 1"]),
        ([process(1, orphaned=True, age_s=10)], []),
        ([process(1, "shell", mb=250, orphaned=True)], ["kill 1"]),
        ([process(1, "shell", mb=150, orphaned=True)], []),
        ([process(pid, copies=3) for pid in (1, 2, 3)], ["kill 1 2"]),
        ([process(pid, copies=2) for pid in (1, 2)], []),
    ],
)
def test_processes_left_behind_are_told_from_those_in_use(processes, commands):
    findings = orphan_processes("default", processes, Thresholds(), NOW)
    assert [finding.command for finding in findings] == commands


def test_surplus_copies_of_a_real_server_are_found(home, start, api, monkeypatch):
    waits = [sys.executable, "-c", "import sys; sys.stdin.read()"]
    servers = {"tides": {"command": waits[0], "args": waits[1:]}}
    write_json(home / "config.yaml", {"mcp_servers": servers})
    gateway = start("gateway", children=[waits] * 3)
    assert found(api) == []
    monkeypatch.setattr(process_rules, "_SETTLES_IN", timedelta(seconds=-5))
    copies = sorted(child.pid for child in psutil.Process(gateway.pid).children())
    assert only(api, "orphan_processes")["facts"]["pids"] == copies[:2]


def test_memory_is_full_from_nine_tenths_of_its_own_limit(home, api):
    fill_user_memory(home, 1237)
    assert found(api) == []
    fill_user_memory(home, 1238)
    finding = only(api, "memory_full")
    assert finding["message"] == "USER.md is 90% full: 1,238 of 1,375 characters."
    *_, setting, limit = finding["command"].split()
    write_json(home / "config.yaml", {"memory": {setting.removeprefix("memory."): int(limit)}})
    assert found(api) == []


def test_a_skill_is_broken_if_it_was_meant_to_load(home, api):
    write_skill(home, "fine")
    write_skill(home, "elsewhere", "name: elsewhere\ndescription: Amiga.\nplatforms: [amiga]")
    write_skill(home, ".archive/old", "name: 1\ndescription: Old.")
    assert found(api) == []
    write_skill(home, "numbered", "name: 2048\ndescription: A game.")
    write_skill(home, "twin", "name: fine\ndescription: Hidden by the first.")
    write_skill(home, "colon", "name: colon\ndescription: Use when: ever")
    assert found(api) == [
        ("skill_broken", "warning", "fine"),
        ("skill_broken", "warning", "numbered"),
        ("skill_broken", "info", "colon"),
    ]


@pytest.mark.parametrize(
    ("database", "expected"),
    [
        ({"size_bytes": 900 * MB, "earlier": [(1, 400 * MB)]}, [("growth", "warning")]),
        ({"size_bytes": 900 * MB, "earlier": [(1, 401 * MB)]}, []),
        (
            {"size_bytes": 900 * MB, "earlier": [(1, 0)], "free_bytes": 800 * MB},
            [("growth", "critical")],
        ),
        ({"size_bytes": MB, "wal_bytes": 256 * MB}, [("wal", "warning")]),
        ({"size_bytes": 5120 * MB}, [("size", "warning")]),
        ({"size_bytes": 5119 * MB, "wal_bytes": 255 * MB}, []),
    ],
)
def test_a_database_is_judged_by_its_growth_its_log_and_its_size(database, expected):
    findings = database_growth(DatabaseSize("default", **database), Thresholds())
    assert [(finding.facts.cause, finding.severity) for finding in findings] == expected


@pytest.mark.parametrize(("age_s", "kinds"), [(7200, ["database_growth"]), (90_000, [])])
def test_growth_is_measured_from_a_size_noted_before_a_restart(
    home, db, state_dir, open_api, age_s, kinds
):
    FindingStore(StateDatabase(state_dir)).add_size("default", time.time() - age_s, 0, keep_s=0)
    db.start_session("s", 1, "cli", system_prompt="x" * 2 * MB)
    db.connection.execute("PRAGMA wal_checkpoint")
    assert open_api(home, findings={"database_mb_per_day": 1}).column("findings", "kind") == kinds


@pytest.mark.parametrize(
    ("source", "severity"),
    [
        ("state.db", "critical"),
        ("cron/jobs.json", "critical"),
        ("config.yaml", "critical"),
        ("projects.db", "warning"),
        ("skills/.usage.json", "warning"),
    ],
)
def test_a_damaged_file_is_one_finding_and_an_absent_one_is_none(home, api, source, severity):
    write(home / source, "{ [ torn" * 100)
    assert found(api) == [("source_unreadable", severity, source)]
    os.remove(home / source)
    assert found(api) == []


def test_a_missing_home_is_not_all_clear(tmp_path, open_api):
    assert only(open_api(tmp_path / "nowhere"), "source_unreadable")["severity"] == "critical"

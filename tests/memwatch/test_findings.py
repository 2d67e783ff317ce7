"""Processes that leak, or that were left behind."""

import sys
import time
from datetime import UTC, datetime, timedelta

import psutil
import pytest

from hermes_watch.demo.files import write_json
from hermes_watch.features.memwatch import checks as process_rules
from hermes_watch.features.memwatch.checks import orphan_processes
from hermes_watch.features.memwatch.process_tree import Resources, RunningProcess
from hermes_watch.findings.kinds import Thresholds
from tests.support.findings import age_of, found, only
from tests.support.homes import append_trace
from tests.support.server import eventually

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
    assert all(age_of(finding) >= 60 for finding in api.items("findings"))
    named = [(f["subject"], f["message"][:18]) for f in api.items("findings")]
    assert named == [("tui", "The TUI is growing")] * is_found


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


@pytest.mark.slow
def test_surplus_copies_of_a_real_server_are_found(home, start, api, monkeypatch):
    waits = [sys.executable, "-c", "import sys; sys.stdin.read()"]
    servers = {"tides": {"command": waits[0], "args": waits[1:]}}
    write_json(home / "config.yaml", {"mcp_servers": servers})
    gateway = start("gateway", children=[waits] * 3)
    assert found(api) == []
    monkeypatch.setattr(process_rules, "_SETTLES_IN", timedelta(seconds=-5))
    copies = sorted(child.pid for child in psutil.Process(gateway.pid).children())
    assert only(api, "orphan_processes")["facts"]["pids"] == copies[:2]


@pytest.mark.skipif(not psutil.LINUX, reason="Sets another process's limit.")
def test_a_real_gateway_near_its_limit_on_open_files_is_found(start, api):
    gateway = psutil.Process(start("gateway").pid)
    eventually(lambda: gateway.pid in api.column("processes", "pid"))
    for spare, expected in (100, []), (0, [("descriptors_high", "critical", "gateway")]):
        hard = gateway.rlimit(psutil.RLIMIT_NOFILE)[1]
        gateway.rlimit(psutil.RLIMIT_NOFILE, (gateway.num_fds() + spare, hard))
        assert found(api) == expected

"""The tree, marks, groups and heap dumps."""

import subprocess
import sys
import time
from datetime import UTC, datetime

import psutil
import pytest

from hermes_watch.demo.files import write, write_json
from hermes_watch.features.memwatch.store import TraceStore
from hermes_watch.hermes.processes.records import TraceLabel
from hermes_watch.hermes.processes.version import running_version
from hermes_watch.hermes.sessions.usage import Counters
from tests.support.cron import execute
from tests.support.homes import append_log, append_trace, at, job, log_line, write_jobs
from tests.support.server import PATIENCE_S, eventually, read_line

T = int(at("2026-01-05T12:00:00"))
WAITS = [sys.executable, "-c", "import sys; sys.stdin.read()"]


@pytest.fixture
def sampled(state_dir):
    def sampled(pid, start, role="gateway", version=None, mb=100, seen_after_s=0):
        label = TraceLabel(pid, 1, start, role, "default", "hermes", version)
        writer = TraceStore(state_dir).writer(label)
        for t in range(start + seen_after_s, start + 1000, 20):
            writer.append(t, mb * 1024)
        return writer.path.stem

    return sampled


def test_the_tree_sums_its_branches_and_marks_repeats(home, start, server):
    servers = {"tides": {"command": WAITS[0], "args": WAITS[1:]}}
    write_json(home / "config.yaml", {"mcp_servers": servers})
    shells = [["sh", "-c", f"read line{n}"] for n in range(3)]
    gateway = start("gateway", children=[WAITS, WAITS, *shells])

    def measured():
        page = server.get("processes")
        is_whole = page["overall"]["processes"] == 6 and page["overall"]["cpu_percent"] is not None
        return is_whole and all(row["trace_id"] for row in page["items"]) and page

    page = eventually(measured)
    root, *children, us = page["items"]
    assert (root["pid"], root["tree"], us["role"]) == (gateway.pid, page["overall"], "dashboard")
    assert root["tree"]["rss_kb"] == sum(row["own"]["rss_kb"] for row in (root, *children))
    assert root["own"]["descriptors"] == psutil.Process(gateway.pid).num_fds()
    assert root["tree"]["threads"] == 6
    assert [(c["role"], c["depth"], c["copies"], c["repeated"]) for c in children] == [
        *[("mcp", 1, 2, True)] * 2,
        *[("shell", 1, 1, False)] * 3,
    ]
    assert not any(row["orphaned"] for row in page["items"])


def test_an_orphan_stands_out_even_after_we_restart(start, serve):
    gateway, server = start("gateway", children=[WAITS]), serve()
    eventually(lambda: "child" in server.column("memwatch", "role"))
    server.stop()
    gateway.kill()
    gateway.wait(PATIENCE_S)
    server = serve()
    child = eventually(lambda: server.by("role", "processes").get("child"))
    assert (child["orphaned"], child["parent_pid"]) == (True, None)


@pytest.mark.slow
def test_a_version_is_known_until_the_source_changes(tmp_path, start):
    source = tmp_path / "lib/python3.11/site-packages/hermes_cli/__init__.py"
    write(tmp_path / "pyvenv.cfg", "")
    write(source, '"""Hermes."""\n__version__ = "0.19.0"\n')
    time.sleep(0.1)
    process = psutil.Process(start("gateway").pid)
    assert running_version(process) == "0.19.0"
    time.sleep(1.1)
    write(source, '__version__ = "0.20.0"\n')
    assert running_version(process) is None


def test_newer_hermes_has_its_version_in_a_stamp_beside_its_source(tmp_path):
    write(tmp_path / "hermes_cli/__init__.py", "__version__ = _from_stamp()\n")
    write_json(tmp_path / "install-stamp.json", {"baseVersion": "0.23.0"})
    time.sleep(0.1)
    code = f"import sys; sys.path.insert(0, {str(tmp_path)!r}); print(flush=True); sys.stdin.read()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-I", "-c", code], **pipes) as launched:
        read_line(launched)
        assert running_version(psutil.Process(launched.pid)) == "0.23.0"


def test_marks_name_restarts_upgrades_compactions_and_cron_runs(home, db, api, sampled):
    sampled(1, T - 2000, version="0.18.0")
    trace_id = sampled(2, T, version="0.19.0")
    db.start_session("rotated", T - 50, "cli")
    db.end_session("rotated", T + 60, "compression")
    db.start_session("next", T + 60, "cli", parent_session_id="rotated")
    db.start_session("run", T + 300, "cron", title="Digest")
    db.start_session("later run", T + 5000, "cron")
    done = "context compression done: session={} messages=40->8 rough_tokens=~900"
    append_log(
        home,
        log_line("next", done.format("next"), "2026-01-05 12:01:01"),
        log_line("in-place", done.format("in-place"), "2026-01-05 12:10:00"),
    )
    marks = api.items(f"memwatch/{trace_id}/marks")
    assert [(m["t"] - T, m["kind"], m["session_id"] or m["subject"]) for m in marks] == [
        (600, "compaction", "in-place"),
        (300, "cron_run", "run"),
        (60, "compaction", "rotated"),
        (0, "upgrade", "0.19.0"),
        (0, "restart", "gateway"),
    ]
    assert api.column(f"memwatch/{trace_id}/marks", "kind", since=T + 400) == ["compaction"]
    first = api.get(f"memwatch/{trace_id}/marks", limit=2)
    rest = api.items(f"memwatch/{trace_id}/marks", cursor=first["next"])
    assert (first["items"] + rest, first["total"]) == (marks, len(marks))


def test_a_cron_run_without_a_session_is_marked_and_one_with_a_session_once(home, db, api, sampled):
    trace_id = sampled(2, T)
    write_jobs(home, job("a") | {"name": "Backup"})
    execute(home, ("completed", T + 100, T + 130, None), ("completed", T + 400, T + 430, None))
    db.start_session("cron_a_20260105_120640", T + 402, "cron", title="Digest")
    marks = api.items(f"memwatch/{trace_id}/marks")
    assert [(m["t"] - T, m["subject"]) for m in marks] == [(402, "Digest"), (100, "Backup")]


def test_a_logged_compaction_is_placed_by_the_logs_own_clock(home, db, api, sampled):
    trace_id = sampled(2, T)
    db.start_session("s", T - 1, "cli")
    db.add_usage("s", T, "m", Counters(1, 10, 1))
    call = "API call #1: model=m provider=p in=10 out=1 total=11"
    done = "context compression done: session=s messages=40->8 rough_tokens=~900"
    tokyo = "2026-01-05 21:{}:00".format
    append_log(home, log_line("s", call, tokyo("00")), log_line("s", done, tokyo("10")))
    assert api.column(f"memwatch/{trace_id}/marks", "t") == [T + 600]


def test_engines_are_compared_and_one_that_cannot_be_told_is_unknown(home, api, sampled):
    for pid, mb, more in ((1, 100, {}), (2, 300, {}), (3, 150, {"mounted": 9})):
        sample = {"rss_kb": mb * 1024, "heap_used_kb": 9} | more
        append_trace(home, f"boot-{pid}", [sample | {"t": T + n} for n in range(700)])
    sampled(4, T, role="tui", seen_after_s=300)
    sampled(5, T)
    groups = api.by("key", "processes/groups", by="engine")
    assert list(groups) == ["ink", "opentui", None]
    spread = {"median": 200 * 1024, "lowest": 100 * 1024, "highest": 300 * 1024, "traces": 2}
    assert [groups["ink"][f"{f}_kb"] for f in ("cold_floor", "peak", "plateau")] == [spread] * 3
    assert (len(groups[None]["trace_ids"]), groups[None]["cold_floor_kb"]) == (1, None)


def test_versions_are_compared_in_order_and_by_role(api, sampled):
    for pid, version in enumerate(["0.10.0", None, "0.9.0"], 1):
        sampled(pid, T, version=version, mb=pid)
    sampled(9, T, role="cli", version="0.9.0", mb=50)
    groups = api.items("processes/groups", by="version")
    assert [(g["role"], g["key"], g["peak_kb"]["median"] / 1024) for g in groups] == [
        ("cli", "0.9.0", 50),
        ("gateway", "0.9.0", 3),
        ("gateway", "0.10.0", 1),
        ("gateway", None, 2),
    ]


def test_a_tuis_own_trace_takes_the_version_that_the_sampler_found(home, api, sampled):
    sampled(7, T - 1, role="tui", version="0.20.0")
    append_trace(home, "2026-01-05T1200-7", [(T + n, 5) for n in range(1000)])
    [trace] = api.items("memwatch")
    assert (trace["origin"], trace["hermes_version"]) == ("hermes", "0.20.0")


def test_heap_dumps_are_listed_and_never_served(home, api, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    shared = tmp_path / "user/.hermes/heapdumps"
    name = f"hermes-{datetime.fromtimestamp(T + 5, UTC):%Y-%m-%dT%H-%M-%S}-000Z"
    append_trace(home, "boot-7", [(T, 1), (T + 9, 1)])
    write(shared / f"{name}-7-auto-high.heapsnapshot", "hunter2")
    write(shared / f"{name}-8-manual.heapsnapshot", "of another home")
    write(home / "heapdumps" / f"{name}-9-manual.diagnostics.json", "hunter2")
    dumps = api.by("pid", "processes/heapdumps")
    assert {pid: (d["kind"], d["trigger"], d["trace_id"]) for pid, d in dumps.items()} == {
        7: ("snapshot", "auto-high", "boot-7"),
        9: ("diagnostics", "manual", None),
    }
    assert dumps[7]["size_bytes"] == 7
    assert "hunter2" not in str(dumps)

"""The sampler, on real processes that are started the way Hermes's are."""

import json
import sys

import psutil
import pytest

from hermes_watch.demo.files import write_json
from hermes_watch.hermes.home import Home
from hermes_watch.hermes.processes import table as process_table
from hermes_watch.hermes.processes.commands import HermesCommand, recognise
from hermes_watch.hermes.processes.finder import ProcessFinder
from hermes_watch.hermes.processes.records import recorded_start_time
from tests.support.server import PATIENCE_S, eventually


def labels(home):
    found = ProcessFinder(Home(home)).measure()
    return {p.process.pid: (p.role, p.profile) for p, _ in found if p.role != "dashboard"}


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("hermes", HermesCommand("cli")),
        ("python3.12 -u /venv/bin/hermes -p work chat -q gateway", HermesCommand("cli", "work")),
        ("python -m hermes_cli.main --profile=work gateway run", HermesCommand("gateway", "work")),
        ("python /opt/hermes/gateway/run.py", HermesCommand("gateway")),
        ("hermes gateway status", HermesCommand("cli")),
        ("hermes dashboard --port 9119", HermesCommand("hermes_dashboard")),
        ("node --expose-gc /lib/hermes_cli/tui_dist/entry.js", HermesCommand("tui")),
        ("python -m tui_gateway.entry", HermesCommand("tui_backend")),
        ("node /srv/shop/entry.js", None),
        ("vim hermes", None),
        ("python -c hermes", None),
        ("python /venv/bin/hermes-watch", None),
    ],
)
def test_commands_are_recognised(command, expected):
    assert recognise(command.split()) == expected


@pytest.mark.slow
def test_processes_get_a_role_and_profile_and_other_homes_are_left_out(home, tmp_path, start):
    (home / "profiles/work").mkdir(parents=True)
    gateway, cli = start("gateway", "run"), start("-p", "work", "chat")
    start("chat", hermes_home=tmp_path / "another")
    start(program="unrelated")
    assert labels(home) == {gateway.pid: ("gateway", "default"), cli.pid: ("cli", "work")}


def test_children_are_labelled_and_still_followed_as_orphans(home, start):
    mcp = [sys.executable, "-c", "import sys; sys.stdin.read()"]
    write_json(
        home / "config.yaml", {"mcp_servers": {"tides": {"command": mcp[0], "args": mcp[1:]}}}
    )
    gateway = start("gateway", children=[mcp, ["sh", "-c", "read line"]])
    eventually(lambda: len(labels(home)) == 3)
    finder = ProcessFinder(Home(home))
    found = {p.role: p for p, _ in finder.measure()}
    assert (found["mcp"].name, found["shell"].parent_pid) == ("tides", gateway.pid)
    gateway.kill()
    eventually(lambda: {p.role for p, _ in finder.measure()} == {"dashboard", "mcp", "shell"})


@pytest.mark.parametrize("has_proc", {sys.platform == "linux", False})
def test_proc_and_psutil_tell_the_same_of_a_process(start, monkeypatch, has_proc):
    monkeypatch.setattr(process_table, "_HAS_PROC", has_proc)
    child = start("gateway", "two words")
    process = psutil.Process(child.pid)
    eventually(lambda: process.status() == psutil.STATUS_SLEEPING)
    gauge, seen = process_table.UsageReader(process), process_table.process_info(child.pid)
    assert (seen.parent_pid, seen.argv) == (process.ppid(), process.cmdline())
    cpu_s = pytest.approx(sum(process.cpu_times()[:2]))
    assert gauge.read() == (process.memory_info().rss // 1024, cpu_s, process.num_threads())
    child.kill()
    eventually(lambda: gauge.read() is None)
    child.wait(PATIENCE_S)
    assert (gauge.read(), process_table.process_info(child.pid)) == (None, None)


def test_a_recorded_pid_counts_only_with_its_start_time(home, start):
    process = start(program="renamed")
    started = recorded_start_time(psutil.Process(process.pid))
    write_json(home / "gateway.pid", {"pid": process.pid, "start_time": started - 500})
    assert labels(home) == {}
    write_json(home / "gateway.pid", {"pid": process.pid, "start_time": started})
    assert labels(home) == {process.pid: ("gateway", "default")}


def test_samples_are_written_in_hermess_format_and_continue_after_a_restart(
    start, serve, state_dir
):
    process, server = start("chat", "-q", "my key is hunter2"), serve()
    trace = eventually(lambda: server.by("pid", "memwatch").get(process.pid))
    assert (trace["role"], trace["origin"], trace["live"]) == ("cli", "sampled", True)
    assert trace["last_kb"] == psutil.Process(process.pid).memory_info().rss // 1024
    ours = eventually(lambda: server.by("pid", "memwatch").get(server.process.pid))
    assert ours["role"] == "dashboard"
    server.stop()
    lines = (state_dir / "memwatch" / f"{trace['id']}.jsonl").read_text().splitlines()
    assert tuple(json.loads(lines[0])) == ("t", "rss_kb", "threads", "descriptors")
    assert not any(b"hunter2" in path.read_bytes() for path in state_dir.rglob("*.*"))
    server = serve()
    eventually(lambda: server.get(f"memwatch/{trace['id']}")["samples"] > len(lines))
    series, seen = server.get(f"memwatch/{trace['id']}/series"), psutil.Process(process.pid)
    assert (series["threads"][-1], series["descriptors"][-1]) == (
        seen.num_threads(),
        seen.num_fds(),
    )


def test_a_failing_sampler_says_so_and_resumes_while_the_rest_is_served(serve, state_dir):
    state_dir.write_text("a file where the folder should be")
    server = serve()
    eventually(lambda: server.problems("memwatch").get("sampler") == "stopped")
    assert server.get("status")["sampler"]["error"]
    assert server.problems("memory") == {}
    state_dir.unlink()
    eventually(lambda: server.items("memwatch") and not server.problems("memwatch"))


BOOTSTRAP = "import sys, runpy; sys.path.insert(0, '/opt/h'); import hermes_bootstrap; "
RUNS_MAIN = f"{BOOTSTRAP}runpy.run_module('hermes_cli.main', run_name='__main__')"
IMPORTS_MAIN = (
    "import sys\nif sys.argv[1:2] == ['--print-runtime-command']:\n    from pathlib import Path\n"
    "import hermes_bootstrap\nfrom hermes_cli.main import main\nsys.exit(main())\n"
)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ([RUNS_MAIN, "-p", "work", "gateway", "run"], HermesCommand("gateway", "work")),
        ([IMPORTS_MAIN], HermesCommand("cli")),
        ([IMPORTS_MAIN, "serve"], HermesCommand("hermes_dashboard")),
        ([IMPORTS_MAIN, "--run-module", "tui_gateway.entry"], HermesCommand("tui_backend")),
        (
            ["import sys; sys.argv = ['/bin/hermes', 'chat']; runpy.run_path()"],
            HermesCommand("cli"),
        ),
        (["print('hermes_cli.main')", "gateway"], None),
    ],
)
def test_the_launchers_of_newer_hermes_are_recognised(arguments, expected):
    assert recognise(["python3", "-I", "-c", *arguments]) == expected

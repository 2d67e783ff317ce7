"""`profile`, `record` and `report memwatch`, as the real command."""

import json
import sqlite3
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from hermes_watch.cli.profiling.credentials import masked, without_credentials
from hermes_watch.cli.profiling.plans import BUILT_IN
from hermes_watch.demo.files import write
from tests.support.forked import run_forked
from tests.support.homes import append_trace, fingerprint, make_repository
from tests.support.server import COMMAND, PATIENCE_S, eventually

pytestmark = pytest.mark.slow

HOLD = [sys.executable, "-c", "import os; b'x' * int(os.environ['MB']) * 2**20"]
# Leaves a child in a session of its own that ignores SIGTERM, and notes its PID.
ESCAPE = """
import os, signal, sys, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
if child := os.fork():
    open(sys.argv[1], "w").write(str(child))
    time.sleep(float(sys.argv[2]))
else:
    os.setsid()
    time.sleep(600)
"""


@pytest.fixture
def command(home, state_dir):
    def command(name, *arguments):
        places = ["--home", home, "--state-dir", state_dir]
        return [*COMMAND, *name.split(), *places, *arguments]

    return command


@pytest.fixture
def run(command, tmp_path):
    def run(name, *arguments, cwd=tmp_path, **variables):
        words = command(name, *arguments)[len(COMMAND) :]
        return run_forked(*words, cwd=cwd, variables=variables)

    return run


@pytest.fixture
def profile(run):
    def profile(*arguments, status=0, **options):
        done = run("profile", "--json", "--iterations", "1", *arguments, **options)
        assert done.returncode == status, done.stdout + done.stderr
        return json.loads(done.stdout)["items"][-1]

    return profile


def test_the_peak_of_a_brief_process_is_its_own(profile):
    assert 0 < profile("--", "true")["max_rss_mb"] < 8
    assert 200 < profile("--", *HOLD, MB="200")["max_rss_mb"] < 220


def test_a_rise_of_over_five_percent_is_flagged_and_fails_only_a_gate(profile, api):
    first = profile("--name", "hold", "--", *HOLD, MB="100")
    near = profile("--name", "hold", "--gate", "--", *HOLD, MB="103")
    far = profile("--name", "hold", "--", *HOLD, MB="130")
    profile("--name", "hold", "--", *HOLD, MB="not a number", status=1)
    gated = profile("--name", "hold", "--gate", "--", *HOLD, MB="160", status=1)
    assert (first["delta"], near["investigate"], far["investigate"]) == (None, False, True)
    assert gated["delta"] == pytest.approx(gated["max_rss_mb"] / far["max_rss_mb"] - 1, abs=1e-5)
    assert api.column("benchmarks", "status") == ["ok", "failed", "ok", "ok", "ok"]
    assert api.items("benchmarks")[0] == gated


def test_a_run_is_compared_only_with_its_like(profile):
    first = profile("--name", "a", "--", *HOLD, MB="1")
    other = profile("--name", "a", "--", "true")
    assert (other["delta"], other["runtime"], other["commit"]) == (None, None, None)
    assert [each["field"] for each in other["differences"]] == ["command", "runtime"]
    assert first["runtime"] == f"Python {sys.version.split()[0]}"
    assert profile("--name", "a", "--", *HOLD, MB="1")["previous_id"] == first["id"]


def test_a_configured_scenario_leaves_its_files_and_metric_outside_git(run, tmp_path, state_dir):
    repository = make_repository(tmp_path / "code")
    scenario = '[scenarios.count]\ncommand = "echo rows=12.5 |"\nmetric = "rows"\niterations = 2'
    write(tmp_path / "config.toml", scenario)
    options = "--config", tmp_path / "config.toml", "--name", "count", "--output", "out"
    assert "rows=12.5" in run("profile", *options, cwd=repository).stdout
    [result] = json.loads((repository / "out/profile-results.json").read_text())["items"]
    assert (result["iterations"], result["metric"]["value"], result["dirty"]) == (2, 12.5, False)
    assert result["commit"] == (repository / ".git/refs/heads/main").read_text().strip()
    assert "| count | ok | 2 |" in (repository / "out/profile-summary.md").read_text()
    assert (repository / "out/count.log").read_text().count("rows=12.5") == 2
    assert subprocess.check_output(["git", "status", "--porcelain"], cwd=repository) == b""
    with pytest.raises(sqlite3.IntegrityError, match="append-only"):
        sqlite3.connect(state_dir / "store.db").execute("DELETE FROM benchmark_runs")


def test_a_scenario_gets_a_temporary_home_and_no_credentials(profile, home):
    before = fingerprint(home)
    script = 'env; ls "$HERMES_HOME"'
    result = profile("--", "sh", "-c", script, OPENAI_API_KEY="hunter2", COLOUR="teal")
    log = Path(result["log"]).read_text()
    variables = dict(line.split("=", 1) for line in log.splitlines() if "=" in line)
    assert (variables["COLOUR"], "hunter2" in log, "state.db" in log) == ("teal", False, True)
    assert not Path(variables["HERMES_HOME"]).exists()
    assert fingerprint(home) == before


def test_what_looks_like_a_credential():
    names = "GH_TOKEN DB_PASSWORD SSH_AUTH_SOCK AWS_PROFILE MYSQL_PWD my_secret HERMES_PROFILE"
    plain = dict.fromkeys(["PATH", "PWD", "GIT_AUTHOR_NAME", "MAX_TOKENS"], "x")
    by_value = {"DATABASE": "postgres://me:pw@db/x", "OTHER": "sk-" + "a" * 20}
    assert without_credentials(dict.fromkeys(names.split(), "x") | by_value | plain) == plain
    words = ["get", "--token", "a", "--api-key=b", "https://me:c@host/", "--size", "7"]
    assert masked(words) == "get --token '***' '--api-key=***' 'https://me:***@host/' --size 7"


@pytest.mark.parametrize(
    ("sleep_s", "timeout_s", "status"), [("0", PATIENCE_S, "ok"), ("600", 10, "timed_out")]
)
def test_no_process_is_left_behind(profile, tmp_path, sleep_s, timeout_s, status):
    """The command must have started its child within the time limit."""
    escape = sys.executable, "-c", ESCAPE, tmp_path / "pid", sleep_s
    result = profile("--timeout", timeout_s, "--", *escape, status=int(status != "ok"))
    assert result["status"] == status
    assert not psutil.pid_exists(int((tmp_path / "pid").read_text()))


def test_nor_when_we_are_terminated(command, tmp_path):
    noted = tmp_path / "pid"
    with subprocess.Popen(
        command("profile", "--", sys.executable, "-c", ESCAPE, noted, "600")
    ) as p:
        pid = int(eventually(lambda: noted.exists() and noted.read_text()))
        p.terminate()
    assert not psutil.pid_exists(pid)


def test_a_missing_program_is_a_failure_with_nothing_measured(profile):
    result = profile("--name", "gone", "--", "no-such-program", status=1)
    assert (result["status"], result["max_rss_mb"], result["elapsed_ms"]) == ("failed", None, None)


def test_every_built_in_scenario_succeeds_and_reports_its_metric(profile, api):
    profile("--all")
    metrics = {
        name: run["metric"]["value"] for name, run in api.by("scenario", "benchmarks").items()
    }
    assert metrics.keys() == {plan.name for plan in BUILT_IN}
    assert all(value > 0 for value in metrics.values())


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        ("profile", "give a command"),
        ("profile --name ../up -- true", "name: use"),
        ("profile --iterations 0 -- true", "iterations: "),
        ("profile --timeout nan -- true", "timeout: "),
        ("profile --output hermes/out -- true", "inside the Hermes home"),
        ("record --interval 0 -- true", "interval: "),
    ],
)
def test_bad_input_gets_one_line(run, arguments, says):
    done = run(*arguments.split())
    [line] = done.stderr.splitlines()
    assert done.returncode == 2
    assert says in line


def test_a_new_result_is_announced(server, profile):
    with server.listen() as listener:
        profile("--", "true")
        listener.until("benchmarks", lambda: server.column("benchmarks", "scenario") == ["true"])


def test_a_recording_sums_the_children_live_and_passes_the_exit_status_on(command, server):
    child = f"{sys.executable} -c \"held = b'x' * 2**26; import sys; sys.stdin.read()\""
    arguments = (
        "--name",
        "pair",
        "--json",
        "--",
        "sh",
        "-c",
        f"exec 3<&0; {child} <&3 & {child}; exit 7",
    )
    with subprocess.Popen(
        command("record", *arguments), stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as recorder:
        eventually(lambda: server.by("name", "memwatch").get("pair", {}).get("last_kb", 0) > 2**17)
        shown = server.by("name", "memwatch")["pair"]
        summary = json.loads(recorder.communicate(timeout=PATIENCE_S)[0])
    assert (shown["role"], shown["live"], shown["id"]) == ("recorded", True, summary["id"])
    assert recorder.returncode == 7


def test_recording_a_missing_program_fails_as_a_shell_would(run):
    done = run("record", "--", "no-such-program")
    assert done.returncode == 127
    assert done.stderr == "hermes-watch: no-such-program: No such file or directory\n"


def test_the_report_prints_the_fleet_table(run, home, api):
    append_trace(home, "[red]boot-7", [(1_781_514_840 + n, 102_400 + 30 * n) for n in range(3601)])
    *_, row, reason = run("report memwatch").stdout.splitlines()
    figures = ["1:00:00", "3,601", "100.0", "205.5", "205.5", "+105.5", "SLOPE", "leak"]
    assert row.split() == ["[red]boot-7", "tui", *figures]
    assert "RSS rose steadily" in reason
    assert json.loads(run("report memwatch", "--json").stdout)["items"] == api.items("memwatch")

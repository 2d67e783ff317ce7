"""The command at a terminal: its help, completion in real shells, and progress."""

import os
import pty
import re
import select
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path

import pytest
from typer.testing import CliRunner

from hermes_watch.cli import app
from tests.support.commands import every_command, flags_of
from tests.support.forked import run_forked
from tests.support.server import COMMAND, PATIENCE_S

COMMANDS = dict(every_command())
_STARTS = {
    "bash": ("bash --norc", 'eval "$(hermes-watch --show-completion)"'),
    "zsh": ("zsh -f", 'autoload compinit; compinit -uD; eval "$(hermes-watch --show-completion)"'),
    "fish": ("fish --no-config", "hermes-watch --show-completion | source"),
}


class Terminal:
    def __init__(self, descriptor):
        self.descriptor, self.seen = descriptor, ""

    def type(self, text):
        os.write(self.descriptor, text.encode())

    def wait_for(self, pattern):
        deadline = time.monotonic() + PATIENCE_S
        while not re.search(pattern, self.seen):
            assert (left_s := deadline - time.monotonic()) > 0, self.seen
            assert select.select([self.descriptor], [], [], left_s)[0], self.seen
            self.seen += os.read(self.descriptor, 65536).decode(errors="replace")


@contextmanager
def at_a_terminal(*command, **options):
    ours, theirs = pty.openpty()
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    variables = os.environ | {"TERM": "xterm", "PATH": path, "COLUMNS": "200", "LINES": "50"}
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs) | options
    # The first terminal that a session's leader opens becomes its controlling one.
    adopting = ["sh", "-c", f': <{os.ttyname(theirs)}; exec "$@"', "sh", *map(str, command)]
    with subprocess.Popen(adopting, env=variables, start_new_session=True, **streams) as process:
        try:
            yield Terminal(ours), process
        finally:
            with suppress(ProcessLookupError):
                process.kill()
            os.close(theirs)
            os.close(ours)


@pytest.mark.parametrize("name", COMMANDS)
def test_help_explains_every_flag_in_whole_lines(name):
    result = CliRunner().invoke(app, [*name.split()[1:], "-h"])
    assert result.exit_code == 0
    assert all(each.help or each.hidden for each in COMMANDS[name].params)
    assert not re.search(r"<\w+.*>|\w\.\.\.$", result.stdout.partition("Options:")[2], re.M)
    if name != "hermes-watch":
        assert {"--home", "--state-dir", "--config", "--json"} <= set(flags_of(COMMANDS[name]))


def test_the_version_is_that_of_the_package():
    assert (
        CliRunner().invoke(app, ["--version"]).stdout == f"hermes-watch {version('hermes-watch')}\n"
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("module", "unwanted"),
    [
        ("cli", {"fastapi", "jinja2", "rich", "httpx", "mcp", "hermes_watch.app"}),
        ("cli.serve", {"rich", "hermes_watch.web.templates", "hermes_watch.web.reference"}),
        ("cli.mcp.server", {"hermes_watch.features", "fastapi"}),
        ("app", {"google.protobuf", "mcp"}),
    ],
)
def test_a_start_loads_nothing_that_it_may_never_use(module, unwanted):
    code = f"import sys, hermes_watch.{module}; print(*sys.modules)"
    assert not unwanted & set(
        subprocess.check_output([sys.executable, "-c", code], text=True).split()
    )


@pytest.mark.slow
@pytest.mark.parametrize("shell", _STARTS)
def test_tab_completes_commands_flags_values_and_files(shell, tmp_path, monkeypatch):
    if not (shutil.which(shell) or os.environ.get("CI")):
        pytest.skip(f"needs {shell}")
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "watch.toml").touch()
    program, setup = _STARTS[shell]
    with at_a_terminal(*program.split(), cwd=tmp_path) as (terminal, _):
        # Control-A puts the completed line into a command that prints it.
        line = f"hermes-watch rep\tcos\t--b\tmod\t--conf\t{tmp_path}/wat\t"
        terminal.type(f"{setup}; printf 'is%s\\n' ready\r")
        terminal.wait_for("isready")
        terminal.type(line + "\x01printf '%s,' \r")
        terminal.wait_for(f"hermes-watch,report,costs,--by,model,--config,{tmp_path}/watch.toml,")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("words", "shown"),
    [
        (["check"], "Reading "),
        (["report", "costs"], "Reading "),
        (["profile", "--iterations", "2"], "Iteration 2 of 2"),
    ],
)
def test_progress_shows_at_a_terminal_and_nowhere_else(home, db, state_dir, words, shown):
    words = [*words, "--home", home, "--state-dir", state_dir, "--json"]
    words += ["--", "sleep", "1"] * (words[0] == "profile")
    with at_a_terminal(*COMMAND, *words, stdout=subprocess.PIPE) as (terminal, process):
        terminal.wait_for(shown)
        assert process.communicate(timeout=PATIENCE_S)[0].startswith(b"{")
    piped = run_forked(*words)
    assert piped.returncode == 0
    assert shown not in piped.stderr + piped.stdout

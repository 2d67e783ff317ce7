"""The plugin's hooks, called directly. `test_real_hermes.py` has Hermes call them."""

import ast
import json
import os
import runpy
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import pytest

from hermes_watch.plugin import shipped
from tests.support.server import PATIENCE_S, eventually

IDS = {"session_id": "s", "turn_id": "t"}


@pytest.fixture
def load(home, monkeypatch):
    """Loads a new copy of the plugin, as that release of Hermes would, and returns its hooks."""

    def hooks_in(version="0.19.0"):
        constants = SimpleNamespace(get_hermes_home=lambda: home)
        monkeypatch.setitem(sys.modules, "hermes_constants", constants)
        monkeypatch.setitem(sys.modules, "hermes_cli", SimpleNamespace(__version__=version))
        hooks = {}
        register = runpy.run_path(shipped.__file__)["register"]
        register(SimpleNamespace(register_hook=hooks.__setitem__))
        return hooks

    return hooks_in


def lines(home):
    files = sorted(home.glob("logs/*"), reverse=True)
    return [json.loads(line) for path in files for line in path.read_bytes().splitlines()]


def test_it_imports_only_the_standard_library():
    nodes = list(ast.walk(ast.parse(Path(shipped.__file__).read_text())))
    names = [each.name for node in nodes if isinstance(node, ast.Import) for each in node.names]
    names += [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    assert {name.partition(".")[0] for name in names} <= sys.stdlib_module_names


def test_it_leaves_alone_the_hooks_that_copy_a_prompt_or_can_refuse_a_tool(load):
    assert {"pre_api_request", "api_request_error"}.isdisjoint(load())
    assert ("pre_tool_call" in load("0.19.0"), "pre_tool_call" in load("0.21.2")) == (True, False)


@pytest.mark.parametrize("obstacle", [None, Path.mkdir, os.mkfifo])
def test_no_payload_and_no_file_makes_a_hook_raise_wait_or_answer(load, home, obstacle):
    if obstacle:
        (home / "logs").mkdir()
        obstacle(home / "logs/hermes-watch.jsonl")
    names = "session_id", "turn_id", "api_duration", "usage", "tool_name", "command", "result"
    payloads = [{}, *(dict.fromkeys(names, odd) for odd in (None, "\ud800", 1e400, [], object()))]
    assert {hook(**payload) for hook in load().values() for payload in payloads} == {None}


def test_its_files_are_bounded_and_lines_stay_whole_between_writers(load, home):
    def write_much(hooks):
        hooks["pre_llm_call"](**IDS)
        for _ in range(400):
            hooks["pre_approval_request"](**IDS, command="x" * 100_000)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write_much, [load() for _ in range(4)]))
    files = {path.name: path.stat() for path in home.glob("logs/*")}
    assert set(files) == {"hermes-watch.jsonl", "hermes-watch.jsonl.1"}
    assert all(each.st_size < 1.1 * shipped.MOST_FILE_BYTES for each in files.values())
    assert {each.st_mode & 0o777 for each in files.values()} == {0o600}
    assert {len(line["command"]) for line in lines(home)} == {shipped.MOST_COMMAND_CHARS}


def test_a_turn_ends_with_its_thread_but_not_when_another_forks(load, home):
    hooks, may_return = load(), threading.Event()

    def run_conversation(agent=None):
        hooks["pre_llm_call"](**IDS)
        may_return.wait(PATIENCE_S)

    (thread := threading.Thread(target=run_conversation)).start()
    eventually(lambda: lines(home))
    subprocess.run(["true"], preexec_fn=os.setsid, check=True)
    assert [line["event"] for line in lines(home)] == ["turn_started"]
    may_return.set()
    thread.join()
    assert eventually(lambda: lines(home)[1:])[0]["outcome"] == "unreported"


def test_sizes_are_recorded_when_the_tools_change(load, home):
    hooks, schema = load(), {"function": {"name": "big", "description": "x" * 60_000}}

    def run_conversation(agent):
        hooks["pre_llm_call"](**IDS)
        hooks["post_api_request"](**IDS, api_duration=1)
        agent.tools = [*agent.tools, {"function": {"name": "new"}}]
        hooks["post_api_request"](**IDS, api_duration=1)
        hooks["on_session_end"](**IDS, completed=True)

    run_conversation(SimpleNamespace(tools=[schema]))
    sizes = [line["sizes"] for line in lines(home) if line["event"] == "tool_sizes"]
    assert sizes == [{"big": 60_048}, {"big": 60_048, "new": 29}]

import os
import subprocess
import sys
import time
from datetime import UTC, datetime

import pytest

from hermes_watch.demo.files import write, write_json
from hermes_watch.hermes.processes.monitor import AgentProcess
from tests.support.app import core_of
from tests.support.turns import Chat

LIVE = ["running", "waiting_for_user", "stalled"]


def now(api):
    found = api.items("turns", state=LIVE)
    assert {turn["conversation_id"] for turn in found} == set(
        api.column("conversations", "id", running=True)
    )
    return [(t["state"], t["waiting_on"]["kind"], t["waiting_on"]["detail"]) for t in found]


def see(api, *agents):
    core_of(api).processes.agents = list(agents)


def named_chat(home, db, ago_s):
    """Returns a chat, and the process that named its session two seconds after starting."""
    began = time.time() - ago_s
    chat = Chat(home, db, f"{datetime.fromtimestamp(began, UTC):%Y%m%d_%H%M%S}_abc", ago_s)
    return chat, AgentProcess(int(ago_s), "cli", "default", began - 2)


def test_a_turn_says_what_it_waits_on_and_for_how_long(home, db, api):
    chat = Chat(home, db, ago_s=100)
    chat.ask("Build it")
    [turn] = api.items("turns")
    assert now(api) == [("running", "model", None)]
    chat.call(("terminal", {"command": "make"}), ("clarify", {"question": "Which?"}), seconds=10)
    assert now(api) == [("running", "tool", "make")]
    detail = api.get(f"turns/{turn['id']}")
    assert [step["status"] for step in detail["steps"]] == ["ok", "running"]
    assert (detail["model_s"], detail["tool_s"]) == (10, detail["waiting_on"]["duration_s"])
    assert detail["tool_s"] >= 80
    assert api.column("activity", "target", status="running") != []
    chat.result(5)
    assert now(api) == [("waiting_for_user", "tool", "Which?")]
    chat.result(5)
    chat.fail(1, back_off_s=600)
    assert now(api) == [("running", "retry", "HTTP 429: No")]
    chat.now = time.time()
    chat.answer(0.1)
    assert (now(api), api.column("turns", "id")) == ([], [turn["id"]])


def test_a_hung_call_stays_for_as_long_as_its_process_lives(home, db, api):
    chat, own = named_chat(home, db, 3 * 3600)
    chat.ask("Hello")
    other = AgentProcess(2, "cli", "default", own.started_at - 600)
    see(api, own, other)
    assert now(api) == [("stalled", "model", None)]
    see(api, other)
    assert (now(api), api.column("turns", "state")) == ([], ["interrupted"])


def test_a_killed_chat_ends_although_another_is_open(home, db, api):
    (first, one), (second, other) = named_chat(home, db, 60), named_chat(home, db, 50)
    for chat in first, second:
        chat.now = time.time() - 20
        chat.ask("Hello")
    see(api, one, AgentProcess(other.pid, "cli", "default", other.started_at, time.time()))
    assert api.column("turns", "conversation_id", state="running") == [first.session]
    assert api.column("turns", "conversation_id", state="interrupted") == [second.session]


@pytest.mark.parametrize(("started_ago_s", "states"), [(7200, ["stalled"]), (60, ["interrupted"])])
def test_a_gateway_in_a_container_is_known_by_its_heartbeat(home, db, api, started_ago_s, states):
    Chat(home, db, source="telegram").ask("Hello")
    beat = {"updated_at": datetime.now(UTC).isoformat(), "start_time": time.time() - started_ago_s}
    write_json(home / "state/gateway.heartbeat", beat)
    assert api.column("turns", "state") == states


def test_the_plugin_names_the_process(home, db, api):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as process:
        chat = Chat(home, db, ago_s=10)
        chat.has_plugin, chat.pid = True, process.pid
        chat.ask("Hello")
        assert now(api) == [("running", "model", None)]
        process.kill()
        os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
        assert now(api) == []


@pytest.mark.parametrize(
    ("waited_s", "timeout_s", "is_raised"), [(35, 3600, True), (0, 3600, False), (25, 48, True)]
)
def test_an_approval_shows_at_once_and_is_a_finding_later(
    home, db, api, waited_s, timeout_s, is_raised
):
    write(home / "config.yaml", f"approvals: {{timeout: {timeout_s}}}")
    chat = Chat(home, db, ago_s=100)
    chat.has_plugin = True
    chat.ask("Clean up")
    chat.call(("terminal", {"command": "rm -rf build"}))
    chat.now = time.time() - waited_s
    chat.report("approval_asked", call_id=chat.call_id, command="rm -rf build")
    assert now(api) == [("waiting_for_user", "approval", "rm -rf build")]
    found = [
        (each["kind"], each["detail"], "rm" in each["message"]) for each in api.items("findings")
    ]
    assert found == [("approval_waiting", "rm -rf build", False)] * is_raised
    chat.report("approval_answered", call_id=chat.call_id, outcome="once")
    assert (now(api), api.items("findings")) == ([("running", "tool", "rm -rf build")], [])


def test_the_time_limit_of_an_approval_is_the_one_that_hermes_told_the_plugin(home, db, api):
    chat = Chat(home, db, ago_s=100)
    chat.has_plugin = True
    chat.ask("Clean up")
    chat.call(("terminal", {"command": "rm -rf build"}))
    chat.report("approval_asked", call_id=chat.call_id, command="rm -rf build", seconds=300)
    assert "refused after 300 seconds" in api.column("findings", "message")[0]
    chat.now += 70
    chat.report("approval_answered", call_id=chat.call_id, outcome="deny")
    [turn] = api.items("turns")
    assert api.get(f"turns/{turn['id']}")["steps"][2]["name"] == "denied"

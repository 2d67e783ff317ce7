"""Turns of the real Hermes against scripted delays, with the plugin and without it."""

import json
import math
import os
import time
from contextlib import ExitStack

import pytest

from tests.support.chats import SUMMARY_S, ScriptedServer, gateway_chat, terminal_chat
from tests.support.commands import run
from tests.support.hermes import HERMES_PATIENCE_S, Hermes
from tests.support.model_server import OUTPUT_TOKENS, run_model_server, tool_call
from tests.support.server import eventually

PARTS = "model_s", "tool_s", "retry_s", "waiting_s", "compaction_s"
ENDED = "completed", "interrupted", "failed"
DANGEROUS = "sleep 0.8; rm -rf ./no-such-folder"
ANSWER = {"content": "A private reply.", "delay_s": 0.4}
CUT_OFF = tool_call("terminal", command="true") | {"finish_reason": "length", "delay_s": 0.2}


@pytest.fixture
def hermes(hermes_programs, home):
    with ExitStack() as stack:
        model = stack.enter_context(run_model_server(ScriptedServer))
        hermes = Hermes(hermes_programs, home, model, stack)
        hermes.configure(
            platform_toolsets=dict.fromkeys(("cli", "irc"), ("terminal", "delegation")),
            approvals={"mode": "manual", "timeout": 600},
            compression={"target_ratio": 0.1, "protect_last_n": 2},
            auxiliary={"title_generation": {"enabled": False}},
        )
        yield hermes


def command(text, delay_s=0.5, **more):
    return tool_call("terminal", command=text) | {"delay_s": delay_s, **more}


def wait_for_end(api, prompt):
    eventually(lambda: prompt in api.column("turns", "prompt", state=ENDED), HERMES_PATIENCE_S)


def awaited(api, field, state="running"):
    return [step[field] for step in api.column("turns", "waiting_on", state=state)]


def turn_of(api, prompt):
    return api.get(f"turns/{api.by('prompt', 'turns')[prompt]['id']}")


def assert_times(turn, **scripted):
    """A busy machine lengthens every part. Hermes's work between the steps shows by how much."""
    own_work_s = turn["duration_s"] - sum(turn[part] for part in PARTS)
    # Where processes queue for a core, that work varies from one step to the next.
    queued = max(1, os.getloadavg()[0] / os.cpu_count())
    for part in PARTS:
        most_late_s = max(0.3, own_work_s) * queued if part in scripted else 0
        # A question and its answer take time to travel. The tool's share bounds the wait instead.
        most_late_s = math.inf if part == "waiting_s" and part in scripted else most_late_s
        assert -0.3 <= turn[part] - scripted.get(part, 0) <= most_late_s, part
    assert own_work_s >= 0


def kinds(turn):
    return [step["kind"] for step in turn["steps"]]


@pytest.mark.parametrize("has_plugin", [True, False])
def test_at_a_terminal(hermes, home, serve, has_plugin):
    # Only a real server looks for processes, and so can see a kill without the plugin.
    api = serve()
    if has_plugin:
        assert run("plugin", "install", "--home", home).exit_code == 0
    hermes.model.scripts |= {
        "Warm up": [command("seq 9000"), command("seq 9001"), ANSWER],
        "Try twice": [{"retry_after_s": 1, "delay_s": 0.3}, command("sleep 0.6"), ANSWER],
        "Clean up": [command(DANGEROUS), ANSWER],
        "Fill the window": [command("sleep 0.3", prompt_tokens=190_000), ANSWER],
        "Be refused": [{"content": "No.", "finish_reason": "content_filter", "delay_s": 0.6}],
        "Be cut off": [CUT_OFF] * 5,
        "Hang": [command("sleep 30", 0)],
    }
    prompts = [each for each in hermes.model.scripts if has_plugin or each != "Be cut off"]
    with terminal_chat(hermes) as chat:
        # Hermes loads much of its code during its first call and its first command.
        for prompt in prompts[:-1]:
            chat.say(prompt)
            if prompt == "Clean up":
                chat.wait_for("Allow once")
                asked_at = time.time()
                state = "waiting_for_user" if has_plugin else "running"
                eventually(lambda state=state: DANGEROUS in awaited(api, "detail", state))
                waited_s = time.time() - asked_at
                chat.say("")
            wait_for_end(api, prompt)
        chat.say("Hang")
        eventually(lambda: awaited(api, "kind") == ["tool"], HERMES_PATIENCE_S)
        chat.process.kill()
        wait_for_end(api, "Hang")

    # Each source tells of an end at its own moment, so the turns are looked at once all are over.
    assert api.column("turns", "prompt", order="asc") == prompts
    assert turn_of(api, "Warm up")["timed_by"] == ("plugin" if has_plugin else "log")

    retried = turn_of(api, "Try twice")
    assert kinds(retried) == ["retry", "model", "tool", "model"]
    assert_times(retried, retry_s=1.3, model_s=0.9, tool_s=0.6)
    # The plugin and the log both report these calls.
    assert (retried["api_calls"], retried["output_tokens"]) == (2, 2 * OUTPUT_TOKENS)
    assert api.column("conversations", "api_calls") == [10]

    approved = turn_of(api, "Clean up")
    if has_plugin:
        assert_times(approved, model_s=0.9, tool_s=0.8, waiting_s=waited_s)
        cut_off = turn_of(api, "Be cut off")
        assert (cut_off["state"], cut_off["model_s"]) == ("failed", None)
    else:
        assert (approved["tool_s"], approved["waiting_s"]) == (None, None)

    compacted = turn_of(api, "Fill the window")
    assert kinds(compacted) == ["model", "tool", "compaction", "model"]
    assert_times(compacted, model_s=0.9, tool_s=0.3, compaction_s=SUMMARY_S)

    refused = turn_of(api, "Be refused")
    assert (refused["state"], refused["reason"]) == ("failed", "content_filter")
    # Hermes logs a refusal only after work of its own, which nothing tells from the call.
    assert kinds(refused) == ["model"]
    assert 0.3 <= refused["model_s"] <= refused["duration_s"]

    killed = turn_of(api, "Hang")
    assert (killed["state"], killed["ended_at"]) == ("interrupted", None)


def test_through_the_gateway(hermes, home, open_api, receiver, tmp_path):
    assert run("plugin", "install", "--home", home).exit_code == 0
    api = open_api(home, alerts={"urls": [receiver.url]}, findings={"approval_seconds": 1})
    hermes.model.scripts |= {
        "Warm up": [command("true"), ANSWER],
        "Clean up": [command(DANGEROUS), ANSWER],
        "Get help": [tool_call("delegate_task", goal="Count the tides"), ANSWER],
        "Count the tides": [command("sleep 0.6"), ANSWER],
        "Be cut off": [CUT_OFF] * 5,
        "Be stopped": [{"retry_after_s": 300}],
    }
    with gateway_chat(hermes, home) as chat:
        chat.say("Warm up")
        chat.wait_for(ANSWER["content"])
        chat.say("Be cut off")
        chat.wait_for("truncated")
        wait_for_end(api, "Be cut off")

        chat.say("Clean up")
        chat.wait_for("requires approval")
        asked_at = time.time()
        [alert] = eventually(lambda: [m for m in receiver.messages if "approval" in m["title"]])
        assert "on irc waits for your approval, and is refused after 600" in alert["message"]
        assert DANGEROUS not in alert["message"]
        waited_s = time.time() - asked_at
        chat.say("/approve")
        wait_for_end(api, "Clean up")
        eventually(lambda: "approval_waiting" not in api.column("findings", "kind"))

        chat.say("Get help")
        # The subagent has a turn, and Hermes then brings back its result in one more.
        eventually(lambda: len(api.items("turns", state="completed")) == 5, HERMES_PATIENCE_S)
        chat.say("Be stopped")
        eventually(lambda: awaited(api, "kind") == ["retry"], HERMES_PATIENCE_S)
        chat.say("/stop")
        wait_for_end(api, "Be stopped")

    assert turn_of(api, "Be cut off")["state"] == "failed"
    assert turn_of(api, "Be stopped")["state"] == "interrupted"
    assert_times(turn_of(api, "Clean up"), model_s=0.9, tool_s=0.8, waiting_s=waited_s)

    recorded = (log := home / "logs/hermes-watch.jsonl").read_text()
    assert not [
        text for text in (*hermes.model.scripts, "private", "sleep 0.6") if text in recorded
    ]
    sizes = next(line for line in map(json.loads, recorded.splitlines()) if "sizes" in line)
    assert sizes["sizes"] == {
        tool["function"]["name"]: len(json.dumps(tool, ensure_ascii=False))
        for tool in hermes.model.requests[0]["tools"]
    }

    costs = api.column("conversations", "cost_usd")
    assert_subagent(api)
    log.unlink()
    without = open_api(home, tmp_path / "other-state")
    assert_subagent(without)
    cut_off = turn_of(without, "Be cut off")
    assert (cut_off["state"], cut_off["timed_by"], cut_off["model_s"]) == ("failed", "log", None)
    assert without.column("conversations", "cost_usd") == pytest.approx(costs)


def assert_subagent(api):
    [step] = [each for each in turn_of(api, "Get help")["steps"] if each["kind"] == "subagent"]
    assert (step["status"], kinds(step)) == ("ok", ["model", "tool", "model"])
    [turn] = api.items("turns", conversation=step["conversation_id"])
    assert_times(turn, model_s=0.9, tool_s=0.6)

"""Hermes's own Python runs this for `plugin_cost.py`. It times each hook inside real turns."""

import json
import os
import sys
import time
from collections import defaultdict

import model_tools
from hermes_cli import plugins
from run_agent import AIAgent
from tools.terminal_tool import set_approval_callback

MESSAGES, MESSAGE_CHARS = 200, 4000

given = json.load(sys.stdin)
cpu_ms: dict[str, list[float]] = defaultdict(list)
requests: list[dict] = []
preparing_s = 0.0


def counted_as_preparation(function):
    """Hermes does this work only because a plugin listens, so it counts towards the next hook."""

    def timed(*arguments, **options):
        global preparing_s
        before, started = preparing_s, time.thread_time()
        result = function(*arguments, **options)
        preparing_s = before + time.thread_time() - started
        return result

    return timed


def timed_hook(name, invoke=plugins.invoke_hook, **payload):
    global preparing_s
    started = time.thread_time()
    results = invoke(name, **payload)
    if plugins.has_hook(name):
        cpu_ms[name].append((time.thread_time() - started + preparing_s) * 1000)
        preparing_s = 0
    return results


def noted_request(*arguments, build=AIAgent._build_api_kwargs, **options):
    requests[:] = [build(*arguments, **options)]
    return requests[0]


plugins.discover_plugins()
plugins.invoke_hook, AIAgent._build_api_kwargs = timed_hook, noted_request
for owner, name in (
    (AIAgent, "_api_response_payload_for_hook"),
    (AIAgent, "_usage_summary_for_api_request_hook"),
    (model_tools, "_tool_result_observer_fields"),
):
    setattr(owner, name, counted_as_preparation(getattr(owner, name)))
os.environ["HERMES_INTERACTIVE"] = "1"
set_approval_callback(lambda *_, **__: "once")

agent = AIAgent(**given["route"], quiet_mode=True, skip_memory=True)
# A background review would take the scripted replies.
agent._skill_nudge_interval = 0
history = [
    {"role": ("user", "assistant")[number % 2], "content": "tide " * (MESSAGE_CHARS // 5)}
    for number in range(MESSAGES)
]
for _ in range(given["turns"]):
    agent.run_conversation("Clean up", conversation_history=list(history))
    started = time.thread_time()
    copy = agent._api_request_payload_for_hook(requests[0])
    cpu_ms[given["not_used"]].append((time.thread_time() - started) * 1000)

sizes = {
    t["function"]["name"]: len(json.dumps(t, ensure_ascii=False)) for t in requests[0]["tools"]
}
result = {
    "cpu_ms": cpu_ms,
    "request_chars": len(json.dumps(requests[0], default=str)),
    "sent_sizes": sizes,
    "tools_in_copy": len(copy.get("body", {}).get("tools", ())),
}
print(f"\n{json.dumps(result)}")

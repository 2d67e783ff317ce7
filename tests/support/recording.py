"""Records a short home with the real Hermes, and lists what its model server served."""

import json
import os
import queue
import subprocess
import threading
import time
from contextlib import ExitStack

from hermes_watch.demo.files import write
from tests.support.hermes import HERMES_PATIENCE_S, Hermes
from tests.support.model_server import ModelServer, run_model_server, tool_call

# These are dollars for a million tokens, in the form of our `[prices]`.
PRICES = {
    "demo-large": {"input": 3, "output": 15, "cache_read": 0.3, "cache_write": 3.75},
    "demo-mini": {"input": 0.25, "output": 2, "cache_read": 0.025},
    "demo-tight": {"input": 1, "output": 4, "cache_read": 0.1},
}
_WINDOWS = {"demo-large": 200_000, "demo-mini": 128_000, "demo-tight": 72_000}
_CATALOGUE_NAMES = {"input": "prompt", "output": "completion"}
_CACHE_BLOCK = 128
_SUMMARY = "## Active Task\nRead the notes.\n\n## Remaining Work\nRead the rest, then report."


class MeteredServer(ModelServer):
    """Counts tokens by the size of a request, caches prompts, and lists each call in `served`."""

    def __init__(self):
        super().__init__()
        self.served, self._last_prompts = [], {}

    def models(self):
        return [
            {
                "id": model,
                "context_length": _WINDOWS[model],
                "pricing": {
                    _CATALOGUE_NAMES.get(kind, kind): f"{usd / 1e6:.12f}"
                    for kind, usd in prices.items()
                },
            }
            for model, prices in PRICES.items()
        ]

    def answer(self, request):
        model, kind = request["model"], _kind_of(request)
        if request.get("tools"):
            reply = self.next_reply()
        else:
            reply = {"content": _SUMMARY if kind == "compression" else f"Title {len(self.served)}"}
        tokens = self._count(request, reply)
        prompt_tokens = sum(tokens.values()) - tokens["output"]
        self.served.append(
            {
                "time": time.time(),
                "kind": kind,
                "model": model,
                "prompt_tokens": prompt_tokens,
                **{f"{name}_tokens": count for name, count in tokens.items()},
                "cost_usd": sum(tokens[name] * usd for name, usd in PRICES[model].items()) / 1e6,
            }
        )
        return reply, {
            "prompt_tokens": prompt_tokens,
            "completion_tokens": tokens["output"],
            "total_tokens": sum(tokens.values()),
            "prompt_tokens_details": {
                "cached_tokens": tokens["cache_read"],
                "cache_write_tokens": tokens["cache_write"],
            },
        }

    def _count(self, request, reply):
        """A token is four characters. What the last prompt began with is read from the cache."""
        model, prompt = request["model"], json.dumps([request.get("tools"), request["messages"]])
        shared = os.path.commonprefix([prompt, self._last_prompts.get(model, "")])  # noqa: RUF071
        self._last_prompts[model] = prompt
        read = len(shared) // 4 // _CACHE_BLOCK * _CACHE_BLOCK
        fresh = len(prompt) // 4 - read
        written = fresh // 2 if "cache_write" in PRICES[model] else 0
        return {
            "input": fresh - written,
            "output": len(json.dumps(reply)) // 4,
            "cache_read": read,
            "cache_write": written,
        }


def _kind_of(request):
    if not request.get("tools"):
        return "compression" if "summarization agent" in str(request["messages"]) else "title"
    asked = [message["content"] for message in request["messages"] if message["role"] == "user"]
    return "review" if "Review the conversation above" in str(asked[-1]) else "turn"


def record_home(programs, home):
    """Has three conversations, each through another way in, and returns the calls served."""
    with ExitStack() as stack:
        model = stack.enter_context(run_model_server(MeteredServer))
        hermes = Hermes(programs, home, model, stack)
        side_model = {"model": "demo-mini", **hermes.route}
        hermes.configure(
            model={"default": "demo-large", **hermes.route},
            platform_toolsets={"cli": ["file", "memory", "delegation"]},
            compression={"threshold": 0.75, "target_ratio": 0.1, "protect_last_n": 4},
            # A command that ends after one turn may or may not wait for its title.
            auxiliary={"compression": side_model, "title_generation": {"enabled": False}},
        )
        for number in range(6):
            lines = (f"Note {number}.{n}: the tide turns twice a day.\n" for n in range(1000))
            write(home.with_name(f"notes-{number}.md"), "".join(lines))
        _delegate(hermes)
        _read_until_compacted(hermes)
        hermes.configure(auxiliary={"title_generation": side_model}, memory={"nudge_interval": 1})
        _get_titled_and_reviewed(hermes)
        assert model.replies.empty(), "Hermes did not ask for every scripted reply."
        return model.served


def _script(hermes, *replies):
    for reply in replies:
        hermes.model.replies.put({"content": reply} if isinstance(reply, str) else reply)


def _delegate(hermes):
    """With -z, Hermes waits for its subagent, so the replies are asked for in this order."""
    _script(
        hermes,
        tool_call("delegate_task", goal="Read the first note"),
        tool_call("read_file", path="notes-0.md", limit=20),
        "It is about tides.",
        "My subagent says that it is about tides.",
    )
    assert hermes.start("-z", "Have the notes looked at").wait(HERMES_PATIENCE_S) == 0


def _read_until_compacted(hermes):
    reads = (tool_call("read_file", path=f"notes-{n}.md", limit=1000) for n in range(6))
    _script(hermes, *reads, "The notes are read.")
    process = hermes.start("chat", "-q", "Read all the notes", "-m", "demo-tight")
    assert process.wait(HERMES_PATIENCE_S) == 0


def _get_titled_and_reviewed(hermes):
    """The TUI's back end lives on after a turn, and says when its title and review are done."""
    _script(
        hermes,
        tool_call("read_file", path="notes-1.md", limit=50),
        "Twice a day.",
        tool_call("memory", action="add", target="user", content="Asks about tides."),
        "Saved.",
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    process = hermes.start("-m", "tui_gateway.entry", program="python", **pipes)
    lines, heard = queue.Queue(), {}
    threading.Thread(target=lambda: [*map(lines.put, process.stdout)], daemon=True).start()

    def wait_for(name):
        """The name is that of a request, or the type of an event."""
        deadline = time.monotonic() + HERMES_PATIENCE_S
        while name not in heard:
            message = json.loads(lines.get(timeout=deadline - time.monotonic()))
            heard[message.get("id") or message["params"]["type"]] = message
        return heard[name]

    def ask(method, **params):
        request = {"jsonrpc": "2.0", "id": method, "method": method, "params": params}
        print(json.dumps(request), file=process.stdin, flush=True)
        return wait_for(method)["result"]

    session_id = ask("session.create")["session_id"]
    ask("prompt.submit", session_id=session_id, text="How often does the tide turn?")
    for event in "message.complete", "session.title", "review.summary":
        wait_for(event)
    ask("session.close", session_id=session_id)
    process.stdin.close()
    process.wait(HERMES_PATIENCE_S)

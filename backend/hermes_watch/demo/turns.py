"""The demo's conversations. One script makes both the past and the present."""

import json
import math
import random
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from hermes_watch.demo import content, prompts
from hermes_watch.demo.database import StateWriter, tool_calls
from hermes_watch.demo.files import append_log, append_plugin_line
from hermes_watch.hermes.prompt_config import CACHE_LIFE_S
from hermes_watch.hermes.sessions.usage import Counters
from hermes_watch.units import DAY_S

_CALLS_PER_TURN = 4
_OVERLOADED_SHARE = 0.002
# A person pauses this long before answering, which is longer than the cache lasts.
_PAUSE_S = 480
_COMPACTS_AT_TOKENS = content.WINDOW_TOKENS * 3 // 4
_ATTEMPTS = 3
_DELIVERIES_KEPT_S = 7 * DAY_S
_APPROVED = "Command required approval (recursive delete) and was approved by the user."
_EXPIRED = "BLOCKED: Command timed out without user response. Do NOT retry this command."

Script = Iterator[float]
"""A script yields the seconds that it would wait, and its clock moves on before it continues."""


@dataclass(frozen=True)
class DemoContext:
    """This says where a conversation is written, and by which clock."""

    profile: Path
    writer: StateWriter
    code: Path
    clock: Callable[[], float]
    rng: random.Random
    plugin_since: float = math.inf
    """Conversations that begin after this time are also recorded by the plugin."""


class DemoConversation:
    def __init__(
        self, demo: DemoContext, task: content.Task, model: str, parent: str | None = None
    ) -> None:
        self._demo, self._task, self._model, self._parent = demo, task, model, parent
        self._system_prompt = prompts.system_prompt(task, demo.clock())
        self._fixed_tokens = prompts.fixed_tokens(self._system_prompt)
        self._context_tokens = self._cached_tokens = self._calls = 0
        self._called_at = demo.clock()
        self._calls_before_turn = 0
        self._has_plugin = demo.clock() >= demo.plugin_since
        started = datetime.fromtimestamp(demo.clock(), UTC)
        self.id = f"{started:%Y%m%d_%H%M%S}_{demo.rng.getrandbits(24):06x}"

    def steps(self, tool_calls: int) -> Script:
        rng = self._demo.rng
        self.start()
        for turn, done in enumerate(range(0, tool_calls, _CALLS_PER_TURN)):
            if turn:
                is_old = self._demo.clock() < time.time() - DAY_S
                pauses = is_old and self._task.source == "telegram"
                yield _PAUSE_S if pauses else rng.uniform(10, 90)
            follow_up = content.HEARTBEAT if turn % 6 == 5 else rng.choice(content.FOLLOW_UPS)
            yield from self.ask(follow_up if turn else self._task.title)
            if turn == 3 and tool_calls % 3 == 0:
                yield from self.delegate()
            for use in rng.choices(content.TOOL_USES, k=min(tool_calls - done, _CALLS_PER_TURN)):
                yield from self.run(use)
            yield from self.answer(rng.choice(content.REPLIES))
        self.end()

    def single_turn(self, prompt: str, uses: Sequence[content.DemoCall], reply: str) -> Script:
        """Writes a conversation of one given turn."""
        self.start()
        yield from self.ask(prompt)
        for use in uses:
            yield from self.run(use)
        yield from self.answer(reply)
        self.end()

    def start(self) -> None:
        demo, task = self._demo, self._task
        asker = content.ASKERS.get(task.source)
        demo.writer.start_session(
            self.id,
            demo.clock(),
            task.source,
            title=task.title,
            cwd=str(demo.code / task.project) if task.project else None,
            parent_session_id=self._parent,
            system_prompt=self._system_prompt,
            display_name=asker,
            session_key=asker and self.id,
        )
        self._use(content.SMALL_MODEL, 120, 0, 8, task="title_generation")

    def end(self) -> None:
        # Gateway chats stay open while they are idle.
        if (source := self._task.source) in ("cli", "tui", "subagent", "cron"):
            self._demo.writer.end_session(self.id, self._demo.clock(), f"{source}_close")

    def ask(self, prompt: str) -> Script:
        self._calls_before_turn = self._calls
        self._log(f"conversation turn: session={self.id} history=0 msg={prompt[:60]!r}")
        self._report("turn_started")
        if not self._calls:
            self._report("tool_sizes", sizes=prompts.SCHEMA_CHARS)
        if self._context_tokens > _COMPACTS_AT_TOKENS:
            yield from self.compact()
        self._say("user", prompt)

    def run(self, use: content.DemoCall, errors: Sequence[str] = ()) -> Script:
        """The model asks for a tool, after one failed attempt for each of `errors`."""
        call_id = yield from self._ask_for(use.name, use.arguments, errors)
        began = self._demo.clock()
        yield use.seconds * self._demo.rng.uniform(0.7, 1.5)
        self._result(call_id, use.name, use.result, began)

    def run_if_approved(self, command: str, answered_after_s: float) -> Script:
        call_id = yield from self._ask_for("terminal", {"command": command})
        began, is_in_time = self._demo.clock(), answered_after_s < content.APPROVAL_TIMEOUT_S
        self._report("approval_asked", call_id=call_id, command=command)
        yield min(answered_after_s, content.APPROVAL_TIMEOUT_S)
        self._report(
            "approval_answered", call_id=call_id, outcome="once" if is_in_time else "timeout"
        )
        result: dict[str, object] = {"output": "", "exit_code": -1, "error": _EXPIRED}
        if is_in_time:
            yield 1.5
            result = {"output": "", "exit_code": 0, "approval": _APPROVED}
        self._result(call_id, "terminal", result, began)

    def delegate(self) -> Script:
        call_id = yield from self._ask_for("delegate_task", {"goal": content.SUBAGENT_GOAL})
        began = self._demo.clock()
        yield 0.3
        task = content.Task(content.SUBAGENT_GOAL, "subagent", self._task.project)
        yield from DemoConversation(self._demo, task, content.SMALL_MODEL, self.id).steps(2)
        self._result(call_id, "delegate_task", {"summary": "Buoy 14"}, began)

    def compact(self) -> Script:
        demo, tail, before = self._demo, 2 * _CALLS_PER_TURN + 2, self._context_tokens
        sql = "SELECT message_count FROM sessions WHERE id = ?"
        [count] = demo.writer.connection.execute(sql, [self.id]).fetchone()
        self._log(
            f"context compression started: session={self.id} messages={count} tokens=~{before}"
        )
        yield demo.rng.uniform(9, 16)
        demo.writer.compact(
            self.id, demo.clock(), 0, tail, content.SUMMARY.format(title=self._task.title)
        )
        self._cached_tokens = self._fixed_tokens
        self._context_tokens = min(2 * self._fixed_tokens, (self._fixed_tokens + before) // 2)
        self._log(
            f"context compression done: session={self.id} messages={count}->{tail + 1} "
            f"rough_tokens=~{self._context_tokens}"
        )

    def answer(self, reply: str) -> Script:
        demo, source = self._demo, self._task.source
        yield from self._call()
        self._say("assistant", reply, reasoning=content.REASONING)
        self._end_turn("text_response", "completed")
        if source in content.ASKERS and demo.clock() > time.time() - _DELIVERIES_KEPT_S:
            demo.writer.add_delivery(self.id, demo.clock(), source, "48213")

    def interrupt(self, after_s: float) -> Script:
        """The user stops the turn while it waits for the model."""
        yield after_s
        self._end_turn("interrupted_during_api_call", "interrupted")

    def give_up(self, error: str) -> Script:
        """Every attempt to call the model fails."""
        yield from self._fail([error] * _ATTEMPTS)
        self._log(f"API call failed after {_ATTEMPTS} retries. {error}", "ERROR")

    def _end_turn(self, reason: str, outcome: str) -> None:
        calls = self._calls - self._calls_before_turn
        self._log(f"Turn ended: reason={reason} api_calls={calls}/90")
        self._report("turn_ended", outcome=outcome)

    def _ask_for(
        self, tool: str, arguments: dict[str, object], errors: Sequence[str] = ()
    ) -> Generator[float, None, str]:
        yield from self._call(errors)
        call_id = f"call_{self._calls}"
        self._say("assistant", "", tool_calls=tool_calls(call_id, tool, **arguments))
        self._report("tool_started", tool=tool, call_id=call_id)
        return call_id

    def _result(self, call_id: str, tool: str, result: dict[str, object], began: float) -> None:
        text, seconds = json.dumps(result), self._demo.clock() - began
        if has_failed := result.get("exit_code") or result.get("error"):
            self._log(f"Tool {tool} returned error ({seconds:.2f}s): {text}", "WARNING")
        else:
            self._log(f"tool {tool} completed ({seconds:.2f}s, {len(text)} chars)")
        outcome = "error" if has_failed else "ok"
        self._report("tool", tool=tool, call_id=call_id, seconds=seconds, outcome=outcome)
        self._say("tool", text, tool_call_id=call_id, tool_name=tool)

    def _say(self, role: str, text: str, **columns: str) -> None:
        self._demo.writer.add_message(self.id, self._demo.clock(), role, text, None, **columns)

    def _fail(self, errors: Sequence[str]) -> Script:
        rng, provider = self._demo.rng, content.PRICES[self._model].provider
        for attempt, error in enumerate(errors, 1):
            yield rng.uniform(0.4, 1.5)
            self._log(
                f"API call failed (attempt {attempt}/{_ATTEMPTS}) error_type=APIStatusError "
                f"provider={provider} model={self._model} summary={error}",
                "WARNING",
            )
            if attempt < _ATTEMPTS:
                back_off_s = round(attempt * rng.uniform(2, 3), 1)
                self._log(f"Retrying API call in {back_off_s}s: {error}", "WARNING")
                yield back_off_s

    def _call(self, errors: Sequence[str] = ()) -> Script:
        rng, began = self._demo.rng, self._demo.clock()
        cached = self._cached_tokens if began - self._called_at < CACHE_LIFE_S else 0
        growth = rng.randrange(400, 3500) if self._calls else self._fixed_tokens + 20
        output, prompt = rng.randrange(80, 900), self._context_tokens + growth
        yield from self._fail(errors or [content.OVERLOADED] * (rng.random() < _OVERLOADED_SHARE))
        yield 0.6 + output / rng.uniform(60, 140)
        self._context_tokens = self._cached_tokens = prompt
        self._calls, self._called_at = self._calls + 1, self._demo.clock()
        self._log(
            f"API call #{self._calls}: model={self._model} "
            f"provider={content.PRICES[self._model].provider} in={prompt} out={output} "
            f"total={prompt + output} latency={self._demo.clock() - began:.1f}s"
            + f" cache={cached}/{prompt} ({cached / prompt:.0%})"
            * bool(cached)
        )
        self._use(self._model, prompt - cached, cached, output)

    def _use(self, model: str, fresh: int, cached: int, output: int, task: str = "") -> None:
        price, demo = content.PRICES[model], self._demo
        written = fresh * 3 // 4 if price.provider == "anthropic" else 0
        prompt_usd = (fresh + written / 4 + cached / 10) * price.input_usd
        cost_usd = (prompt_usd + output * price.output_usd) / 1e6
        counters = Counters(1, fresh - written, output, cached, written, output // 4, cost_usd)
        demo.writer.add_usage(self.id, demo.clock(), model, counters, price.provider, task)

    def _log(self, message: str, level: str = "INFO") -> None:
        record = f"{level} [{self.id}] agent.conversation_loop: {message}"
        append_log(self._demo.profile, self._demo.clock(), record)

    def _report(self, event: str, **fields: object) -> None:
        if self._has_plugin:
            # The plugin hears of a thing just after Hermes has logged it.
            at = self._demo.clock() + 0.001
            append_plugin_line(self._demo.profile, at, event=event, session=self.id, **fields)

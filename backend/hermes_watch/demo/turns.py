"""The demo's conversations. One script makes both the past and the present."""

import json
import random
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from hermes_watch.demo import content, prompts
from hermes_watch.demo.database import StateWriter, tool_calls
from hermes_watch.demo.files import append_log
from hermes_watch.hermes.prompt_config import CACHE_LIFE_S
from hermes_watch.hermes.sessions.usage import Counters
from hermes_watch.units import DAY_S

_CALLS_PER_TURN = 4
_OVERLOADED_SHARE = 0.002
# A person pauses for this many steps before answering, which is longer than the cache lasts.
_PAUSE_STEPS = 30
_COMPACTS_AT_TOKENS = content.WINDOW_TOKENS * 3 // 4


@dataclass(frozen=True)
class DemoContext:
    """This says where a conversation is written, and by which clock."""

    profile: Path
    writer: StateWriter
    code: Path
    clock: Callable[[], float]
    rng: random.Random


class DemoConversation:
    def __init__(
        self, demo: DemoContext, task: content.Task, model: str, parent: str | None = None
    ) -> None:
        self._demo, self._task, self._model, self._parent = demo, task, model, parent
        self._system_prompt = prompts.system_prompt(task, demo.clock())
        self._fixed_tokens = prompts.fixed_tokens(self._system_prompt)
        self._context_tokens = self._cached_tokens = self._calls = 0
        self._called_at = demo.clock()
        started = datetime.fromtimestamp(demo.clock(), UTC)
        self.id = f"{started:%Y%m%d_%H%M%S}_{demo.rng.getrandbits(24):06x}"

    def steps(self, tool_calls: int) -> Iterator[None]:
        """Yields wherever a real agent would be waiting for its model or a tool."""
        rng = self._demo.rng
        self._start()
        for turn, done in enumerate(range(0, tool_calls, _CALLS_PER_TURN)):
            follow_up = content.HEARTBEAT if turn % 6 == 5 else rng.choice(content.FOLLOW_UPS)
            if (
                turn
                and self._task.source == "telegram"
                and self._demo.clock() < time.time() - DAY_S
            ):
                yield from [None] * _PAUSE_STEPS
            delegates = turn == 3 and tool_calls % 3 == 0
            prompt = follow_up if turn else self._task.title
            uses = rng.choices(content.TOOL_USES, k=min(tool_calls - done, _CALLS_PER_TURN))
            yield from self._turn(prompt, uses, rng.choice(content.REPLIES), delegates)
        self._end()

    def single_turn(
        self, prompt: str, uses: Sequence[content.DemoCall], reply: str
    ) -> Iterator[None]:
        """Writes a conversation of one given turn."""
        self._start()
        yield from self._turn(prompt, uses, reply, delegates=False)
        self._end()

    def _start(self) -> None:
        demo, task = self._demo, self._task
        demo.writer.start_session(
            self.id,
            demo.clock(),
            task.source,
            title=task.title,
            cwd=str(demo.code / task.project) if task.project else None,
            parent_session_id=self._parent,
            system_prompt=self._system_prompt,
        )
        prompts.record_schema_sizes(demo.profile, self.id, demo.clock())
        self._use(content.SMALL_MODEL, 120, 0, 8, task="title_generation")

    def _end(self) -> None:
        # Gateway chats stay open while they are idle.
        if (source := self._task.source) in ("cli", "tui", "subagent", "cron"):
            self._demo.writer.end_session(self.id, self._demo.clock(), f"{source}_close")

    def _turn(
        self, prompt: str, uses: Sequence[content.DemoCall], reply: str, delegates: bool
    ) -> Iterator[None]:
        if self._context_tokens > _COMPACTS_AT_TOKENS:
            self._compact()
        self._log(f"conversation turn: session={self.id} history=0 msg={prompt[:60]!r}")
        self._say("user", prompt)
        if delegates:
            yield from self._delegate()
        for use in uses:
            yield
            call_id = self._ask_for(use.name, **use.arguments)
            yield
            self._say("tool", json.dumps(use.result), tool_call_id=call_id, tool_name=use.name)
        yield
        self._call()
        self._say("assistant", reply, reasoning=content.REASONING)
        self._log(f"Turn ended: reason=text_response api_calls={len(uses) + 1}/90")

    def _delegate(self) -> Iterator[None]:
        call_id = self._ask_for("delegate_task", goal=content.SUBAGENT_GOAL)
        task = content.Task(content.SUBAGENT_GOAL, "subagent", self._task.project)
        yield from DemoConversation(self._demo, task, content.SMALL_MODEL, self.id).steps(2)
        self._say("tool", '{"summary": "Buoy 14"}', tool_call_id=call_id, tool_name="delegate_task")

    def _ask_for(self, tool: str, /, **arguments: str) -> str:
        self._call()
        call_id = f"call_{self._calls}"
        self._say("assistant", "", tool_calls=tool_calls(call_id, tool, **arguments))
        return call_id

    def _compact(self) -> None:
        demo, tail, before = self._demo, 2 * _CALLS_PER_TURN + 2, self._context_tokens
        summary = content.SUMMARY.format(title=self._task.title)
        count = demo.writer.compact(self.id, demo.clock(), 0, tail, summary)
        self._context_tokens = 2 * self._fixed_tokens
        self._cached_tokens = self._fixed_tokens
        self._log(
            f"context compression started: session={self.id} messages={count} tokens=~{before}"
        )
        self._log(
            f"context compression done: session={self.id} messages={count}->{tail + 1} "
            f"rough_tokens=~{self._context_tokens}"
        )

    def _say(self, role: str, text: str, **columns: str) -> None:
        self._demo.writer.add_message(self.id, self._demo.clock(), role, text, None, **columns)

    def _call(self) -> None:
        rng, now = self._demo.rng, self._demo.clock()
        cached = self._cached_tokens if now - self._called_at < CACHE_LIFE_S else 0
        growth = rng.randrange(400, 3500) if self._calls else self._fixed_tokens + 20
        output, prompt = rng.randrange(80, 900), self._context_tokens + growth
        self._context_tokens = self._cached_tokens = prompt
        self._calls, self._called_at = self._calls + 1, now
        if rng.random() < _OVERLOADED_SHARE:
            self._log(f"Retrying API call in {rng.uniform(2, 4):.1f}s: HTTP 529", "WARNING")
        self._log(
            f"API call #{self._calls}: model={self._model} "
            f"provider={content.PRICES[self._model].provider} in={prompt} out={output} "
            f"total={prompt + output} latency={0.6 + output / rng.uniform(60, 140):.1f}s"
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

"""The demo's conversations. One script makes both the past and the present."""

import random
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from pathlib import Path

from hermes_watch.demo import content
from hermes_watch.demo.database import StateWriter
from hermes_watch.hermes.usage import Counters


class Conversation:
    def __init__(
        self,
        writer: StateWriter,
        task: content.Task,
        model: str,
        clock: Callable[[], float],
        rng: random.Random,
    ) -> None:
        self._writer, self._task, self._model = writer, task, model
        self._clock, self._rng = clock, rng
        self._context_tokens = 0
        self.id = f"{datetime.fromtimestamp(clock(), UTC):%Y%m%d_%H%M%S}_{rng.getrandbits(24):06x}"

    def steps(self, code: Path, tool_calls: int) -> Iterator[None]:
        """Pauses wherever a real agent would be waiting for its model or a tool."""
        writer, task, clock = self._writer, self._task, self._clock
        cwd = str(code / task.project) if task.project else None
        writer.start_session(self.id, clock(), task.source, title=task.title, cwd=cwd)
        writer.add_message(self.id, clock(), "user", task.title)
        self._call(content.SMALL_MODEL, 120, 0, 8, task="title_generation")
        for _ in range(tool_calls):
            yield
            self._reply("", self._rng.choice(content.TOOLS))
            yield
            writer.add_message(self.id, clock(), "tool", '{"success": true}')
        yield
        self._reply("Done.")
        # Gateway chats stay open while they are idle.
        if task.source in ("cli", "tui", "cron"):
            reason = "cron_complete" if task.source == "cron" else f"{task.source}_close"
            writer.end_session(self.id, clock(), reason)

    def _reply(self, text: str, tool: str | None = None) -> None:
        fresh = self._rng.randrange(400, 3500) if self._context_tokens else 11_000
        self._call(self._model, fresh, self._context_tokens, self._rng.randrange(80, 900))
        self._context_tokens += fresh
        self._writer.add_message(self.id, self._clock(), "assistant", text, tool)

    def _call(self, model: str, fresh: int, cached: int, output: int, task: str = "") -> None:
        price = content.PRICES[model]
        written = fresh * 3 // 4 if price.provider == "anthropic" else 0
        prompt_usd = (fresh + written / 4 + cached / 10) * price.input_usd
        cost_usd = (prompt_usd + output * price.output_usd) / 1e6
        counters = Counters(1, fresh - written, output, cached, written, output // 4, cost_usd)
        self._writer.add_usage(self.id, self._clock(), model, counters, price.provider, task)

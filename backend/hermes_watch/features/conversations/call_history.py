"""The prompt sizes and compactions that the log shows for one conversation."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from hermes_watch.core.recent import Recent
from hermes_watch.features.logs import LoggedEvents, SizeEvent

_MOST_KEPT_CALLS = 10_000


@dataclass(frozen=True)
class LoggedCompaction:
    done: SizeEvent
    calls_before: int
    tokens_before: int | None

    @property
    def tokens_after(self) -> int:
        """This is Hermes's own rough figure."""
        return self.done.prompt_tokens or 0


@dataclass
class CallHistory:
    prompts: list[int] = field(default_factory=list)
    wall_times: list[float] = field(default_factory=list)
    turn_ends: list[int] = field(default_factory=list)
    """These are the sizes of the last prompt of each turn."""
    compactions: list[LoggedCompaction] = field(default_factory=list)
    session_ids: set[str] = field(default_factory=set)
    """These sessions have events."""
    last_call: SizeEvent | None = None
    last_id: int = 0
    last_wall_s: float = 0
    turn_has_call: bool = False
    compacting_from_tokens: int | None = None

    @property
    def compacted_since_last_call(self) -> bool:
        return bool(self.compactions) and self.compactions[-1].calls_before == len(self.prompts)

    def followed_by(self, events: Sequence[SizeEvent]) -> "CallHistory":
        """Returns a new history, since other threads may be reading this one."""
        parts = {name: v.copy() for name, v in vars(self).items() if isinstance(v, list | set)}
        history = replace(self, **parts)  # type: ignore[arg-type]
        for event in events:
            history._add(event)
        return history

    def _add(self, event: SizeEvent) -> None:
        self.last_id, self.last_wall_s = max(self.last_id, event.id), event.wall_s
        self.session_ids.add(event.session_id)
        match event.kind:
            case "turn_started":
                self.turn_has_call = False
            case "call":
                self.last_call = event
                if (tokens := event.prompt_tokens) and not event.prompt_is_summed:
                    self.prompts.append(tokens)
                    self.wall_times.append(event.wall_s)
                    if self.turn_has_call:
                        self.turn_ends.pop()
                    self.turn_ends.append(tokens)
                    self.turn_has_call = True
            case "compaction_started":
                self.compacting_from_tokens = event.prompt_tokens or None
            case "compaction_done":
                before = len(self.prompts), self.compacting_from_tokens
                self.compactions.append(LoggedCompaction(event, *before))
                self.compacting_from_tokens = None


class CallHistories:
    """This keeps the histories of recent conversations, so that a write costs only its events."""

    def __init__(self) -> None:
        self._recent: Recent[object, tuple[set[int], CallHistory]] = Recent(
            _MOST_KEPT_CALLS, lambda kept: len(kept[1].prompts) + 50
        )

    def get(self, log: LoggedEvents, session_ids: Sequence[str]) -> CallHistory:
        key, files = tuple(session_ids), log.files()
        read_files, known = self._recent.get(key) or (files, CallHistory())
        events = log.sizes(key, known.last_id)
        is_in_order = len(key) == 1 or not events or events[0].wall_s > known.last_wall_s
        if not (read_files <= files and is_in_order):
            known, events = CallHistory(), log.sizes(key)
        return self._recent.keep(key, (files, known.followed_by(events) if events else known))[1]

"""When Hermes compacts, and how soon a conversation will get there."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

from hermes_watch.hermes.context_config import ContextConfig
from hermes_watch.hermes.context_windows import Catalogues, Window
from hermes_watch.hermes.logs.events import LogEvent
from hermes_watch.hermes.sessions.reader import Era
from hermes_watch.hermes.transcript import Entry

LEAST_THRESHOLD = 64_000
SMALL_WINDOW = 512_000
RECENT_TURNS = 5


def threshold_tokens(
    window: int, config: ContextConfig, era: Era, model: str = "", max_tokens: int | None = None
) -> int:
    if era == "0.13":
        return max(int(window * config.threshold), LEAST_THRESHOLD)
    parts = [part for part in config.model_thresholds if era == "later" and part in model]
    share = config.model_thresholds[max(parts, key=len)] if parts else config.threshold
    if window < SMALL_WINDOW:
        share = max(share, 0.75)
    usable = window - (max_tokens or 0) if (max_tokens or 0) < window else window
    tokens = max(int(usable * share), LEAST_THRESHOLD)
    if tokens >= usable:
        tokens = int(usable * 0.85)
    return min(tokens, (era == "later" and config.threshold_tokens) or tokens)


class ModelSetup(NamedTuple):
    """A conversation's window and its compaction threshold depend on these values alone."""

    model: str | None
    provider: str | None
    route: str | None
    max_tokens: int | None

    def window(self, catalogues: Catalogues) -> Window | None:
        return catalogues.window(self.model, self.provider, self.route)

    def threshold(self, catalogues: Catalogues, era: Era, window: int | None = None) -> int | None:
        config, own = catalogues.config, self.window(catalogues)
        if not (window := window or (own.tokens if own else None)) or not config.compacts:
            return None
        reserved = self.max_tokens or config.max_tokens
        tokens = threshold_tokens(window, config, era, self.model or "", reserved)
        # Hermes lowers it to what its summarising model can take.
        summariser = catalogues.window(config.summariser, config.summariser_provider, None)
        return min(tokens, config.summariser_window or (summariser and summariser.tokens) or tokens)


@dataclass(frozen=True)
class LoggedCompaction:
    done: LogEvent
    calls_before: int
    tokens_before: int | None

    @property
    def tokens_after(self) -> int:
        """This is Hermes's own rough figure."""
        return self.done.prompt_tokens or 0


@dataclass(frozen=True)
class CallHistory:
    """This holds the prompt sizes and compactions that the log shows for one conversation."""

    prompts: list[int]
    turn_ends: list[int]
    """These are the sizes of the last prompt of each turn."""
    compactions: list[LoggedCompaction]

    @classmethod
    def of(cls, events: Sequence[LogEvent]) -> "CallHistory":
        history, turn_has_call, started_at_tokens = cls([], [], []), False, None
        for event in events:
            match event.kind:
                case "turn_started":
                    turn_has_call = False
                case "call" if (tokens := event.prompt_tokens) and not event.prompt_is_summed:
                    history.prompts.append(tokens)
                    if turn_has_call:
                        history.turn_ends.pop()
                    history.turn_ends.append(tokens)
                    turn_has_call = True
                case "compaction_started":
                    started_at_tokens = event.prompt_tokens or None
                case "compaction_done":
                    done = LoggedCompaction(event, len(history.prompts), started_at_tokens)
                    history.compactions.append(done)
                    started_at_tokens = None
        return history

    @property
    def compacted_since_last_call(self) -> bool:
        return bool(self.compactions) and self.compactions[-1].calls_before == len(self.prompts)


def measured_growth(turn_ends: Sequence[int]) -> float | None:
    """Returns tokens per turn. A turn whose prompt shrank had a compaction, and is left out."""
    steps = [after - before for before, after in pairwise(turn_ends) if after > before]
    return fmean(steps[-RECENT_TURNS:]) if steps else None


def estimated_growth(history: Sequence[Entry]) -> float | None:
    turns, tokens = [], 0
    for entry in reversed(history):
        tokens += entry.tokens if entry.state != "rewound" else 0
        if entry.starts_turn and entry.state != "rewound":
            turns.append(tokens)
            tokens = 0
        if len(turns) == RECENT_TURNS:
            break
    return fmean(turns) if len(turns) > 1 else None


def turns_left(tokens: int | None, threshold: int | None, growth: float | None) -> int | None:
    if tokens is None or threshold is None:
        return None
    if tokens >= threshold:
        return 0
    return int((threshold - tokens) / growth) if growth else None

"""What the pages need of a conversation, whichever source it comes from."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from hermes_watch.features.conversations.compaction_plan import Plan
from hermes_watch.features.conversations.running import Evidence
from hermes_watch.features.sessions import Relation
from hermes_watch.hermes.context_windows import Window
from hermes_watch.hermes.transcript import Body, Outline

T = TypeVar("T")
Origin = Literal["hermes", "ink"]
Certainty = Literal["measured", "estimated"]
Basis = Literal["anchor", "log", "gateway", "provider_sample", "compaction_log", "characters"]


@dataclass(frozen=True)
class PromptSize:
    tokens: int
    basis: Basis

    @property
    def certainty(self) -> Certainty:
        return "estimated" if self.basis in ("compaction_log", "characters") else "measured"


@dataclass(frozen=True)
class CutSizes:
    """The prompt around one compaction, as it was reported."""

    calls_before: int
    tokens_before: int | None
    tokens_after: int | None


@dataclass(frozen=True)
class Prompts:
    """The measured size of each call's prompt, as far back as the record goes."""

    tokens: list[int]
    turn_ends: list[int]
    cuts: list[CutSizes | None]
    """For each of the outline's."""


@dataclass(frozen=True)
class Facts:
    title: str | None
    preview: str | None
    source: str | None
    model: str | None
    models: list[str]
    session_ids: list[str]
    started_at: float | None
    ended_at: float | None = None
    end_reason: str | None = None
    evidence: Evidence | None = None
    current_tool: str | None = None
    archived: bool = False
    cwd: str | None = None
    git_branch: str | None = None


class Conversation(ABC):
    """A method that reads messages raises SourceError when it cannot."""

    id: str
    profile: str | None
    origin: Origin
    relation: Relation = "root"
    times_are_events: bool = True
    """False where messages are saved, and timed, only when their turn is over."""

    @abstractmethod
    def last_active_at(self) -> float | None: ...

    @abstractmethod
    def facts(self) -> Facts: ...

    @abstractmethod
    def usage(self, with_subagents: bool = False) -> dict[str, Any]:
        """The fields of a Usage that are known."""

    @abstractmethod
    def outline(self) -> Outline: ...

    @abstractmethod
    def bodies(self, ids: Iterable[int]) -> dict[int, Body]:
        """Without those that have been deleted meanwhile."""

    @abstractmethod
    def prompt_size(self) -> PromptSize | None: ...

    @abstractmethod
    def prompts(self) -> Prompts: ...

    def remembered(self, name: str, work_out: Callable[[], T]) -> T:
        """The earlier result of that name, if the conversation has not changed since."""
        return work_out()

    def parent(self) -> "Conversation | None":
        return None

    def children(self) -> list["Conversation"]:
        return []

    def system_prompt_tokens(self) -> int | None:
        return None

    def window(self) -> Window | None:
        return None

    def threshold(self, window: int | None = None) -> int | None:
        """Where the agent compacts: in its own window, or else in the one given."""
        return None

    def own_plan(self, threshold: int) -> Plan | None:
        """What Hermes would do. None for a conversation that is not Hermes's."""
        return None

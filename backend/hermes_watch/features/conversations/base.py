"""What the pages need of a conversation, whichever source it comes from."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeVar

from hermes_watch.features.conversations.compaction_plan import CompactionPlan
from hermes_watch.features.conversations.fixed_prompt import FixedPrompt
from hermes_watch.features.conversations.running import Evidence
from hermes_watch.features.costs import CacheMiss, RatedCall
from hermes_watch.features.sessions import Relation
from hermes_watch.hermes.context_windows import Window
from hermes_watch.hermes.transcript import Body, Outline

T = TypeVar("T")
Origin = Literal["hermes", "ink"]
Certainty = Literal["measured", "estimated"]
Basis = Literal["anchor", "log", "gateway", "provider_sample", "compaction_log", "characters"]
Kept = Literal["whole", "partial", "none", "unreadable"]


class Removal(NamedTuple):
    at: float
    not_before: float | None


@dataclass(frozen=True)
class PromptSize:
    tokens: int
    basis: Basis

    @property
    def certainty(self) -> Certainty:
        return "estimated" if self.basis in ("compaction_log", "characters") else "measured"


@dataclass(frozen=True)
class CutSizes:
    """These are the reported sizes of the prompt before and after one compaction."""

    calls_before: int
    tokens_before: int | None
    """This is Hermes's estimate."""
    tokens_after: int | None
    after_source: Certainty = "estimated"


@dataclass(frozen=True)
class Prompts:
    """This holds the measured size of each call's prompt, as far back as the record goes."""

    tokens: list[int]
    turn_ends: list[int]
    cuts: list[CutSizes | None]
    """There is one item for each compaction in the outline."""
    wall_times: Sequence[float] = ()
    """These are the times of the calls on the log's clock."""


@dataclass(frozen=True)
class ConversationInfo:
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
    """Both sources implement this. A method that cannot read messages raises SourceError."""

    id: str
    profile: str | None
    origin: Origin
    relation: Relation = "root"
    times_are_events: bool = True
    """This is false where messages are saved, and timed, only when their turn is over."""
    removal: Removal | None = None
    kept: Kept | None = None
    """This is None while its source has it. After that, it says how much of it we have."""

    @abstractmethod
    def last_active_at(self) -> float | None: ...

    @abstractmethod
    def facts(self) -> ConversationInfo: ...

    @abstractmethod
    def usage(self, with_subagents: bool = False) -> dict[str, Any]:
        """Returns the fields of a Usage that are known."""

    @abstractmethod
    def outline(self) -> Outline: ...

    @abstractmethod
    def bodies(self, ids: Iterable[int]) -> dict[int, Body]:
        """Leaves out the messages that have been deleted since the outline was read."""

    @abstractmethod
    def prompt_size(self) -> PromptSize | None: ...

    @abstractmethod
    def prompts(self) -> Prompts: ...

    def name(self) -> str | None:
        """Returns its title, or else how it begins."""
        facts = self.facts()
        return facts.title or facts.preview

    def remembered(self, name: str, work_out: Callable[[], T]) -> T:
        """Returns the earlier result of that name, if the conversation has not changed since."""
        return work_out()

    def large_since(self, tokens: float) -> float | None:
        """Returns since when every prompt has had this many tokens, if that is known."""
        return None

    def parent(self) -> "Conversation | None":
        return None

    def children(self) -> list["Conversation"]:
        return []

    def fixed_prompt(self) -> FixedPrompt:
        return FixedPrompt()

    def rated_calls(self) -> list[RatedCall]:
        """Returns its logged calls. It needs a query that was opened with costs."""
        return []

    def cache_misses(self) -> dict[float, CacheMiss]:
        """Returns those of `rated_calls`, by their time on the log's clock."""
        return {}

    def window(self) -> Window | None:
        return None

    def threshold(self, window: int | None = None) -> int | None:
        """Returns the size at which the agent compacts, for `window` or else for its own."""
        return None

    def own_plan(self, threshold: int, window: int) -> CompactionPlan | None:
        """Returns how Hermes would compact it, or None if it is not Hermes's conversation."""
        return None

"""How a feature raises findings: its kinds of finding, their limits, and the checks."""

import hashlib
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated, Any, Generic, Literal, NamedTuple, TypeVar, get_args

from pydantic import Field, SerializeAsAny

from hermes_watch.core.collector import Collector, Result, Results
from hermes_watch.core.model import Model, Problem, Section, Time

if TYPE_CHECKING:
    from hermes_watch.core.core import Core

Severity = Literal["info", "warning", "critical"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)
MOST_ERROR_CHARS = 1000

Amount = Annotated[float, Field(gt=0, le=1e6, strict=True)]
Percent = Annotated[float, Field(gt=0, le=100, strict=True)]
RepeatCount = Annotated[int, Field(ge=2, le=500, strict=True)]
TokenCount = Annotated[int, Field(gt=0, strict=True)]

T = TypeVar("T")
L = TypeVar("L", bound=Section)


class Finding(Model):
    id: str = Field(
        description="The same for as long as its kind and its subject are, also after a restart."
    )
    kind: str
    severity: Severity
    profile: str | None = Field(description="Null for one that concerns the whole home.")
    subject: str = Field(
        description="The name of the job, file, model or process, or the id of the conversation."
    )
    message: str = Field(
        description="An English sentence. It never quotes a transcript, a title or an error."
    )
    detail: str | None = Field(None, description="The error or the title that goes with it.")
    facts: SerializeAsAny[Model] = Field(
        description="The evidence as values. Its type follows from `kind`."
    )
    since: Time | None = Field(
        None,
        description="It has been so at least since then: by the evidence, or else since it was "
        "first seen.",
    )
    link: str = Field(description="The page with the evidence, without the base path.")
    fix: str = Field(description="What to do, in English.")
    command: str | None = Field(None, description="For a shell.")
    snoozed_until: Time | None = Field(None, description="Null unless it is snoozed.")


class Unchecked(Model):
    """Something that could be wrong without a finding to say so."""

    reason: Literal["unfinished", "ignored", "gateway_unseen", "gateway_stopped", "partial_sum"]
    profile: str | None = None
    kinds: list[str] = Field(
        default_factory=list,
        description="Those that the config turns off, or that cannot be judged.",
    )
    message: str = Field(description="An English sentence.")


class Kind(NamedTuple):
    name: str
    facts: type[Model]
    rank: int
    """Among findings of one severity, those with a lower rank come first."""
    is_urgent: bool = False
    """An urgent finding is sent at once, since it must be answered within a minute."""
    explained_by: tuple[str, ...] = ()
    """It is left out while its profile has one of these that is as grave, and names the cause."""
    is_about: Callable[[Finding, Finding], bool] = lambda finding, cause: True
    """This narrows `explained_by` to the causes that the finding is about."""


@dataclass
class CheckContext(Generic[L]):
    """What one run of a check is given."""

    core: "Core"
    limits: L
    results: Mapping[Collector[Any], Results[Any]]
    problems: list[Problem]
    """Those of its collectors. A check adds any others that it meets."""
    unchecked: list[Unchecked] = field(default_factory=list)
    """A check adds what it cannot judge, so that the lack of a finding is not "All clear"."""
    again_in_s: float | None = None
    """A check sets this when it expects a change before its next regular run."""
    now: datetime = field(default_factory=lambda: datetime.fromtimestamp(time.time(), UTC))

    def use(self, collector: Collector[T]) -> list[Result[T]]:
        """Each profile's result from one of the collectors in the check's `uses`."""
        return self.results[collector].profiles


@dataclass(frozen=True, eq=False)
class Check(Generic[L]):
    """A check is never run on partial results. Its last findings stand until they are whole."""

    name: str
    run: Callable[[CheckContext[L]], Iterable[Finding]]
    kinds: Sequence[Kind]
    uses: Sequence[Collector[Any]]
    """A change in one of these reruns it, and their problems make its kinds unsure."""
    limits: type[L]
    """Its thresholds, which become part of the config's [findings] section."""
    least_gap_s: float = 0.1
    """The least time between two runs that no request asked for."""
    every_s: float = 60
    """It also runs this often with no change, since findings can come with the clock."""
    accepts_partial: bool = False
    """Set this only where part of the data can prove a finding, as with a budget that is spent."""


def identify(kind: str, profile: str | None, key: str = "") -> str:
    return hashlib.blake2b(ascii((kind, profile, key)).encode(), digest_size=6).hexdigest()


def gravity(severity: Severity) -> int:
    """0 for info, 1 for a warning and 2 for critical."""
    return SEVERITIES.index(severity)


def unbroken(times: Sequence[float], longest_gap_s: float) -> Sequence[float]:
    """Takes times in order, and returns the last of them that no longer gap comes between."""
    start = len(times) - 1
    while start > 0 and times[start] - times[start - 1] <= longest_gap_s:
        start -= 1
    return times[start:]

"""Another machine, as the API gives it."""

from collections.abc import Iterable
from typing import Literal, Protocol

from pydantic import Field, SerializeAsAny

from hermes_watch.core.checks import Severity
from hermes_watch.core.model import Model, Time

FailureReason = Literal[
    "no_connection", "certificate", "timeout", "token", "host", "redirect", "too_large", "wrong"
]


class MachineFailure(Model):
    reason: FailureReason = Field(
        description="`token` is status 401, and `host` is 403. `wrong` is any other answer that "
        "hermes-watch would not give."
    )
    http_status: int | None = Field(None, description="Set where it was not 200.")


class FindingCounts(Model):
    critical: int
    warning: int
    info: int


class MachineFinding(Model):
    """It has no `command`, since a shell should not be given another machine's text."""

    id: str
    kind: str
    severity: Severity
    profile: str | None
    message: str
    detail: str | None
    facts: SerializeAsAny[Model] | None = Field(
        description="As in /api/findings. Null unless they are as this release has them."
    )
    since: Time | None
    fix: str
    url: str = Field(description="The page with the evidence, in that machine's dashboard.")


class MachineUnchecked(Model):
    reason: str = Field(description="As in /api/findings, or `snoozed`.")
    profile: str | None = None
    message: str


class MachineTurn(Model):
    title: str | None = Field(description="That of its conversation.")
    profile: str | None
    source: str | None
    state: Literal["running", "waiting_for_user", "stalled"]
    tool: str | None = Field(description="The tool that it waits for.")
    started_at: Time | None
    url: str = Field(description="Its page in that machine's dashboard.")


class Machine(Model):
    """Its figures are null unless it is reachable, and is counted under this name."""

    name: str
    url: str
    reachable: bool | None = Field(description="Null until it has first answered or failed.")
    failure: MachineFailure | None = Field(description="Why it is not reachable.")
    unreachable_since: Time | None
    answered_at: Time | None = Field(description="Its last good answer since we started.")
    is_this_machine: bool = Field(description="Whether it watches the same home as we do.")
    same_as: str | None = Field(description="The other name under which its home is counted.")
    findings: FindingCounts | None = Field(None, description="Without the snoozed ones.")
    open_findings: list[MachineFinding] = Field(default_factory=list, description="The gravest 50.")
    unchecked: list[MachineUnchecked] = Field(
        default_factory=list, description="Whatever else keeps it from being all clear."
    )
    running: int | None = Field(None, description="Its turns in progress, without subagents.")
    running_turns: list[MachineTurn] = Field(default_factory=list, description="The newest 10.")
    today_usd: float | None = Field(None, description="Its own spend, in the day as we have it.")
    month_usd: float | None = None
    last_seen_today_usd: float | None = Field(
        None, description="While it is unreachable, what it had spent today at `answered_at`."
    )
    last_seen_month_usd: float | None = None
    pace_usd_per_day: float | None = Field(None, description="As in /api/costs/budgets.")
    leaves_out_unpriced: bool = Field(False, description="Whether some usage has no price.")
    partial: bool = Field(False, description="Whether some or all of its usage is not known.")

    @property
    def is_counted(self) -> bool:
        return not self.is_this_machine and self.same_as is None


class _Problem(Protocol):
    @property
    def source(self) -> str: ...
    @property
    def kind(self) -> str: ...


def misses_usage(problems: Iterable[_Problem]) -> bool:
    """A damaged log only blurs dates, and a database that is yet to be made holds no usage."""
    return any(
        each.kind == "partial"
        or (each.source.endswith("state.db") and each.kind not in ("missing", "unknown_version"))
        for each in problems
    )

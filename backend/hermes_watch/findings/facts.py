"""What each kind of finding knows. A client can word its own sentence from these."""

from typing import Literal

from hermes_watch.analysis.cron_health import Obstacle
from hermes_watch.analysis.gateway_liveness import Liveness
from hermes_watch.hermes.processes.headroom import Limit
from hermes_watch.model import Model, Time
from hermes_watch.problems import ProblemKind


class GatewayFacts(Model):
    state: Literal["down", "unresponsive", "platform_failed"]
    platforms: list[str]
    """Those that get no replies."""
    error: str | None


class WaitingJob(Model):
    id: str | None
    name: str
    overdue: bool


class SchedulerFacts(Model):
    state: Literal["stopped", "stalled", "failing", "never_started"]
    jobs: list[WaitingJob]
    gateway: Liveness
    remedy: Literal["start", "restart", "install"]
    """What to do to the gateway."""
    platforms: list[str]
    """Those that get no replies, because the gateway is the cause."""


class JobFacts(Model):
    job_id: str | None
    name: str
    last_run_at: Time | None
    next_run_at: Time | None
    error: str | None
    obstacle: Obstacle | None


class ConversationFacts(Model):
    conversation_id: str
    title: str | None


class ContextFacts(ConversationFacts):
    context_tokens: int
    estimated: bool
    window_tokens: int | None
    threshold_tokens: int | None


class CompactionLoopFacts(ConversationFacts):
    compactions: int
    minutes: float


class ToolLoopFacts(ConversationFacts):
    tools: list[str]
    repeats: int
    identical: bool
    """The calls and their results are the same. Otherwise they differ, and all fail."""
    error: str | None


class ProviderFacts(Model):
    provider: str
    errors: int
    minutes: float
    answered_since: bool
    status: int | None
    """The HTTP status of the last one."""
    refused: bool
    """That status is about the key or the credit, so it will not pass by itself."""
    error: str | None


class SpikeFacts(Model):
    hours: int
    spent_usd: float
    usual_usd: float
    """The 90th percentile of such periods, among those with any spend."""


class BudgetFacts(Model):
    period: Literal["day", "month"]
    state: Literal["on_course_to_exceed", "near", "exceeded"]
    limit_usd: float
    spent_usd: float
    projected_usd: float | None
    leaves_out_unpriced: bool


class UnpricedFacts(Model):
    model: str
    unpriced_tokens: int
    days: int


class LeakFacts(Model):
    trace_id: str
    role: str | None
    name: str | None
    pid: int | None
    rss_kb: int
    growth_mb_per_hour: float
    runs_out_in_s: float | None
    runs_out_of: Limit | None
    verdict: str
    reason: str


class OrphanFacts(Model):
    pids: list[int]
    names: list[str]
    orphaned: int
    """Those whose parent has exited. The rest are surplus copies of an MCP server."""
    rss_kb: int


class MemoryFacts(Model):
    store: Literal["memory", "user"]
    chars: int
    limit: int


class SkillFacts(Model):
    skill_id: str
    name: str
    path: str
    loaded: bool
    shadowed_by: str | None
    reason: str


class DatabaseFacts(Model):
    cause: Literal["growth", "wal", "size"]
    size_bytes: int
    wal_bytes: int
    grown_bytes: int | None
    """Within the last day, as far as we saw it."""
    free_bytes: int | None


class SourceFacts(Model):
    source: str
    problem: ProblemKind
    reason: str


Facts = (
    GatewayFacts | SchedulerFacts | JobFacts | ContextFacts | CompactionLoopFacts | ToolLoopFacts
    | ProviderFacts | SpikeFacts | BudgetFacts | UnpricedFacts | LeakFacts | OrphanFacts
    | MemoryFacts | SkillFacts | DatabaseFacts | SourceFacts
)  # fmt: skip

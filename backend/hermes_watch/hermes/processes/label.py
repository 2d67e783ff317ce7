"""What is remembered of a process, so that it can be recognised after our restart."""

from dataclasses import dataclass

# A start time is boot time plus ticks, so it moves a little when the clock is adjusted.
SAME_START_S = 2.0


@dataclass(frozen=True)
class TraceLabel:
    pid: int
    parent_pid: int | None
    started_at: float
    role: str
    profile: str | None
    name: str
    hermes_version: str | None = None

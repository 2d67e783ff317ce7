"""Builds the row that describes one trace in the list of traces."""

from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from hermes_watch.core.model import Model, Time, time_of
from hermes_watch.features.memwatch.trace import COLD_FROM_S, Figures, Flag
from hermes_watch.features.memwatch.trace_file import TraceFile
from hermes_watch.features.memwatch.verdict import LEAKS, Judgement, Verdict
from hermes_watch.hermes.processes.headroom import Headroom, Limit, headroom
from hermes_watch.hermes.processes.records import TraceLabel
from hermes_watch.hermes.traces import pid_of
from hermes_watch.units import HOUR_S

Origin = Literal["hermes", "sampled"]
Engine = Literal["ink", "opentui"]


class TraceSummary(Model):
    id: str = Field(description="Its file's stem.")
    pid: int | None
    parent_pid: int | None
    origin: Origin = Field(description="Who wrote it: Hermes itself, or our sampler.")
    role: str | None = Field(
        description="gateway, cli, tui, tui_backend, hermes_dashboard, mcp, shell, child, "
        "dashboard (us), or recorded (by `hermes-watch record`)."
    )
    name: str | None
    profile: str | None = Field(
        description="Null for hermes-watch itself and for a recorded command, which belong to no "
        "profile."
    )
    engine: Engine | None = Field(description="Known only for a TUI that traces itself.")
    hermes_version: str | None
    live: bool = Field(description="Whether its last sample is under 30 seconds old.")
    samples: int
    skipped_lines: int = Field(description="Junk, torn, incomplete and out-of-order lines.")
    out_of_order_lines: int = Field(
        description="Those of the skipped lines that were written after the clock stepped back."
    )
    first_sample_at: Time | None
    last_sample_at: Time | None
    duration_s: float
    base_kb: int = Field(description="The RSS at its start.")
    peak_kb: int = Field(description="The highest RSS.")
    last_kb: int = Field(description="The RSS of its last sample.")
    cold_floor_kb: int | None = Field(
        description="The lowest RSS from the 10th to the 60th second. Null if the trace missed "
        "the start."
    )
    plateau_kb: int | None = Field(
        description="The median RSS over the last quarter. Only a stable trace has one."
    )
    peak_mounted: int | None
    slope_mb_per_hour: float | None = Field(
        description="Least squares over the second half of the samples. Null if they all share "
        "one time."
    )
    flags: list[Flag] = Field(
        description="The fixed thresholds that it passes. `verdict` is the better judge of a leak."
    )
    verdict: Verdict = Field(
        description="`leak` is for a trace with no heap figure to tell the other two apart."
    )
    verdict_reason: str = Field(description="An English sentence.")
    growth_mb_per_hour: float | None = Field(
        description="How fast the memory that is never given back grows, leaving out one step and"
        " any gaps."
    )
    growth_interval_mb_per_hour: tuple[float, float] | None = Field(description="A 95% interval.")
    runs_out_in_s: float | None = Field(
        description="For a live leak, how long the free memory lasts at that rate."
    )
    runs_out_of: Limit | None = Field(description="Whose memory that is.")


@dataclass(frozen=True)
class ListedTrace:
    id: str
    file: TraceFile
    figures: Figures
    judgement: Judgement
    origin: Origin
    profile: str | None
    label: TraceLabel | None

    @property
    def role(self) -> str | None:
        return "tui" if self.origin == "hermes" else self.label.role if self.label else None

    @property
    def hermes_version(self) -> str | None:
        return self.label.hermes_version if self.label else None

    @property
    def engine(self) -> Engine | None:
        """Tells the engines apart by their columns, since only OpenTUI counts mounted rows."""
        if self.origin != "hermes":
            return None
        if "mounted" in self.figures.columns or self.figures.peak_mounted is not None:
            return "opentui"
        return "ink" if "heap_used_kb" in self.figures.columns else None

    @property
    def saw_the_start(self) -> bool:
        if self.origin == "hermes":
            return True
        return self.label is not None and self.figures.first_t - self.label.started_at < COLD_FROM_S

    @property
    def cold_floor_kb(self) -> int | None:
        return self.figures.cold_floor_kb if self.saw_the_start else None

    @property
    def plateau_kb(self) -> int | None:
        return self.figures.late_median_kb if self.judgement.verdict == "stable" else None

    @property
    def slope_mb_per_hour(self) -> float | None:
        slope = self.figures.slope_mb_per_hour
        return None if slope is None else round(slope, 1)

    def summary(self, now: float) -> TraceSummary:
        figures, label, stats = self.figures, self.label, self.file.stats
        rate, live = self.judgement.rate, self.file.is_live(now)
        left = self._headroom() if live and self.judgement.verdict in LEAKS else None
        # While the trace is live, its writer may yet finish the line.
        torn = stats.ends_torn and not live
        return TraceSummary(
            id=self.id,
            pid=pid_of(self.id),
            parent_pid=label.parent_pid if label else None,
            origin=self.origin,
            role=self.role,
            name=label.name if label else None,
            profile=self.profile,
            engine=self.engine,
            hermes_version=self.hermes_version,
            live=live,
            samples=figures.samples,
            skipped_lines=stats.bad_lines + stats.out_of_order + torn,
            out_of_order_lines=stats.out_of_order,
            first_sample_at=time_of(figures.first_t),
            last_sample_at=time_of(figures.last_t),
            duration_s=round(figures.duration_s, 3),
            base_kb=figures.base_kb,
            peak_kb=figures.peak_kb,
            last_kb=figures.last_kb,
            cold_floor_kb=self.cold_floor_kb,
            plateau_kb=self.plateau_kb,
            peak_mounted=figures.peak_mounted,
            slope_mb_per_hour=self.slope_mb_per_hour,
            flags=figures.flags,
            verdict=self.judgement.verdict,
            verdict_reason=self.judgement.reason,
            growth_mb_per_hour=round(rate.mb_per_hour, 1) if rate else None,
            growth_interval_mb_per_hour=(round(rate.low, 1), round(rate.high, 1)) if rate else None,
            runs_out_in_s=round(left.mb / rate.mb_per_hour * HOUR_S) if left and rate else None,
            runs_out_of=left.limit if left else None,
        )

    def _headroom(self) -> Headroom:
        # Without a label we never saw the process, and its PID may mean nothing here.
        return headroom(self.label.pid if self.label else None)

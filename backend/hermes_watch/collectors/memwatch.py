"""Memory traces: those that Hermes's TUI writes, and those that our sampler writes."""

import time
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from hermes_watch.analysis.trace import Figures, Flag
from hermes_watch.collectors.base import Collector, Reading, Scope
from hermes_watch.collectors.sources import FolderSource, Source
from hermes_watch.collectors.trace_file import LIVE_FOR_S, TraceFile
from hermes_watch.hermes.traces import pid_of, trace_files, trace_folder
from hermes_watch.model import Model, Time, time_of
from hermes_watch.problems import SourceError
from hermes_watch.store.traces import TraceLabel

# Samples of finished traces that stay in memory for their charts, most recently charted first.
MAX_FINISHED_SAMPLES = 1_500_000

Origin = Literal["hermes", "sampled"]


class TraceSummary(Model):
    id: str
    pid: int | None
    parent_pid: int | None
    origin: Origin
    role: str | None
    """gateway, cli, tui, tui_backend, hermes_dashboard, mcp, shell, child, or dashboard (us)."""
    name: str | None
    profile: str | None
    """Null for hermes-watch itself, which belongs to no profile."""
    live: bool
    samples: int
    skipped_lines: int
    first_sample_at: Time | None
    last_sample_at: Time | None
    duration_s: float
    base_kb: int
    peak_kb: int
    last_kb: int
    peak_mounted: int | None
    slope_mb_per_hour: float | None
    """Least squares over the second half of the samples. Null if they all share one time."""
    flags: list[Flag]


@dataclass(frozen=True)
class ListedTrace:
    id: str
    file: TraceFile
    figures: Figures
    origin: Origin
    profile: str | None
    label: TraceLabel | None

    def summary(self, now: float) -> TraceSummary:
        figures, label = self.figures, self.label
        slope = figures.slope_mb_per_hour
        return TraceSummary(
            id=self.id,
            pid=pid_of(self.id),
            parent_pid=label.parent_pid if label else None,
            origin=self.origin,
            role="tui" if self.origin == "hermes" else label and label.role,
            name=label.name if label else None,
            profile=self.profile,
            live=self.file.is_live(now),
            samples=figures.samples,
            skipped_lines=self.file.skipped_lines,
            first_sample_at=time_of(figures.first_t),
            last_sample_at=time_of(figures.last_t),
            duration_s=figures.duration_s,
            base_kb=figures.base_kb,
            peak_kb=figures.peak_kb,
            last_kb=figures.last_kb,
            peak_mounted=figures.peak_mounted,
            slope_mb_per_hour=None if slope is None else round(slope, 1),
            flags=figures.flags,
        )


@dataclass(frozen=True)
class Fleet:
    traces: list[ListedTrace]
    files: dict[str, TraceFile]

    def of(self, profile: str | None) -> list[ListedTrace]:
        return [trace for trace in self.traces if profile in (None, trace.profile)]


def _folders(scope: Scope) -> dict[Path, str | None]:
    """Each folder of traces, with its profile; None for our own."""
    return {**{trace_folder(p): p.name for p in scope.home.profiles()}, scope.store.folder: None}


def _sources(scope: Scope) -> list[Source]:
    return [FolderSource(folder, trace_files) for folder in _folders(scope)]


def _read(reading: Reading[Fleet]) -> Fleet:
    store, now = reading.scope.store, time.time()
    known = reading.previous.files if reading.previous else {}
    folders = _folders(reading.scope)
    listings = {folder: reading.load(folder, trace_files) for folder in folders}
    # After the listing, since a label is stored before its file is made.
    labels = reading.load(store.database.path, lambda _: store.labels()) or {}
    files: dict[str, TraceFile] = {}
    traces: dict[tuple[str, str | None], ListedTrace] = {}
    for folder, profile in folders.items():
        for path in listings[folder] or ():
            file = files[path] = known.get(path) or TraceFile(Path(path))
            if figures := _refresh(file, reading, now):
                label = labels.get(trace_id := file.path.stem)
                owner = profile or (label.profile if label else None)
                origin: Origin = "hermes" if profile else "sampled"
                trace = ListedTrace(trace_id, file, figures, origin, owner, label)
                traces[trace_id, owner] = _better(traces.get((trace_id, owner)), trace)
    _limit_samples([file for file in files.values() if not file.is_live(now)])
    return Fleet(list(traces.values()), files)


def _refresh(file: TraceFile, reading: Reading[Fleet], now: float) -> Figures | None:
    try:
        file.refresh()
    except SourceError as error:
        if error.kind != "missing":
            reading.report(file.path, error.kind, str(error))
    if file.figures is None and file.skipped_lines:
        reading.report(file.path, "corrupt", "Has fewer than two lines that are memory samples.")
    if file.samples_held and not file.charted_at and not file.is_live(now):
        file.release_samples()
    return file.figures


def _better(hermes: ListedTrace | None, sampled: ListedTrace) -> ListedTrace:
    """A TUI that traces itself is sampled too. Its own trace has the heap, but can stop early."""
    if hermes and sampled.figures.last_t - hermes.figures.last_t < LIVE_FOR_S:
        return hermes
    return sampled


def _limit_samples(finished: list[TraceFile]) -> None:
    held = 0
    for file in sorted(finished, key=lambda file: file.charted_at, reverse=True):
        if held and file.samples_held and held + file.samples_held > MAX_FINISHED_SAMPLES:
            file.release_samples()
        held += file.samples_held


MEMWATCH = Collector("memwatch", _sources, _read, max_age_s=LIVE_FOR_S, per_profile=False)

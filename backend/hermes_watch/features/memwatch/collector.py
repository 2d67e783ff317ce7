"""Reads the memory traces that Hermes's TUI writes, and those that our sampler writes."""

import time
from dataclasses import dataclass, replace
from pathlib import Path

from hermes_watch.core.collector import Collector, Reading, Scope
from hermes_watch.core.sources import FolderSource, Source
from hermes_watch.core.wording import plural
from hermes_watch.errors import SourceError
from hermes_watch.features.memwatch.store import TraceStore
from hermes_watch.features.memwatch.summary import ListedTrace, Origin
from hermes_watch.features.memwatch.trace_file import LIVE_FOR_S, TraceFile
from hermes_watch.hermes.files import jsonl_files
from hermes_watch.hermes.traces import pid_of, trace_folder

# This many samples of finished traces stay in memory, and the most recently used are preferred.
MAX_FINISHED_SAMPLES = 300_000
# Past this many samples of live traces, each further one keeps only its tail in memory.
MAX_LIVE_SAMPLES = 200_000
# A TUI names its trace when it has loaded, which can be the minute after it started.
_LOADS_WITHIN_S = 120


@dataclass(frozen=True)
class TraceList:
    traces: list[ListedTrace]
    files: dict[str, TraceFile]

    def of(self, profile: str | None) -> list[ListedTrace]:
        return [trace for trace in self.traces if profile in (None, trace.profile)]


def trace_order(trace: ListedTrace, now: float) -> tuple[bool, float, str, str]:
    """Returns a sort key that puts live traces first, and then the most recently started."""
    return not trace.file.is_live(now), -trace.figures.first_t, trace.id, trace.profile or ""


def _folders(scope: Scope) -> dict[Path, str | None]:
    """Returns each folder of traces with its profile, which is None for our sampler's folder."""
    return {
        **{trace_folder(p): p.name for p in scope.home.profiles()},
        TraceStore(scope.core.state_dir).folder: None,
    }


def _sources(scope: Scope) -> list[Source]:
    return [FolderSource(folder, jsonl_files) for folder in _folders(scope)]


def _read(reading: Reading[TraceList]) -> TraceList:
    store, now = TraceStore(reading.scope.core.state_dir), time.time()
    known = reading.previous.files if reading.previous else {}
    folders = _folders(reading.scope)
    listings = {folder: reading.load(folder, jsonl_files) for folder in folders}
    # Labels are read after the folders are listed, since a label is stored before its file is made.
    labels = reading.load(store.database.path, lambda _: store.labels()) or {}
    files: dict[str, TraceFile] = {}
    traces: list[ListedTrace] = []
    live_samples = unread = 0
    for folder, profile in folders.items():
        for path in listings[folder] or ():
            file = files[path] = known.get(path) or TraceFile(Path(path), store.parsed)
            if file.needs_long_read() and not file.failed and not reading.has_time():
                unread += 1
                continue
            _refresh(file, reading, now)
            if file.samples_held and file.is_live(now):
                if live_samples + file.samples_held > MAX_LIVE_SAMPLES:
                    file.cut_to_tail(now)
                live_samples += file.samples_held
            if (figures := file.stats.figures) and (judgement := file.stats.judgement):
                trace_id = file.path.stem
                label = None if profile else labels.get(trace_id)
                owner = profile or (label.profile if label else None)
                origin: Origin = "hermes" if profile else "sampled"
                traces.append(ListedTrace(trace_id, file, figures, judgement, origin, owner, label))
    if unread:
        message = f"{plural(unread, 'trace is', 'traces are')} still to be read."
        reading.unfinished(store.folder, 1 - unread / len(files), message)
    _limit_samples([file for file in files.values() if not file.is_live(now)])
    if not reading.previous or known.keys() - files.keys():
        store.parsed.keep_only(file.path for file in files.values())
    return TraceList(_one_per_process(traces), files)


def _refresh(file: TraceFile, reading: Reading[TraceList], now: float) -> None:
    try:
        file.refresh()
        file.read_at = now
    except SourceError as error:
        file.failed = True
        if error.kind != "missing":
            kept_from = file.read_at if file.stats.figures else None
            reading.report(file.path, error.kind, str(error), last_good_at=kept_from)
    if file.stats.figures is None and file.stats.bad_lines:
        reading.report(file.path, "corrupt", "Has fewer than two lines that are memory samples.")
    if file.samples_held and now - file.used_at > LIVE_FOR_S and not file.is_live(now):
        file.release_samples()


def _one_per_process(traces: list[ListedTrace]) -> list[ListedTrace]:
    """Keeps one trace of a TUI that has two. Its own has the heap, but can stop before ours."""
    chosen = {(t.id, t.profile): t for t in traces if t.origin == "hermes"}
    by_pid = {(pid_of(t.id), t.profile): t for t in chosen.values()}
    for sampled in (trace for trace in traces if trace.origin == "sampled"):
        label = sampled.label
        own = chosen.get((sampled.id, sampled.profile))
        if not own and label and label.role == "tui":
            near = by_pid.get((label.pid, sampled.profile))
            if near and abs(near.figures.first_t - label.started_at) < _LOADS_WITHIN_S:
                own = near
        if own and sampled.figures.last_t - own.figures.last_t < LIVE_FOR_S:
            chosen[own.id, own.profile] = replace(own, label=label)
            continue
        if own:
            chosen.pop((own.id, own.profile), None)
        chosen[sampled.id, sampled.profile] = sampled
    return list(chosen.values())


def _limit_samples(finished: list[TraceFile]) -> None:
    held = 0
    for file in sorted(finished, key=lambda file: file.used_at, reverse=True):
        if held and file.samples_held and held + file.samples_held > MAX_FINISHED_SAMPLES:
            file.release_samples()
        held += file.samples_held


def release_excess_samples(listing: TraceList) -> None:
    """Releases samples after a chart, which loads a whole trace if it has no saved copy."""
    now = time.time()
    _limit_samples([f for f in listing.files.values() if f.samples_held and not f.is_live(now)])


MEMWATCH = Collector("memwatch", _sources, _read, max_age_s=LIVE_FOR_S, per_profile=False)

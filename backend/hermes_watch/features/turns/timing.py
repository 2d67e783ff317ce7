"""Makes the steps of each turn from a conversation's events."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

import msgspec

from hermes_watch.hermes.logs.events import REFUSED_CALL, UNREPORTED, LogEvent, prompt_key
from hermes_watch.hermes.logs.owners import once_each

StepKind = Literal["model", "retry", "tool", "approval", "compaction", "subagent"]
Outcome = Literal["completed", "interrupted", "failed"]

# This tool asks the user a question, and its time is theirs.
ASKING_TOOL = "clarify"
_OUTCOMES: dict[str | None, Outcome] = {"completed": "completed", "interrupted": "interrupted"}
# Hermes's own work between two steps takes less time than this.
_BETWEEN_STEPS_S = 0.5
# A request that leaves later than this after its call began is another turn's.
_SENT_WITHIN_S = 3
_APPROVALS = {
    "deny": "denied",
    "timeout": "timed_out",
    "denied": "denied",
    "timed_out": "timed_out",
}


# TimedStep and Timing are stored as JSON arrays. A new field goes last, and needs a default.


class TimedStep(msgspec.Struct, array_like=True, omit_defaults=True):
    kind: StepKind
    name: str | None
    start_s: float
    """Times count from the start of the turn."""
    end_s: float | None
    """This is None until the step is known to have ended."""
    has_failed: bool = False
    detail: str | None = None
    call_id: str | None = None
    limit_s: float | None = None
    """Hermes refuses an approval after this time. Its default differs between releases."""


class Timing(msgspec.Struct, array_like=True, omit_defaults=True):
    session_id: str
    wall_s: float
    """The log's clock showed this time when the turn began."""
    last_s: float
    """This is the time of its last event, which is its end if it has an outcome."""
    prompt_key: int | None
    steps: list[TimedStep]
    outcome: Outcome | None = None
    reason: str | None = None
    lacks_calls: bool = False
    """Hermes 0.19 does not log a call for which the provider reports no usage."""
    plugin_wall_s: float | None = None
    """This is when the plugin saw the turn begin, if it did."""
    is_outcome_inferred: bool = False
    """Hermes did not say how the turn ended, so a reply in the transcript overrules `failed`."""


class TimeSplit(NamedTuple):
    waiting_s: float | None = None
    retry_s: float | None = None
    model_s: float | None = None
    compaction_s: float | None = None
    tool_s: float | None = None


def split_time(steps: Sequence[TimedStep], until_s: float) -> TimeSplit:
    """Gives each moment to one part. Where steps overlap, the earlier field of TimeSplit has it."""
    order, totals = ("approval", "retry", "model", "compaction", "tool"), [0.0] * 5
    edges = []
    for step in steps:
        part = 0 if (step.kind, step.name) == ("tool", ASKING_TOOL) else order.index(step.kind)
        end_s = until_s if step.end_s is None else min(step.end_s, until_s)
        edges += [(step.start_s, 1, part), (end_s, -1, part)] if end_s > step.start_s else []
    under_way = [0] * len(order)
    for (at, change, part), (following, _, _) in pairwise(sorted(edges)):
        under_way[part] += change
        if any(under_way):
            totals[next(each for each, count in enumerate(under_way) if count)] += following - at
    return TimeSplit._make(round(total, 3) for total in totals)


def timings_of(
    events: Sequence[LogEvent], approval_timeout_s: float
) -> Iterator[tuple[Timing, str | None]]:
    """Takes events in order of time, and gives each turn's timing and the start of its prompt."""
    turns: list[list[LogEvent]] = []
    for event in once_each(events, _subject, _merge):
        if event.kind == "turn_started" and not (turns and _is_same_start(turns[-1], event)):
            turns.append([event])
        elif turns and event.kind != "tool_sizes":
            turns[-1].append(event)
    for turn in turns:
        yield _TimingBuilder(turn[0], approval_timeout_s).build(turn), turn[0].text


def _subject(event: LogEvent) -> object:
    return (event.kind, event.name) if event.kind in ("call", "tool") else None


def _merge(logged: LogEvent, plugins: LogEvent) -> LogEvent:
    """The plugin's times are finer, and it tells a failed tool no better than the log does."""
    return plugins._replace(
        outcome=logged.outcome,
        is_logged_again=logged.is_logged_again,
        sent_wall_s=logged.sent_wall_s,
    )


def _is_same_start(turn: Sequence[LogEvent], start: LogEvent) -> bool:
    """Hermes logs a turn, compacts if it must, and then tells the plugin."""
    is_plugins_report = start.from_plugin and not turn[0].from_plugin
    return is_plugins_report and all(event.kind.startswith("compaction") for event in turn[1:])


class _TimingBuilder:
    def __init__(self, start: LogEvent, approval_timeout_s: float) -> None:
        key = prompt_key(start.text) if start.text else None
        self._timing = Timing(start.session_id or "", round(start.wall_s, 3), 0, key, [])
        self._approval_timeout_s = approval_timeout_s
        self._steps = self._timing.steps
        self._attempts: list[TimedStep] = []
        """These are the failed attempts of the call that is under way."""
        self._free_since_s = 0.0
        self._logged_again: list[tuple[str | None, float]] = []

    def build(self, events: Sequence[LogEvent]) -> Timing:
        timing = self._timing
        # A turn that was stopped can log its end after the next one has begun.
        last_call = max((i for i, event in enumerate(events) if event.kind == "call"), default=0)
        ends = [event for event in events[last_call:] if event.kind == "turn_ended"]
        for event in events:
            if ends and event is ends[0]:
                self._end(min(ends, key=lambda end: (end.outcome == UNREPORTED, end.from_plugin)))
                break
            timing.last_s = self._time_of(event)
            self._take(event, timing.last_s)
        self._steps.sort(key=lambda step: (step.start_s, step.kind == "approval"))
        return timing

    def _time_of(self, event: LogEvent) -> float:
        return round(event.wall_s - self._timing.wall_s, 3)

    def _sent_s(self, event: LogEvent, began_s: float) -> float:
        """Hermes counts as latency the 0.1 s or more in which it sets up a client for each call."""
        sent_s = round((event.sent_wall_s or 0) - self._timing.wall_s, 3)
        return sent_s if began_s < sent_s < began_s + _SENT_WITHIN_S else began_s

    def _take(self, event: LogEvent, at_s: float) -> None:
        began_s = round(max(at_s - (event.latency_s or 0), 0), 3)
        match event.kind:
            case "turn_started" if event.from_plugin:
                self._timing.plugin_wall_s = round(event.wall_s, 3)
                self._free_since_s = at_s
            case "attempt_failed":
                sent_s = self._sent_s(event, self._free_since_s)
                attempt = TimedStep("retry", event.name, sent_s, at_s, True, event.text)
                self._attempts.append(self._add(attempt))
            case "back_off" if self._attempts:
                self._attempts[-1].end_s = self._free_since_s = round(
                    at_s + (event.latency_s or 0), 3
                )
            case "call":
                self._call(event, began_s, at_s)
            case "tool_started":
                self._add(TimedStep("tool", event.name, at_s, None, call_id=event.call_id))
            case "tool":
                self._tool(event, began_s, at_s)
            case "approval_asked":
                asked = TimedStep("approval", None, at_s, None, False, event.text, event.call_id)
                self._add(asked).limit_s = event.latency_s
            case "approval_answered" if step := self._open("approval", event.call_id):
                # The CLI reports an approval that nobody answered as one that was denied.
                has_expired = at_s - step.start_s > (step.limit_s or self._approval_timeout_s) - 1
                answer = _APPROVALS.get(event.outcome or "", "approved")
                step.name = "timed_out" if has_expired and answer == "denied" else answer
                step.end_s, step.has_failed = at_s, answer != "approved"
            case "compaction_started":
                self._add(TimedStep("compaction", None, at_s, None))
            case "compaction_done" if step := self._open("compaction", None):
                step.end_s = self._free_since_s = at_s

    def _add(self, step: TimedStep) -> TimedStep:
        self._steps.append(step)
        self._free_since_s = max(self._free_since_s, step.end_s or 0)
        return step

    def _open(self, kind: StepKind, call_id: str | None) -> TimedStep | None:
        unfinished = (step for step in reversed(self._steps) if step.end_s is None)
        return next((s for s in unfinished if (s.kind, s.call_id) == (kind, call_id)), None)

    def _call(self, event: LogEvent, began_s: float, at_s: float) -> None:
        self._timing.lacks_calls |= event.latency_s is None
        if self._attempts:
            # A call's latency includes its failed attempts, and so tells when the first began.
            first, last = self._attempts[0], self._attempts[-1]
            if began_s < (first.end_s or 0) - 0.05:
                first.start_s = max(first.start_s, began_s)
            last.end_s = min(last.end_s or 0, at_s)
            began_s = max(began_s, last.end_s)
        for step in self._steps:
            # Hermes logs no end for a compaction that fails, and none for a tool that is blocked.
            if step.end_s is None:
                step.end_s, step.has_failed = max(began_s, step.start_s), True
        self._attempts, self._logged_again = [], []
        self._add(TimedStep("model", event.model, self._sent_s(event, began_s), at_s))

    def _tool(self, event: LogEvent, began_s: float, at_s: float) -> None:
        has_failed, seconds = event.outcome != "ok", event.latency_s or 0
        for name, earlier_s in (
            self._logged_again if has_failed and not event.is_logged_again else ()
        ):
            if name == event.name and abs(earlier_s - seconds) < 0.1 and not event.from_plugin:
                return self._logged_again.remove((name, earlier_s))
        if event.is_logged_again:
            self._logged_again.append((event.name, seconds))
        if event.call_id and (started := self._open("tool", event.call_id)):
            self._steps.remove(started)
        self._add(TimedStep("tool", event.name, began_s, at_s, has_failed, None, event.call_id))
        if event.outcome in _APPROVALS and self._timing.plugin_wall_s is None:
            # A command that was refused never ran, so all its time went to waiting for the answer.
            self._add(TimedStep("approval", event.outcome, began_s, at_s, True))
        return None

    def _end(self, event: LogEvent) -> None:
        timing, at_s = self._timing, self._time_of(event)
        timing.last_s, timing.reason = at_s, event.text or event.name or None
        timing.outcome = _OUTCOMES.get(event.outcome, "failed")
        if event.outcome == UNREPORTED:
            timing.is_outcome_inferred = True
            # Hermes logs neither a reply that was cut off, nor a stop between two attempts.
            if not self._steps or at_s - self._free_since_s > _BETWEEN_STEPS_S:
                timing.lacks_calls = True
            elif self._attempts:
                timing.outcome = "interrupted"
        for step in self._steps:
            if step.end_s is None or step.end_s > at_s:
                step.end_s, step.has_failed = at_s, True
        if event.name in ("interrupted_during_api_call", REFUSED_CALL):
            began_s = self._sent_s(event, min(self._free_since_s, at_s))
            self._add(TimedStep("model", None, began_s, at_s, True))
        calls = sum(step.kind == "model" for step in self._steps) + bool(self._attempts)
        timing.lacks_calls |= calls < (event.number or 0)

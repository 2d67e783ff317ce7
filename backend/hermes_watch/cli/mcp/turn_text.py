"""Tells in a few lines where a turn's time went."""

from collections.abc import Iterator

from hermes_watch.core.wording import cost_text, plural
from hermes_watch.features.turns.models import Step, Turn, TurnDetail

MOST_STEPS = 5
_MOST_QUOTED_CHARS = 80


def turn_line(turn: Turn) -> str:
    when = f", began {turn.started_at:%Y-%m-%d %H:%M %Z}" if turn.started_at else ""
    asked = _quoted(turn.label or turn.prompt)
    return f"Turn {turn.id}{asked}: {_seconds(turn.duration_s)}, {turn.state}{when}."


def turn_lines(turn: TurnDetail) -> Iterator[str]:
    yield turn_line(turn)
    if turn.timed_by is None:
        yield "  No log has this turn, so the times of its steps are unknown."
        return
    parts = {
        "model": turn.model_s,
        "tools": turn.tool_s,
        "retries": turn.retry_s,
        "waiting for the user": turn.waiting_s,
        "compaction": turn.compaction_s,
    }
    spent = sorted(parts.items(), key=lambda part: -(part[1] or 0))
    told = ", ".join(f"{name} {_seconds(seconds)}" for name, seconds in spent if seconds != 0)
    yield f"  Time: {told or 'none was measured'}. Cost: {cost_text(turn) or 'unknown'}."
    if turn.reason:
        yield f"  It ended with{_quoted(turn.reason)}."
    longest = sorted(turn.steps, key=lambda step: -(step.duration_s or 0))[:MOST_STEPS]
    if longest:
        yield f"  The longest of {plural(len(turn.steps), 'step')}:"
    yield from (f"  - {_step(step)}" for step in longest)


def _step(step: Step) -> str:
    notes = [
        f"{_seconds(step.duration_s)}: {step.kind}{_quoted(step.name)}{_quoted(step.detail)}",
        step.prompt_tokens and f"{step.prompt_tokens:,} tokens in",
        step.output_tokens and f"{step.output_tokens:,} out",
        step.cache_miss and "missed the cache",
        step.status != "ok" and f"{step.status}{_quoted(step.error)}",
    ]
    return ", ".join(note for note in notes if isinstance(note, str))


def _seconds(seconds: float | None) -> str:
    return "unknown" if seconds is None else f"{seconds:,.1f} s"


def _quoted(text: str | None) -> str:
    if not text:
        return ""
    return f" “{text[:_MOST_QUOTED_CHARS]}{'…' * (len(text) > _MOST_QUOTED_CHARS)}”"

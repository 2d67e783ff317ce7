"""Makes a trace of a turn, by OpenTelemetry's GenAI conventions.

Only names, ids, times and counts are put into it. A step's detail, an error's message and a
subagent's task can quote a transcript, and are left out.
"""

import hashlib
import socket
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime

from opentelemetry.proto.common.v1.common_pb2 import AnyValue, InstrumentationScope, KeyValue
from opentelemetry.proto.resource.v1.resource_pb2 import Resource
from opentelemetry.proto.trace.v1.trace_pb2 import (
    ResourceSpans,
    ScopeSpans,
    Span,
    Status,
    TracesData,
)

from hermes_watch import __version__
from hermes_watch.features.turns import FinishedTurn, Step, Turn

_Attributes = Mapping[str, str | int | float | None]


def encode(spans: Sequence[Span]) -> bytes:
    """On the wire, TracesData is the same as an export request."""
    service = {"service.name": "hermes-agent", "host.name": socket.gethostname()}
    scope = InstrumentationScope(name="hermes-watch", version=__version__)
    resource_spans = ResourceSpans(
        resource=Resource(attributes=_key_values(service)),
        scope_spans=[ScopeSpans(scope=scope, spans=spans)],
    )
    return TracesData(resource_spans=[resource_spans]).SerializeToString()


def spans_of(finished: FinishedTurn, parent: Span | None = None) -> Iterator[Span]:
    """Ids follow from the turn's, so a trace that is sent again is recognised as the same."""
    turn, steps = finished.turn, finished.steps
    if not turn.started_at:
        return
    # Receivers add up the tokens of all spans, so each token is on only one.
    in_steps = sum((step.prompt_tokens or 0) + (step.output_tokens or 0) for step in steps)
    is_by_call = in_steps == (turn.total_tokens or in_steps)
    prompt_tokens = (turn.total_tokens or 0) - (turn.output_tokens or 0)
    root = _span(
        "invoke_agent subagent" if parent else "invoke_agent hermes",
        turn.started_at,
        finished.known_s,
        None if turn.state == "completed" else turn.state,
        {
            "gen_ai.operation.name": "invoke_agent",
            "gen_ai.agent.name": "subagent" if parent else "hermes",
            "gen_ai.conversation.id": turn.conversation_id,
            "hermes.profile": turn.profile,
            "hermes.source": turn.source,
            "hermes.turn.id": turn.id,
            "hermes.turn.state": turn.state,
            **({} if is_by_call else _usage(turn, prompt_tokens)),
        },
    )
    root.trace_id = parent.trace_id if parent else _id(turn.id, 16)
    root.span_id, root.parent_span_id = _id(turn.id, 8), parent.span_id if parent else b""
    yield root
    for number, step in enumerate(steps):
        if span := _step_span(step, turn, is_by_call):
            span.trace_id, span.parent_span_id = root.trace_id, root.span_id
            span.span_id = _id(f"{turn.id} {number}", 8)
            yield span
    for subagent in finished.subagents:
        yield from spans_of(subagent, root)


def _step_span(step: Step, turn: Turn, with_usage: bool) -> Span | None:
    if step.started_at is None or step.duration_s is None:
        return None
    operation = {"model": "chat", "retry": "chat", "tool": "execute_tool"}.get(step.kind)
    subject = step.name if step.kind in ("model", "tool") else None
    # The name of a retry is its error, and that of an approval is its answer.
    error = (not subject and step.name) or f"{step.kind}_error"
    span = _span(
        " ".join(filter(None, [operation or step.kind, subject])),
        step.started_at,
        step.duration_s,
        error if step.status == "error" else None,
        {
            "gen_ai.operation.name": operation,
            "gen_ai.conversation.id": turn.conversation_id,
            "gen_ai.request.model" if step.kind == "model" else "gen_ai.tool.name": subject,
            "gen_ai.provider.name": step.provider,
            "hermes.step.kind": step.kind,
            **(_usage(step, step.prompt_tokens) if with_usage else {}),
        },
    )
    if operation == "chat":
        span.kind = Span.SPAN_KIND_CLIENT
    return span


def _usage(of: Turn | Step, prompt_tokens: int | None) -> _Attributes:
    return {
        "gen_ai.usage.input_tokens": prompt_tokens,
        "gen_ai.usage.output_tokens": of.output_tokens,
        "gen_ai.usage.cache_read.input_tokens": of.cache_read_tokens,
        "gen_ai.usage.cache_creation.input_tokens": of.cache_write_tokens or None,
        "hermes.cost_usd": of.cost_usd,
    }


def _span(
    name: str, start: datetime, seconds: float, error: str | None, attributes: _Attributes
) -> Span:
    start_ns = max(round(start.timestamp() * 1e6) * 1000, 0)
    return Span(
        name=_valid(name),
        kind=Span.SPAN_KIND_INTERNAL,
        start_time_unix_nano=start_ns,
        end_time_unix_nano=start_ns + round(seconds * 1e9),
        attributes=_key_values({**attributes, "error.type": error}),
        status=Status(code=Status.STATUS_CODE_ERROR) if error else None,
    )


def _key_values(attributes: _Attributes) -> Iterable[KeyValue]:
    return [
        KeyValue(key=key, value=_any(value))
        for key, value in attributes.items()
        if value is not None
    ]


def _any(value: str | int | float) -> AnyValue:
    if isinstance(value, str):
        return AnyValue(string_value=_valid(value))
    return AnyValue(int_value=value) if isinstance(value, int) else AnyValue(double_value=value)


def _valid(text: str) -> str:
    return text.encode(errors="replace").decode()


def _id(text: str, size: int) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=size).digest()

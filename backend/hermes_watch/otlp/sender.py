"""Sends each finished turn once. The store says which have been sent, so a restart repeats none."""

import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import httpx
from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse
from opentelemetry.proto.trace.v1.trace_pb2 import Span

from hermes_watch.core.collector import is_partial
from hermes_watch.core.core import Core
from hermes_watch.errors import SourceError
from hermes_watch.features.turns import ProfileTurns, finished_turn, querying_turns
from hermes_watch.otlp.spans import encode, spans_of
from hermes_watch.settings import Otlp
from hermes_watch.units import DAY_S

# A first start goes back this far. Later, a turn that shows up this late is still sent.
LOOK_BACK_S = DAY_S
SPANS_A_REQUEST, REQUESTS_A_RUN = 500, 20
_TIMEOUT_S = 10
_PATH = "/v1/traces"

log = logging.getLogger(__name__)


@dataclass
class _Batch:
    profile: str
    since: float
    """Once the batch is sent, so is every turn that began before this time."""
    turns: dict[str, float] = field(default_factory=dict)
    """This holds each turn's start, by its id."""
    spans: list[Span] = field(default_factory=list)


def send(core: Core, settings: Otlp) -> None:
    for _ in range(REQUESTS_A_RUN):
        batches = list(_next_batches(core))
        for batch in batches:
            if batch.spans:
                # What is sent and cannot be noted would be sent again and again.
                core.store.prepare()
                _post(settings, batch.spans)
            _note(core, batch)
            core.scheduler.give_way()
        if core.scheduler.is_stopping or all(len(b.spans) < SPANS_A_REQUEST for b in batches):
            return


def _next_batches(core: Core) -> Iterator[_Batch]:
    now = time.time()
    with querying_turns(core, None) as (profiles, problems):
        for own in () if is_partial(problems) else profiles:
            # Turns that cannot be read now must still be sent once they can.
            is_whole = not any(
                each.profile == own.name and each.kind in ("busy", "corrupt", "unreadable")
                for each in problems
            )
            if batch := _next_batch(core, own, now, is_whole):
                yield batch


def _next_batch(core: Core, own: ProfileTurns, now: float, is_whole: bool) -> _Batch | None:
    since, sent = _progress(core, own.name, now)
    batch = _Batch(own.name, max(since, now - LOOK_BACK_S) if is_whole else since)
    for turn_id, at in own.index.started_since(since):
        if turn_id in sent:
            continue
        if len(batch.spans) >= SPANS_A_REQUEST:
            batch.since = min(batch.since, at)
            break
        if finished := finished_turn(own, own.index.rows([turn_id])[0], now):
            batch.turns[turn_id] = at
            batch.spans += spans_of(finished)
        else:
            batch.since = min(batch.since, at)
    return batch if batch.turns else None


def _progress(core: Core, profile: str, now: float) -> tuple[float, set[str]]:
    with core.store.transaction() as store:
        found = store.execute("SELECT since FROM otlp_progress WHERE profile = ?", [profile])
        [since] = found.fetchone() or [None]
        if since is None:
            since = now - LOOK_BACK_S
            store.execute("INSERT OR IGNORE INTO otlp_progress VALUES (?, ?)", [profile, since])
        sent = store.execute("SELECT turn_id FROM otlp_sent_turns WHERE profile = ?", [profile])
        return since, {turn_id for (turn_id,) in sent}


def _note(core: Core, batch: _Batch) -> None:
    profile, since = batch.profile, batch.since
    rows = [(profile, *turn) for turn in batch.turns.items()]
    with core.store.transaction() as store:
        store.executemany("REPLACE INTO otlp_sent_turns VALUES (?, ?, ?)", rows)
        store.execute("REPLACE INTO otlp_progress VALUES (?, ?)", [profile, since])
        store.execute("DELETE FROM otlp_sent_turns WHERE profile = ? AND at < ?", [profile, since])


def _post(settings: Otlp, spans: Sequence[Span]) -> None:
    """No message quotes the address, a header or the answer, since each can hold a key."""
    assert settings.endpoint
    headers = httpx.Headers({name: v.get_secret_value() for name, v in settings.headers.items()})
    headers["Content-Type"] = "application/x-protobuf"
    try:
        url = httpx.URL(settings.endpoint.get_secret_value())
        url = url.copy_with(path=url.path.rstrip("/").removesuffix(_PATH) + _PATH)
        answer = httpx.post(url, content=encode(spans), headers=headers, timeout=_TIMEOUT_S)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise _failure(f"cannot be reached ({type(error).__name__})") from None
    if not answer.is_success:
        raise _failure(f"answers HTTP {answer.status_code}")
    if "html" in answer.headers.get("Content-Type", ""):
        raise _failure("answers with a web page, and so is not an OTLP receiver")
    with suppress(DecodeError):
        result = ExportTraceServiceResponse.FromString(answer.content)
        # The protocol forbids sending these again.
        if refused := result.partial_success.rejected_spans:
            log.warning("The OTLP receiver refused %d of %d spans.", refused, len(spans))


def _failure(reason: str) -> SourceError:
    return SourceError("stopped", f"otlp.endpoint {reason}. The turns wait, and are sent later.")

"""The receiver here decodes each request with OpenTelemetry's own definitions."""

import threading
import time
from collections import Counter
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from hermes_watch.errors import SettingsError, SourceError
from hermes_watch.otlp import OTLP, SEND_SPANS, sender
from hermes_watch.settings import load_settings
from hermes_watch.units import DAY_S
from tests.support.app import run_core
from tests.support.server import eventually
from tests.support.turns import Chat


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        server, body = self.server, self.rfile.read(int(self.headers["Content-Length"]))
        server.asked = self.path, self.headers["Content-Type"], self.headers["X-Api-Key"]
        if server.status == 200:
            server.bodies.append(body)
            [resource] = ExportTraceServiceRequest.FromString(body).resource_spans
            server.spans += resource.scope_spans[0].spans
        self.send_response(server.status)
        self.end_headers()


@pytest.fixture
def collector():
    with HTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.status, server.bodies, server.spans = 200, [], []
        endpoint = f"http://127.0.0.1:{server.server_port}"
        server.settings = {"endpoint": endpoint, "headers": {"X-Api-Key": "s3cret"}}
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def send(home, state_dir, collector):
    """Each call is a new start of the program."""

    def start_and_send():
        with run_core(home, state_dir, otlp=collector.settings) as core:
            SEND_SPANS.run(core)

    return start_and_send


def attributes(span):
    return {a.key: getattr(a.value, a.value.WhichOneof("value")) for a in span.attributes}


def seconds(span):
    return round((span.end_time_unix_nano - span.start_time_unix_nano) / 1e9, 1)


def conversations(collector):
    roots = (span for span in collector.spans if not span.parent_span_id)
    return Counter(attributes(span)["gen_ai.conversation.id"] for span in roots)


def answered(home, db, session, ago_s=600):
    (chat := Chat(home, db, session, ago_s)).ask("Hello")
    chat.answer()
    return chat


def test_a_turn_is_a_trace_with_its_steps_and_no_text(home, db, collector, send):
    chat = Chat(home, db, title="PRIVATE title")
    chat.has_plugin = True
    chat.ask("PRIVATE prompt")
    chat.call(("terminal", {"command": "rm PRIVATE"}))
    chat.report("approval_asked", call_id=chat.call_id, command="rm PRIVATE")
    chat.now += 4
    chat.report("approval_answered", call_id=chat.call_id, outcome="deny")
    chat.result(1, {"error": "PRIVATE error"}, logged_s=5)
    chat.call(("delegate_task", {"goal": "PRIVATE goal"}))
    child = Chat(home, db, "child", time.time() - chat.now - 1, "subagent", parent_session_id="s")
    child.ask("PRIVATE goal")
    child.answer(3)
    chat.result(20)
    chat.fail(0.5, back_off_s=2)
    chat.answer(6, latency_s=8.5)
    send()

    assert collector.asked == ("/v1/traces", "application/x-protobuf", "s3cret")
    assert not [text for text in (b"PRIVATE", b"Done.", b": No") if text in collector.bodies[0]]
    spans = collector.spans
    names = {span.span_id: span.name for span in spans}
    assert (len(names), len({span.trace_id for span in spans})) == (len(spans), 1)
    turn, subagent = "invoke_agent hermes", "invoke_agent subagent"
    assert [
        (names.get(s.parent_span_id), s.name, seconds(s), attributes(s).get("error.type"))
        for s in spans
    ] == [
        (None, turn, 35.5, None),
        (turn, "chat large", 1, None),
        (turn, "execute_tool terminal", 5, "tool_error"),
        (turn, "approval", 4, "denied"),
        (turn, "chat large", 1, None),
        (turn, "execute_tool delegate_task", 20, None),
        (turn, "chat", 2.5, "HTTP 429"),
        (turn, "chat large", 6, None),
        (turn, subagent, 3, None),
        (subagent, "chat large", 3, None),
    ]
    assert attributes(spans[1]) == {
        "gen_ai.operation.name": "chat",
        "gen_ai.conversation.id": "s",
        "gen_ai.request.model": "large",
        "gen_ai.provider.name": "custom",
        "gen_ai.usage.input_tokens": 1000,
        "gen_ai.usage.output_tokens": 100,
        "gen_ai.usage.cache_read.input_tokens": 0,
        "hermes.cost_usd": pytest.approx(0.1),
        "hermes.step.kind": "model",
    }
    assert sum(attributes(s).get("hermes.cost_usd", 0) for s in spans) == pytest.approx(0.4)


@pytest.mark.slow
def test_each_turn_is_sent_once_across_restarts_and_outages(
    home, db, state_dir, collector, send, monkeypatch
):
    monkeypatch.setattr(sender, "SPANS_A_REQUEST", 3)
    answered(home, db, "too old", ago_s=2 * DAY_S)
    (running := Chat(home, db, "running", ago_s=200)).ask("Hello")
    for session in "abc":
        answered(home, db, session, ago_s=100)
    send()
    send()
    assert (conversations(collector), len(collector.bodies)) == (Counter("abc"), 2)

    running.answer()
    answered(home, db, "d")
    collector.status = 503
    with pytest.raises(SourceError, match="HTTP 503"):
        send()
    collector.status, now = 200, time.time
    monkeypatch.setattr(time, "time", lambda: now() + 7 * DAY_S)
    send()
    for path in state_dir.glob("index.db*"):
        path.unlink()
    send()
    assert conversations(collector) == Counter([*"abcd", "running"])


def test_usage_is_on_the_turn_where_its_calls_are_not_logged(home, db, collector, send):
    chat = Chat(home, db)
    chat.logs = False
    chat.ask("Hello")
    chat.answer()
    send()
    [turn] = map(attributes, collector.spans)
    assert (turn["gen_ai.usage.input_tokens"], turn["hermes.cost_usd"]) == (1000, 0.1)


def test_a_killed_turn_is_sent_as_interrupted(home, db, collector, send):
    (chat := Chat(home, db)).ask("Hello")
    chat.call(("terminal", {"command": "sleep 590"}))
    send()
    assert [(s.name, attributes(s).get("error.type")) for s in collector.spans] == [
        ("invoke_agent hermes", "interrupted"),
        ("chat large", None),
    ]


@pytest.mark.slow
def test_the_server_reports_an_outage_and_sends_after_it(
    home, db, open_api, collector, monkeypatch, caplog
):
    quick = replace(SEND_SPANS, least_gap_s=0, start_after_s=0, cpu_share=None)
    monkeypatch.setattr("hermes_watch.app.OTLP", replace(OTLP, jobs=[quick]))
    answered(home, db, "a")
    collector.status = 401
    api = open_api(home, otlp=collector.settings)
    eventually(lambda: "send_spans" in api.column("findings", "subject"))
    message = api.by("subject", "findings")["send_spans"]["message"]
    assert ("HTTP 401" in message, "s3cret" in message + caplog.text) == (True, False)
    collector.status = 200
    eventually(lambda: "send_spans" not in api.column("findings", "subject"))
    assert conversations(collector) == {"a": 1}


@pytest.mark.parametrize("otlp", [{"endpoint": "localhost:4318"}, {"headers": {"Key": "a\nb"}}])
def test_a_bad_setting_is_named(otlp):
    with pytest.raises(SettingsError, match=f"otlp.{next(iter(otlp))}: use"):
        load_settings(otlp=otlp)

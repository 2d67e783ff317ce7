"""A stand-in for another machine on loopback. It answers as release 2bd2423 does, or badly."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from hermes_watch.features.machines import polling
from tests.support.server import PATIENCE_S, eventually

TOKEN = "open sesame 42"


def page(*items, **fields):
    return {"items": list(items), "total": len(items), "next": None, "problems": []} | fields


def usage(usd):
    return {"cost_usd": usd, "total_tokens": 1, "unpriced_tokens": 0, "partly_priced_tokens": 0}


def finding(**fields):
    return {
        "id": "0123456789ab", "kind": "kind_of_its_own", "severity": "critical",
        "profile": "default", "subject": "gateway", "message": "The gateway died.", "detail": None,
        "facts": {}, "since": "2026-01-01T00:00:00+00:00", "link": "/system?profile=default",
        "fix": "Start it.", "command": "hermes gateway start", "snoozed_until": None,
    } | fields  # fmt: skip


class OldMachine(ThreadingHTTPServer):
    """That release has no /api/turns, no `home_id` in its status and no `unchecked`."""

    def __init__(self, usd, home, session):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.config = {"url": self.url, "token": TOKEN}
        self.requests, self.misbehave, self.is_closing = [], None, threading.Event()
        running = {
            "id": session, "profile": "default", "title": None, "preview": "Tidy the shed",
            "source": "cli", "current_tool": "terminal", "running": True, "turn_started_at": None,
        }  # fmt: skip
        spend = {"today": usage(usd), "month": usage(usd), "pace_usd_per_day": 0}
        self.answers = {
            "status": {"version": "0.1.0", "home": str(home), "home_exists": True},
            "sessions": page({"id": session}),
            "conversations": page(running),
            "costs/budgets": page(**spend, timezone="UTC", partial=False),
        }
        self.find()

    def find(self, *findings):
        awake = [each["severity"] for each in findings if not each["snoozed_until"]]
        counts = {name: awake.count(name) for name in ("critical", "warning", "info")}
        self.answers["findings"] = page(*findings, open=counts)


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        self.server.requests.append(self.path)
        route = self.path.partition("?")[0].rpartition("/api/")[2]
        with suppress(ConnectionError):
            if self.server.misbehave:
                self.server.misbehave(self)
            elif self.headers["Authorization"] != f"Bearer {TOKEN}":
                self.reply(401)
            elif route in self.server.answers:
                self.reply(200, json.dumps(self.server.answers[route]).encode())
            else:
                self.reply(404)

    def reply(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body)


def hang(request):
    request.server.is_closing.wait(PATIENCE_S)


@contextmanager
def old_machine(usd=2.0, home="/home/me/.hermes", session=None):
    with OldMachine(usd, home, session or f"session-{usd}") as machine:
        threading.Thread(target=machine.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield machine
        finally:
            machine.is_closing.set()
            machine.shutdown()


def ask_often(monkeypatch):
    monkeypatch.setattr(polling, "REST_S", 0.2)
    monkeypatch.setattr(polling, "REST_WHILE_SHOWN_S", 0.2)


def answered(api):
    """Returns /api/machines once every machine has answered or failed."""

    def whole():
        found = api.get("machines")
        return all(each["reachable"] is not None for each in found["items"]) and found

    return eventually(whole)

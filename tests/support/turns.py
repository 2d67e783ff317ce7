"""Writes turns as Hermes does: rows, log lines and, if asked, the plugin's lines."""

import json
import time
from datetime import UTC
from itertools import count

from hermes_watch.demo.database import tool_calls
from hermes_watch.hermes.logs.plugin_events import this_host
from hermes_watch.hermes.sessions.usage import Counters
from tests.support.costs import call_line, line
from tests.support.homes import append_log

CALL_IDS = count()
OK = {"output": "", "exit_code": 0}
TIMED_OUT = {"exit_code": -1, "error": "BLOCKED: Command timed out without user response. The user"}


class Chat:
    """Each method moves `now` on by the time that its step takes. A call costs 10 cents."""

    def __init__(self, home, db, session="s", ago_s=3600, source="cli", zone=UTC, **columns):
        self.home, self.db, self.session, self.zone = home, db, session, zone
        self.now = round(time.time() - ago_s, 3)
        self.logs, self.has_plugin, self.pid = True, False, None
        self.source, self._calls, self._waiting = source, 0, []
        db.start_session(session, self.now, source, **columns)

    def log(self, message, session=True):
        text = line(self.session, self.now, message, self.zone)
        if self.logs:
            append_log(self.home, text if session else text.replace(f"[{self.session}] ", ""))

    def report(self, event, **fields):
        if self.has_plugin:
            fields |= {"event": event, "t": self.now + 0.002, "session": self.session}
            (self.home / "logs").mkdir(exist_ok=True)
            with (self.home / "logs/hermes-watch.jsonl").open("a") as file:
                print(json.dumps(fields), file=file)

    def write(self, role, content, **columns):
        return self.db.add_message(self.session, self.now + 0.004, role, content, **columns)

    def ask(self, prompt):
        self.now, self._calls = self.now + 10, 0
        place = f"session={self.session} platform={self.source}"
        self.log(f"conversation turn: {place} history=0 msg={prompt[:80]!r}")
        self.report("turn_started", pid=self.pid, host=this_host())
        return self.write("user", prompt)

    def fail(self, seconds, status=429, back_off_s=None):
        self.now += seconds
        self.log(f"API call failed (attempt 1/3) error_type=E provider=p summary=HTTP {status}: No")
        if back_off_s:
            self.log(f"Retrying API call in {back_off_s}s (attempt 1/3) error=No")
            self.now += back_off_s

    def model(self, seconds, latency_s=None):
        self.now, self._calls, latency_s = self.now + seconds, self._calls + 1, latency_s or seconds
        if self.logs:
            logged = call_line(
                self.session, self.now, latency_s=latency_s, number=50, zone=self.zone
            )
            append_log(self.home, logged)
        usage = {"prompt_tokens": 1000, "output_tokens": 100, "cache_write_tokens": 0}
        self.report("call", model="large", provider="custom", seconds=latency_s, **usage)
        self.db.add_usage(self.session, self.now, "large", Counters(1, 1000, 100, cost_usd=0.1))

    def call(self, *calls, seconds=1):
        """The model asks for tools, each given as its name and its arguments."""
        self.model(seconds)
        self._waiting = [(f"call_{next(CALL_IDS)}", name, given) for name, given in calls]
        asked = [json.loads(tool_calls(i, name, **given))[0] for i, name, given in self._waiting]
        message_id = self.write("assistant", "", tool_calls=json.dumps(asked))
        self.call_id, name, _ = self._waiting[0]
        self.report("tool_started", tool=name, call_id=self.call_id)
        return message_id

    def result(self, seconds, result=OK, logged_s=None):
        self.now, logged_s = self.now + seconds, logged_s or seconds
        (call_id, name, _), text = self._waiting.pop(0), json.dumps(result)
        if result.get("error"):
            self.log(f"Tool {name} returned error ({logged_s:.2f}s): {text}")
        else:
            self.log(f"tool {name} completed ({logged_s:.2f}s, 20 chars)")
        outcome = "error" if result.get("error") else "ok"
        self.report("tool", tool=name, call_id=call_id, seconds=logged_s, outcome=outcome)
        self.write("tool", text, tool_call_id=call_id, tool_name=name)

    def run(self, name, result=OK, seconds=1, **arguments):
        message_id = self.call((name, arguments))
        self.result(seconds, result)
        return message_id

    def end(self, reason="text_response(finish_reason=stop)"):
        self.now += 0.01
        self.log(f"Turn ended: reason={reason} model=large api_calls={self._calls}/90")
        self.report("turn_ended", outcome="completed" if "text" in reason else "interrupted")

    def answer(self, seconds=2, latency_s=None):
        self.model(seconds, latency_s)
        self.write("assistant", "Done.")
        self.end()

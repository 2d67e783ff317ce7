"""A scripted OpenAI-compatible model on loopback, which knows what it has charged."""

import json
import queue
import threading
import time
import uuid
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

MODEL = "scripted-large"
PROMPT_TOKENS, OUTPUT_TOKENS = 20_000, 1000
PRICES = {"prompt": "0.000005", "completion": "0.00002"}
USD_PER_CALL = 0.12
_REPLY_PATIENCE_S = 180


def tool_call(name, /, **arguments):
    function = {"name": name, "arguments": json.dumps(arguments)}
    call_id = f"call_{uuid.uuid4().hex[:8]}"
    return {"tool_calls": [{"index": 0, "id": call_id, "type": "function", "function": function}]}


class ModelServer(ThreadingHTTPServer):
    """A turn waits for the next of `replies`, so a test can look at Hermes in mid-turn.

    A reply can also have a `delay_s`, a `finish_reason`, or a `retry_after_s` that makes it a 429.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.replies = queue.Queue()

    def models(self):
        return [{"id": MODEL, "context_length": 200_000, "pricing": PRICES}]

    def next_reply(self):
        return self.replies.get(timeout=_REPLY_PATIENCE_S)

    def answer(self, request):
        """Returns a message and its usage. A side request, which offers no tools, is free."""
        if not request.get("tools"):
            return {}, None
        usage = {"prompt_tokens": PROMPT_TOKENS, "completion_tokens": OUTPUT_TOKENS}
        return self.next_reply(), usage


@contextmanager
def run_model_server(kind=ModelServer):
    with kind() as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        if self.path != "/v1/models":
            return self.send_error(404)
        return self._send("application/json", json.dumps({"data": self.server.models()}))

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path != "/v1/chat/completions":
            return self.send_error(404)
        reply, usage = self.server.answer(request)
        message = {"role": "assistant"} | reply
        time.sleep(message.pop("delay_s", 0))
        if wait_s := message.get("retry_after_s"):
            error = json.dumps({"error": {"message": "Too many requests"}})
            return self._send("application/json", error, 429, {"Retry-After": wait_s})
        usual_reason = "tool_calls" if "tool_calls" in message else "stop"
        choice = {
            "index": 0,
            "delta" if request.get("stream") else "message": message,
            "finish_reason": message.pop("finish_reason", usual_reason),
        }
        answer = json.dumps(
            {"id": "1", "model": request["model"], "choices": [choice], "usage": usage}
        )
        if request.get("stream"):
            return self._send("text/event-stream", f"data: {answer}\n\ndata: [DONE]\n\n")
        return self._send("application/json", answer)

    def _send(self, content_type, text, status=200, headers=None):
        self.send_response(status)
        for header in {"Content-Type": content_type, **(headers or {})}.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(text.encode())

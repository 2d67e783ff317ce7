"""A webhook on loopback, for Apprise's json:// URLs."""

import json
import math
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

SECRET = "s3cret-path"


class Receiver(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"json://127.0.0.1:{self.server_port}/{SECRET}"
        self.heartbeat_url, self.heartbeats = self.url.replace("json", "http"), 0
        self.most_chars = math.inf
        self.status, self.attempts, self.messages = 200, 0, []

    def titles(self):
        return [message["title"] for message in self.messages]


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        self.server.heartbeats += 1
        self.send_response(self.server.status)
        self.end_headers()

    def do_POST(self):
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.attempts += 1
        status = 413 if len(message["message"]) > self.server.most_chars else self.server.status
        if status == 200:
            self.server.messages.append(message)
        self.send_response(status)
        self.end_headers()


@pytest.fixture
def receivers():
    with Receiver() as first, Receiver() as second:
        for each in first, second:
            threading.Thread(target=each.serve_forever, args=(0.02,), daemon=True).start()
        yield first, second
        for each in first, second:
            each.shutdown()


@pytest.fixture
def receiver(receivers):
    return receivers[0]

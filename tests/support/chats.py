"""Chats with the real Hermes: at a terminal, and through its gateway."""

import os
import pty
import socket
import termios
import threading
from contextlib import contextmanager, suppress
from functools import partial

from hermes_watch.demo.files import write
from tests.support.hermes import HERMES_PATIENCE_S
from tests.support.model_server import OUTPUT_TOKENS, PROMPT_TOKENS, ModelServer
from tests.support.server import eventually

SUMMARY_S = 0.7


class ScriptedServer(ModelServer):
    """Each prompt has its own replies, since a subagent runs beside its parent."""

    def __init__(self):
        super().__init__()
        self.scripts, self.requests = {}, []

    def answer(self, request):
        if not request.get("tools"):
            return {"content": "## Active Task\nGo on.", "delay_s": SUMMARY_S}, None
        self.requests.append(request)
        asked = str([each["content"] for each in request["messages"] if each["role"] == "user"])
        known = [prompt for prompt in [*self.scripts] if prompt in asked]
        script = self.scripts.get(max(known, key=asked.rfind, default=None))
        reply = dict(script.pop(0)) if script else {"content": "Noted."}
        tokens = reply.pop("prompt_tokens", PROMPT_TOKENS)
        return reply, {"prompt_tokens": tokens, "completion_tokens": OUTPUT_TOKENS}


class Screen:
    """Holds all that Hermes has shown or sent to the user."""

    def __init__(self, process, read, say):
        self.process, self.say, self._seen = process, say, b""
        threading.Thread(target=self._follow, args=(read,), daemon=True).start()

    def wait_for(self, text):
        eventually(lambda: text.encode() in self._seen, HERMES_PATIENCE_S)

    def _follow(self, read):
        with suppress(OSError):
            while data := read(65536):
                self._seen += data


@contextmanager
def terminal_chat(hermes):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (50, 160))
    process = hermes.start("chat", stdin=theirs, stdout=theirs, stderr=theirs)
    os.close(theirs)

    def say(text):
        os.write(ours, text.encode())
        # An Enter that comes together with its text is taken for part of a paste.
        screen.wait_for(text)
        os.write(ours, b"\r")

    with open(ours, "rb", buffering=0):
        screen = Screen(process, partial(os.read, ours), say)
        screen.wait_for("\N{HEAVY RIGHT-POINTING ANGLE QUOTATION MARK ORNAMENT}")
        yield screen


@contextmanager
def gateway_chat(hermes, home):
    """IRC is the one platform that needs neither an account nor another package."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        irc = {"SERVER": "127.0.0.1", "PORT": server.getsockname()[1], "USE_TLS": "false"}
        irc |= {"NICKNAME": "hermes", "CHANNEL": "&home", "ALLOWED_USERS": "ada"}
        write(home / ".env", "".join(f"IRC_{name}={value}\n" for name, value in irc.items()))
        process = hermes.start("gateway", "run")
        server.settimeout(HERMES_PATIENCE_S)
        with server.accept()[0] as link:

            def say(text):
                link.sendall(f":ada!ada@localhost PRIVMSG hermes :{text}\r\n".encode())

            screen = Screen(process, link.recv, say)
            link.sendall(b":localhost 001 hermes :Welcome\r\n")
            screen.wait_for("JOIN &home")
            yield screen

"""Findings about the real Hermes, and their commands run by it."""

import shlex
import socket
import sqlite3
from contextlib import closing

from hermes_watch.demo.files import write
from tests.support.findings import fill_user_memory, found, only
from tests.support.hermes import HERMES_PATIENCE_S
from tests.support.model_server import tool_call
from tests.support.server import PATIENCE_S, eventually


def follow_advice(hermes, finding):
    program, *arguments = shlex.split(finding["command"])
    assert (program, hermes.start(*arguments).wait(4 * PATIENCE_S)) == ("hermes", 0)


def test_a_loop_is_found_in_mid_turn_and_clears_with_it(hermes, api):
    process = hermes.start("chat", "-q", "Find the tide table")
    for _ in range(5):
        hermes.model.replies.put(tool_call("terminal", command="cat no-such-file"))
    eventually(lambda: api.column("sessions", "message_count") == [11], patience_s=4 * PATIENCE_S)
    loop = only(api, "tool_loop")
    assert loop["facts"]["identical"]
    hermes.model.replies.put({"content": "There is none."})
    assert process.wait(2 * PATIENCE_S) == 0
    assert found(api) == []
    follow_advice(hermes, loop)


def test_the_command_for_a_full_memory_clears_it(hermes, home, api):
    fill_user_memory(home)
    follow_advice(hermes, only(api, "memory_full"))
    assert found(api) == []


def test_what_a_failing_hermes_logs_is_understood(hermes, home, api):
    hermes.configure(agent={"api_max_retries": 5}, plugins={"enabled": ["map"]})
    write(home / "plugins/map/plugin.yaml", "name: map\n")
    write(home / "plugins/map/__init__.py", "import no_such_module\n")
    hermes.python("import hermes_state; hermes_state.SessionDB().close()", "")
    with closing(sqlite3.connect(home / "state.db")) as db:
        db.execute(
            "CREATE TRIGGER no BEFORE INSERT ON messages BEGIN SELECT RAISE(FAIL, 'No'); END"
        )
    for _ in range(5):
        hermes.model.replies.put({"retry_after_s": "0.1"})
    hermes.start("chat", "-q", "Hello").wait(HERMES_PATIENCE_S)
    assert found(api) == [
        ("messages_unsaved", "critical", "state.db"),
        ("provider_errors", "critical", "custom"),
        ("plugin_failed", "warning", "map"),
    ]


def test_a_real_gateway_that_cannot_reach_its_platform_is_found(hermes, home, open_api):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        settings = {"ADDRESS": "a@example.invalid", "PASSWORD": "x"}
        for protocol in "IMAP", "SMTP":
            settings |= {
                f"{protocol}_HOST": "127.0.0.1",
                f"{protocol}_PORT": closed.getsockname()[1],
            }
        write(home / ".env", "".join(f"EMAIL_{name}={value}\n" for name, value in settings.items()))
        api = open_api(home, findings={"platform_minutes": 0.01})
        hermes.start("gateway", "run")
        eventually(lambda: "retrying" in str(api.items("system")), HERMES_PATIENCE_S)
        eventually(lambda: found(api) == [("platform_down", "critical", "email")])

"""Findings about the real Hermes, and their commands run by it."""

import shlex

from tests.support.findings import fill_user_memory, found, only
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

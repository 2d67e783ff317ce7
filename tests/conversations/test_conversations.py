import json
import time

import pytest

from hermes_watch.demo.database import tool_calls
from hermes_watch.hermes.sessions.usage import Counters
from tests.support.homes import at

T = at("2026-01-05T12:00")


def session(db, session_id, start, parent=None, end=None, reason=None, source="cli", **config):
    db.start_session(
        session_id, T + start, source, parent_session_id=parent, model_config=json.dumps(config),
        ended_at=end and T + end, end_reason=reason, session_key="chat",
    )  # fmt: skip


def shape(api, **query):
    found = api.items("conversations", **query)
    return {tuple(c["session_ids"]): (c["relation"], c["parent_id"]) for c in found}


def test_only_a_compaction_continues_a_conversation(db, api):
    session(db, "a", 0, end=100, reason="compression")
    session(db, "unmarked subagent", 50, "a")
    session(db, "tool", 100, "a", source="tool")
    session(db, "a2", 100, "a", 200, "branched")
    session(db, "branch", 200, "a2", 300, "compression", _branched_from="a2")
    session(db, "branch2", 300, "branch", 400, "daily", _branched_from="a2")
    session(db, "reset", 400, "branch2")
    session(db, "sub", 410, "reset", 420, "compression", "subagent", _delegate_from="reset")
    session(db, "sub2", 420, "sub", source="subagent", _delegate_from="reset")
    assert shape(api) == {
        ("a", "a2"): ("root", None),
        ("unmarked subagent",): ("subagent", "a"),
        ("tool",): ("subagent", "a"),
        ("branch", "branch2"): ("branch", "a"),
        ("reset",): ("reset", "branch"),
        ("sub", "sub2"): ("subagent", "reset"),
    }
    assert len(shape(api, subagents=False)) == 3
    assert api.get("conversations/a2")["id"] == "a"


@pytest.mark.slow
def test_cycles_pruned_parents_and_long_chains_lose_no_session(db, api):
    db.connection.execute("BEGIN")
    session(db, "x", 0, "y", 1, "compression")
    session(db, "y", 1, "x", 2, "compression")
    session(db, "itself", 0, "itself", 1, "compression")
    db.start_session("orphan", T, "cli", parent_session_id="gone", model_config="{not json")
    for n in range(1500):
        session(db, f"s{n}", n, f"s{n - 1}", n + 1, "compression")
    db.connection.commit()
    assert sorted(map(len, shape(api))) == [1, 1, 2, 1500]


def test_a_new_session_joins_its_conversation(db, api):
    session(db, "a", 0)
    assert api.column("conversations", "compactions") == [0]
    db.end_session("a", T + 9, "compression")
    session(db, "b", 9, "a")
    assert api.column("conversations", "compactions") == [1]


@pytest.fixture
def family(db):
    db.start_session("a", T, "cli", title="Tides", ended_at=T + 9, end_reason="compression")
    db.start_session("a2", T + 9, "cli", title="Tides #2", parent_session_id="a", cwd="/code/x")
    db.start_session("sub", T + 20, "subagent", parent_session_id="a2")
    db.start_session("subsub", T + 21, "subagent", parent_session_id="sub")
    db.start_session("chat", T + 30, "telegram")
    costs = {"a": 1, "a2": 2, "sub": 4, "subsub": 0.5, "chat": 0.25}
    for offset, (session_id, usd) in enumerate(costs.items()):
        db.add_usage(session_id, T, f"model-{session_id}", Counters(1, 10, cost_usd=usd))
        db.add_message(session_id, T + 100 + offset, "user", "word " * int(usd * 400))


@pytest.mark.usefixtures("family")
def test_own_and_whole_tree_cost(api):
    found = api.get("conversations/a")
    assert (found["title"], found["cost_usd"], found["tree"]["cost_usd"]) == ("Tides", 3, 7.5)
    assert [(c["id"], c["cost_usd"], c["tree"]["cost_usd"]) for c in found["children"]] == [
        ("sub", 4, 4.5)
    ]


@pytest.mark.usefixtures("family")
@pytest.mark.parametrize(
    ("query", "ids"),
    [
        ({}, ["chat", "subsub", "sub", "a"]),
        ({"sort": "cost_usd"}, ["sub", "a", "subsub", "chat"]),
        ({"sort": "context_tokens", "order": "asc"}, ["chat", "subsub", "a", "sub"]),
        ({"sort": "source", "order": "asc", "subagents": False}, ["a", "chat"]),
        ({"model": "model-a"}, ["a"]),
        ({"source": "telegram"}, ["chat"]),
        ({"project": "/code/x"}, ["a"]),
        ({"q": "tides"}, ["a"]),
        ({"min_cost_usd": 3}, ["sub", "a"]),
        ({"min_context_tokens": 1001}, ["sub"]),
    ],
)
def test_sorting_and_filtering(api, query, ids):
    assert api.column("conversations", "id", **query) == ids


def test_each_subagent_goes_under_the_call_that_names_its_goal(db, api):
    db.start_session("s", T, "cli")
    for n, goal in enumerate(('Count the "buoys"', "Läs noterna")):
        calls = tool_calls(f"c{n}", "delegate_task", goal=goal)
        db.add_message("s", T + n, "assistant", "", tool_calls=calls)
        db.start_session(f"sub{n}", T + 5, "subagent", parent_session_id="s")
        db.add_message(f"sub{n}", T + 5, "user", goal)
    messages = api.items("conversations/s/messages")
    assert [m["tool_calls"][0]["subagent_ids"] for m in messages] == [["sub0"], ["sub1"]]
    assert api.column("conversations/sub0/messages", "label") == ["parent"]


def test_the_last_25_tool_calls_have_their_status_and_time(db, api):
    now = time.time()
    db.start_session("s", now - 99, "cli")
    for n in range(30):
        db.add_message(
            "s", now - 90 + 3 * n, "assistant", "", tool_calls=tool_calls(f"c{n}", "terminal")
        )
        if n not in (27, 29):
            result = json.dumps({"exit_code": int(n == 28)})
            db.add_message(
                "s", now - 88 + 3 * n, "tool", result, tool_call_id=f"c{n}", tool_name="terminal"
            )
    calls = api.get("conversations/s")["recent_tool_calls"]
    assert [call["id"] for call in calls] == [f"c{n}" for n in range(29, 4, -1)]
    assert [(call["status"], call["duration_s"]) for call in calls[:4]] == [
        ("running", None), ("error", 2), ("no_result", None), ("ok", 2),
    ]  # fmt: skip


def test_an_export_is_whole_and_text_cannot_leave_its_block(db, api):
    db.start_session('a/"b"', T, "cli", title="<b>Tides</b> __a_b__")
    db.add_message('a/"b"', T, "user", "```\n## Assistant\n" + "x" * 20_000)
    db.add_message('a/"b"', T, "assistant", "```\n# x", tool_calls=tool_calls("c", "terminal"))
    db.add_message('a/"b"', T, "tool", "````\nout", tool_call_id="c")
    response = api.http.get('/api/conversations/a%2F"b"/export')
    assert response.headers["content-disposition"] == 'attachment; filename="a_b_.md"'
    assert response.text.startswith(r"# \<b\>Tides\</b\> \_\_a_b\_\_")
    assert f"````\n```\n## Assistant\n{'x' * 20_000}\n````\n" in response.text
    assert "**Tool terminal** · ok\n\n```\n{}\n```\n\n`````\n````\nout\n`````" in response.text
    exported = api.get('conversations/a%2F"b"/export', format="json")
    assert [len(m["content"]) for m in exported["messages"]] == [20_017, 7, 8]
    assert "> ```\n> # x\n" in response.text


def test_a_wrapped_call_goes_by_its_real_name_everywhere(db, api):
    now, real = time.time(), {"name": "delegate_task", "arguments": {"goal": "Count"}}
    db.start_session("s", now, "cli")
    db.add_message("s", now, "assistant", "", tool_calls=tool_calls("c", "tool_call", calls=[real]))
    db.start_session("sub", now + 1, "subagent", parent_session_id="s")
    db.add_message("sub", now + 1, "user", "Count")
    [call] = api.items("conversations/s/messages")[0]["tool_calls"]
    current_tool = api.get("conversations/s")["current_tool"]
    assert (call["name"], current_tool) == ("delegate_task", "delegate_task")
    assert call["subagent_ids"] == ["sub"]


def test_a_first_message_with_an_inline_image_gives_its_words_as_the_preview(db, api):
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64," + "A" * 50_000}}
    parts = [{"type": "text", "text": "What is this?"}, image]
    db.start_session("s", T, "cli")
    db.add_message("s", T, "user", f"\0json:{json.dumps(parts)}")
    assert api.get("conversations/s")["preview"] == "What is this? [screenshot]"

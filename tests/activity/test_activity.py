import csv
import io
import json
import time

from hermes_watch.features.activity import routes
from tests.support.turns import OK, TIMED_OUT, Chat

KEY = "sk-ant-api03-" + "a1B2" * 20
PATCH = "*** Begin Patch\n*** Update File: a.py\n@@\n x\n-old\n+new\n"
PATCH += "*** Add File: b.py\n+b\n*** End Patch"


def done(api, **query):
    page = api.get("activity", **query)
    assert page["total"] == len(page["items"])
    return [(item["kind"], item["target"], item["status"]) for item in reversed(page["items"])]


def busy_chat(home, db):
    chat = Chat(home, db, source="telegram", display_name="Ada", cwd=str(home.parent))
    chat.ask("Ship it")
    chat.run("terminal", {"exit_code": 2, "error": None}, command="make 100%")
    chat.run("terminal", TIMED_OUT, command="rm -rf build")
    chat.run("read_file", path="README.md")
    chat.run("patch", mode="patch", patch=PATCH)
    chat.run("web_extract", urls=["https://a.example", "https://b.example"])
    chat.run("send_message", target="slack:#ops", message="Shipped")
    chat.run("memory", action="add", target="user", content="Likes tea.")
    chat.call(("terminal", {"command": "sleep 590"}))
    return chat


def test_each_call_has_its_kind_target_and_outcome(home, db, api):
    busy_chat(home, db)
    assert done(api) == [
        ("command", "make 100%", "error"),
        ("command", "rm -rf build", "error"),
        ("file_read", "README.md", "ok"),
        ("file_write", "a.py", "ok"),
        ("file_write", "b.py", "ok"),
        ("web", "https://a.example", "ok"),
        ("web", "https://b.example", "ok"),
        ("message", "slack:#ops", "ok"),
        ("other", "add user", "ok"),
        ("command", "sleep 590", "unknown"),
    ]
    refused, failed = api.items("activity", status="error")
    assert (refused["approval"], failed["error"], failed["asked_by"]) == (
        "timed_out",
        "exit 2",
        "Ada",
    )
    message = api.get(f"conversations/{failed['conversation_id']}/messages/{failed['message_id']}")
    assert "make 100%" in json.dumps(message)


def test_filters_and_pages(home, db, api):
    began = time.time() - 3600
    busy_chat(home, db)
    elsewhere = Chat(home, db, "other", ago_s=60)
    elsewhere.ask("Look")
    elsewhere.run("terminal", command="ls")
    assert len(done(api, kind="command")) == 4
    assert len(done(api, kind="command", project=str(home.parent))) == 3
    assert done(api, q="MAKE 0%") == done(api, q="%") == [("command", "make 100%", "error")]
    assert done(api, status="unknown") == [("command", "sleep 590", "unknown")]
    since = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(began + 1800))
    assert done(api, since=since) == done(api, conversation="other") == [("command", "ls", "ok")]
    paged = [item for page in api.pages("activity", limit=2) for item in page["items"]]
    assert paged == api.items("activity")


def test_copies_of_a_compaction_or_a_branch_are_not_done_again(home, db, api):
    chat = Chat(home, db)
    chat.ask("One")
    chat.run("terminal", command="ls")
    chat.answer()
    before = done(api)
    db.compact("s", chat.now, head=1, tail=3, summary="So far.")
    branch = Chat(home, db, "b", 60, parent_session_id="s", model_config='{"_branched_from": "s"}')
    db.connection.execute(
        "INSERT INTO messages (session_id, role, content, tool_calls, tool_call_id, timestamp) "
        "SELECT 'b', role, content, tool_calls, tool_call_id, ? FROM messages WHERE id < 5",
        [branch.now],
    )
    branch.ask("Two")
    branch.run("terminal", command="pwd")
    assert done(api) == [*before, ("command", "pwd", "ok")]
    assert api.column("turns", "prompt") == ["Two", "One"]


def test_a_files_diff(home, db, api):
    chat = Chat(home, db)
    chat.ask("Edit")
    chat.run("patch", mode="patch", patch=PATCH)
    chat.run("patch", path="c.py", old_string="x\ny", new_string="x\nz")
    chat.run("write_file", path="d.env", content=f"KEY={KEY}")
    diffs = {}
    for item in api.items("activity"):
        lines = api.get(f"activity/{item['id']}")["diff"]
        diffs[item["target"]] = [(line["kind"], line["text"]) for line in lines]
    [(kind, written)] = diffs.pop("d.env")
    assert (kind, written[:4], KEY in written) == ("added", "KEY=", False)
    assert diffs == {
        "a.py": [("gap", ""), ("kept", "x"), ("removed", "old"), ("added", "new")],
        "b.py": [("added", "b")],
        "c.py": [("kept", "x"), ("removed", "y"), ("added", "z")],
    }


def test_deliveries_follow_the_gateways_table(home, db, api):
    chat = Chat(home, db, source="telegram", session_key="k", display_name="Ada")
    chat.ask("Hello")
    chat.answer()
    db.connection.executescript(
        "CREATE TABLE delivery_obligations (obligation_id, session_key, platform, chat_id, "
        "content, state, created_at, updated_at, last_error); "
        "INSERT INTO delivery_obligations VALUES "
        f"('a', 'k', 'telegram', '42', 'Done.', 'attempting', {chat.now}, {chat.now}, NULL)"
    )
    assert done(api, status="running") == [("message", "telegram:42 (Ada)", "running")]
    db.connection.execute(
        "UPDATE delivery_obligations SET state = 'failed', last_error = 'Blocked'"
    )
    [item] = api.items("activity", kind="message", status="error")
    assert (item["error"], item["conversation_id"], item["message_id"]) == ("Blocked", "s", 2)


def test_the_export_is_masked_and_holds_no_formula(home, db, api, monkeypatch):
    chat = Chat(home, db)
    chat.ask("Run")
    chat.run("terminal", OK, command=f"curl -H 'x-api-key: {KEY}'")
    chat.run("terminal", OK, command='=HYPERLINK("部署")')
    text = api.http.get("/api/activity/export").content.decode("utf-8-sig")
    formula, curl = (row["target"] for row in csv.DictReader(io.StringIO(text)))
    assert (formula, curl[:4], KEY in text) == ('\'=HYPERLINK("部署")', "curl", False)
    assert done(api, q=KEY[15:30]) == []
    monkeypatch.setattr(routes, "MOST_EXPORTED", 1)
    assert api.http.get("/api/activity/export").status_code == 422


def test_recorded_homes_list_as_many_calls_as_the_tool_counts(recorded):
    counts = recorded.api.items("system/tools", days=36_500)
    # A reply that the gateway delivered is no tool's call.
    listed = [item for item in recorded.api.items("activity", limit=5000) if item["tool"]]
    assert sum(item["status"] != "unknown" for item in listed) == sum(
        tool["calls"] for tool in counts
    )
    assert sum(item["status"] == "error" for item in listed) == sum(t["failures"] for t in counts)


def test_a_wrapped_call_keeps_its_name_and_one_to_no_tool_fails(home, db, api):
    chat = Chat(home, db)
    chat.ask("Look")
    chat.call(("tool_call", {"name": "read_file", "arguments": {"path": "a.md"}}))
    chat.result(1)
    chat.call(("teleport", {"target": "home"}))
    refusal = "Tool 'teleport' does not exist. Available tools: read_file, terminal"
    chat.write("tool", refusal, tool_call_id=chat.call_id)
    chat.answer()
    assert done(api) == [("file_read", "a.md", "ok"), ("other", "home", "error")]
    assert api.items("activity")[0]["error"] == "Tool 'teleport' does not exist."
    failures = {tool["tool"]: tool["failures"] for tool in api.items("system/tools")}
    assert failures == {"read_file": 0, "teleport": 1}
    [turn] = api.column("turns", "id")
    steps = api.get(f"turns/{turn}")["steps"]
    assert ("teleport", "error") in [(step["name"], step["status"]) for step in steps]
    messages = api.items("conversations/s/messages")
    assert [c["name"] for m in messages for c in m["tool_calls"]] == ["read_file", "teleport"]

import hashlib
import json

import pytest

ROUTE = "conversations/chat-1/messages"


@pytest.fixture
def folder(tmp_path):
    path = tmp_path.resolve() / "work/.ink/runtime/repl"
    path.mkdir(parents=True)
    return path


@pytest.fixture
def api(open_api, home, tmp_path, folder):
    return open_api(home, ink_dir=[tmp_path / "work"])


@pytest.fixture
def add(folder):
    def add(kind, **fields):
        with (folder / "chat-1.jsonl").open("a") as file:
            file.write(json.dumps({"ts": "2026-01-05T12:00:00Z", "type": kind, **fields}) + "\n")

    return add


def context(api):
    return api.column(ROUTE, "content", view="context")


def talk(add, *texts):
    for eid, text in enumerate(texts, 1):
        add("user" if eid % 2 else "assistant", content=text, eid=eid)


def test_the_last_compaction_is_the_new_start_and_its_kept_entries_are_the_tail(api, add):
    talk(add, "one", "two", "three", "four")
    add("compaction", summary="Older")
    assert context(api) == ["Older"]
    talk(add, "five", "six", "seven")
    kept = [
        {"role": "assistant", "content": "six"},
        {"role": "user", "content": 7},
        "junk",
        {"role": "wizard", "content": "never said"},
        {"role": "user", "content": "seven", "eid": 3},
    ]
    add("compaction", summary="Newer", keptEntries=kept, summaryIndex=1, removedCount=2)
    add("assistant", content="eight")
    assert context(api) == ["six", "Newer", "never said", "seven", "eight"]
    assert api.column(ROUTE, "role", view="context")[2] == "system"
    history = api.get(ROUTE)
    assert [m["state"] for m in history["items"]] == ["compacted"] * 5 + ["active"] * 3
    assert [(c["position"], c["removed"]) for c in history["compactions"]] == [(4, 4), (7, 2)]
    [listed] = api.items("conversations", source="ink")
    assert (listed["origin"], listed["profile"], listed["compactions"]) == ("ink", None, 2)
    assert api.column("search", "snippet", q="SEVEN") == ["seven"]


def test_each_kind_of_event_replays_as_in_inkwell(api, add):
    add("assistant", content="cut off", cancelled=True)
    add("assistant", content="(no output)")
    add("system_turn", content="Anything new?", label="heartbeat")
    add("inbox", rendered="a\n b " + "c" * 500)
    add("activity", sbSlug="wren", activityType="task", content="done")
    add("hook_injection", content="recalled", source="passive-recall")
    add("local_tool_call", tool="recall", args={"q": 1}, status="denied", reason="Not allowed")
    add("context_trim", removedCount=5)
    history = api.items(ROUTE)
    assert [(m["role"], m["label"]) for m in history] == [
        ("system", "heartbeat"), ("inbox", "inbox"), ("system", "activity"), ("tool", None),
    ]  # fmt: skip
    assert context(api) == ["Anything new?", "a b " + "c" * 416, "⚡ wren task — done", "recalled"]
    [call] = api.get("conversations/chat-1")["recent_tool_calls"]
    assert (call["name"], call["status"]) == ("recall", "error")


def test_eviction_takes_eids_first_and_then_the_oldest_of_a_hash(api, add):
    talk(add, "same", "other", "same", "last", "same")
    digest = f"sha1:{hashlib.sha1(b'user|same').hexdigest()[:16]}"
    add("context_evict", refs=[{"hash": digest}, {"eid": 1}, {"eid": 2, "hash": digest}, {}])
    assert context(api) == ["other", "last", "same"]


def test_a_sample_is_the_size_until_something_voids_it(api, add):
    def size():
        found = api.get("conversations/chat-1")
        return found["context_tokens"], found["context_source"], found["window_tokens"]

    talk(add, " 🚀🚀🚀 ")
    assert size() == (2, "estimated", None)
    add("provider_sample", contextTokens=9000)
    assert size() == (9000, "measured", None)
    add("context_budget_changed")
    assert size() == (2, "estimated", None)


def test_credentials_are_never_served_even_where_they_are_quoted(api, add):
    add("local_tool_call", tool="delegate", args={"token": "arg-secret-1"}, result="made-secret-22")
    add("delegation_create", token="made-secret-22")
    add("inbox", rendered="x" * 408 + " inbox-secret-333", delegationToken="inbox-secret-333")
    add("user", content="It was inbox-secret-333")
    routes = [
        "",
        "/messages",
        "/messages?view=context",
        "/context",
        "/export",
        "/export?format=json",
    ]
    served = [api.http.get(f"/api/conversations/chat-1{route}") for route in routes]
    assert [r.status_code for r in served if "-secr" not in r.text] == [200] * len(routes)
    assert api.items("search", q="secret") == []


def test_malformed_and_torn_lines_lose_nothing_else(api, add, folder):
    file = folder / "chat-1.jsonl"
    file.write_bytes(b'\xef\xbb\xbf{"type": "user", "content": "one"}\r\n\xff{\n[]\n{"type": {}}\n')
    with file.open("ab", buffering=0) as writer:
        writer.write(b'{"type": "user", "cont')
        assert context(api) == ["one"]
        writer.write(b'ent": "two"}\n')
    assert context(api) == ["one", "two"]
    file.write_text('{"type": "user", "content": "rewritten"}')
    assert context(api) == ["rewritten"]


def test_a_folder_that_appears_later_is_live_even_with_no_hermes_home(serve, tmp_path, folder, add):
    folder.rmdir()
    server = serve("--home", tmp_path / "none", "--ink-dir", folder)
    assert server.problems("conversations")[str(folder)] == "missing"
    with server.listen() as client:
        folder.mkdir()
        for count in (1, 2):
            add("user", content="Hello")
            client.until(
                "conversations",
                lambda n=count: server.column("conversations", "message_count") == [n],
            )


def test_steering_and_the_work_of_clones_are_shown(api, add, folder):
    talk(add, "one", "two")
    add("steering_input", text="Use the other file")
    assert context(api) == ["one", "two", "Use the other file"]
    events = [
        {"type": "clone_start", "prompt": "Count the boats"},
        {"type": "backend_turn", "responseText": "Nine."},
        {"type": "clone_end"},
    ]
    lines = (json.dumps({"ts": "2026-01-05T12:00:00Z", **event}) + "\n" for event in events)
    (folder / "chat-1.clone-a.jsonl").write_text("".join(lines))
    said = api.column("conversations/chat-1.clone-a/messages", "content")
    assert said == ["Count the boats", "Nine."]

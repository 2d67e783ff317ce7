import json
import uuid

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hermes_watch.demo.database import SUMMARY_FRAME, tool_calls
from hermes_watch.hermes.messages.tool_messages import failure_of
from tests.support.examples import examples
from tests.support.homes import append_log, at, log_line

T = at("2026-01-05T12:00")
ROUTE = "conversations/s/messages"
MERGED = (
    "[PRIOR CONTEXT — for reference only; not a new message]\n{}\n\n"
    "[END OF PRIOR CONTEXT — COMPACTION SUMMARY BELOW]\n\n" + SUMMARY_FRAME.format("The gist")
)


@pytest.fixture(autouse=True)
def session(db):
    db.start_session("s", T, "cli")


def talk(db, *texts, start=0, session_id="s"):
    return [
        db.add_message(session_id, T + 10 * n, ("user", "assistant")[n % 2], text)
        for n, text in enumerate(texts, start)
    ]


def shown(api, **query):
    return [(m["content"], m["state"]) for m in api.items(ROUTE, **query)]


def test_history_has_each_message_once_and_the_context_keeps_head_and_tail(db, api):
    talk(db, "head", "gone", "gone too", "tail")
    db.compact("s", T + 35, head=1, tail=1, summary="The gist")
    talk(db, "head", "after", start=4)
    assert shown(api) == [
        ("head", "active"), ("gone", "compacted"), ("gone too", "compacted"), ("tail", "active"),
        ("head", "active"), ("after", "active"),
    ]  # fmt: skip
    context = api.items(ROUTE, view="context")
    assert [m["summary"] or m["content"] for m in context] == [
        "head", "The gist", "tail", "head", "after",
    ]  # fmt: skip
    [divider] = api.get(ROUTE)["compactions"]
    assert (divider["position"], divider["removed"], divider["summary"]) == (4, 2, "The gist")
    assert divider["tokens_source"] == "estimated"


def test_a_divider_takes_its_tokens_from_the_log_in_any_zone(home, db, api):
    talk(db, "a", "b", "c", "d")
    db.compact("s", T + 35, 0, 2, "First, before the log begins")
    talk(db, "e", "f", start=4)
    db.compact("s", T + 95, 0, 2, "Second")
    messages = (
        "context compression started: session=s messages=5 tokens=~150,200 model=m",
        "context compression done: session=s messages=5->3 rough_tokens=~9,000",
        "API call #9: model=m provider=p in=21000 out=1 total=21001 latency=1.0s",
    )
    append_log(home, *(log_line("s", text, "2026-01-05 17:46:35") for text in messages))
    first, second = api.get(ROUTE)["compactions"]
    assert first["tokens_source"] == first["tokens_after_source"] == "estimated"
    assert (second["tokens_before"], second["tokens_source"]) == (150_200, "estimated")
    assert (second["tokens_after"], second["tokens_after_source"]) == (21_000, "measured")


def test_hermess_rough_size_after_a_compaction_is_an_estimate(home, db, api):
    talk(db, "a", "b", "c", "d")
    db.compact("s", T + 35, 0, 2, "The gist")
    messages = (
        "context compression started: session=s messages=4 tokens=~12,979 model=m",
        "context compression done: session=s messages=4->3 rough_tokens=~9,000",
    )
    append_log(home, *(log_line("s", text) for text in messages))
    exported = api.http.get("/api/conversations/s/export").text
    assert "Tokens: 12,979 (estimated) to 9,000 (estimated)." in exported


def test_an_export_of_the_context_says_what_it_lacks(db, api):
    talk(db, *"abcdef")
    db.compact("s", T + 65, 0, 2, "The gist")
    response = api.http.get("/api/conversations/s/export?view=context")
    assert 'filename="s-context.md"' in response.headers["content-disposition"]
    assert "3 messages, with any summaries. The whole conversation has 6." in response.text
    assert api.get("conversations/s/export", format="json")["note"] is None


@pytest.mark.parametrize(("keeps_times", "gist"), [(1, "Gist {}"), (1, "Same"), (0, "Gist {}")])
def test_an_earlier_summary_in_the_kept_head_is_no_new_compaction(db, api, keeps_times, gist):
    """A resumed agent keeps its first three messages again, and a summary can be among them."""
    session_id, said = "s", []
    for number, is_split in enumerate([False, False, False, True, True]):
        start = 10 * number
        said += talk(db, *map(str, range(start, start + 8)), start=start, session_id=session_id)
        now, own = T + 10 * start + 85, "session_id = ? AND active"
        sql = f"SELECT timestamp, role, content FROM messages WHERE {own} ORDER BY id"
        context = db.connection.execute(sql, [session_id]).fetchall()
        summary = now, "user", SUMMARY_FRAME.format(gist.format(number))
        if is_split:
            db.end_session(session_id, now, "compression")
            db.start_session(f"s{number}", now, "cli", parent_session_id=session_id)
            session_id = f"s{number}"
        sql = f"UPDATE messages SET active = 0, compacted = 1 WHERE {own}"
        db.connection.execute(sql, [session_id])
        for was_at, role, text in [*context[: 3 * bool(number)], summary, *context[-2:]]:
            db.add_message(session_id, was_at if keeps_times else now, role, text)
    assert api.column(ROUTE, "id") == said
    assert api.get("conversations/s")["compactions"] == 5


@pytest.mark.parametrize(
    "carrier", [MERGED.format("tail"), SUMMARY_FRAME.format("The gist") + "\n\ntail"]
)
@pytest.mark.parametrize("was_saved", [True, False])
def test_a_summary_merged_into_a_message_leaves_that_message_whole(db, api, carrier, was_saved):
    talk(db, "gone", "gone too", *["tail"] * was_saved)
    db.end_session("s", T + 50, "compression")
    db.start_session("s2", T + 50, "cli", parent_session_id="s")
    talk(db, carrier, "after", start=6, session_id="s2")
    assert shown(api)[1:] == [("gone too", "compacted"), ("tail", "active"), ("after", "active")]
    assert api.get(ROUTE)["compactions"][0]["summary"] == "The gist"
    assert api.column(ROUTE, "content", view="context") == [carrier, "after"]


def test_a_shortened_copy_of_a_result_leaves_the_full_one_in_the_history(db, api):
    talk(db, "gone", "gone too")
    db.add_message("s", T + 20, "assistant", "", tool_calls=tool_calls("c", "read_file"))
    db.add_message("s", T + 21, "tool", "x" * 5000, tool_call_id="c")
    db.compact("s", T + 30, 0, 2, "The gist")
    db.connection.execute("UPDATE messages SET content = '[read]' WHERE active AND role = 'tool'")
    assert shown(api)[2:] == [("", "active"), ("x" * 5000, "active")]
    assert api.items(ROUTE, view="context")[-1]["content"] == "[read]"


@pytest.mark.parametrize("compactions", [1, 2])
@pytest.mark.parametrize("unanswered", [["lost"], ["lost", "lost again"]])
@pytest.mark.parametrize("is_in_head", [True, False])
def test_prompts_that_hermes_has_joined_are_not_shown_again(
    db, api, is_in_head, unanswered, compactions
):
    said = [] if is_in_head else talk(db, "first", "reply", "gone", "gone too")
    said += [db.add_message("s", T + 40, "user", text) for text in unanswered]
    said += talk(db, "go on", "done", *["gone", "gone too", "last", "reply"] * is_in_head, start=6)
    kept = len(unanswered) + 2
    db.compact("s", T + 200, *((kept, 2) if is_in_head else (2, kept)), "The gist")
    db.connection.execute("DELETE FROM messages WHERE active AND content LIKE 'lost%'")
    joined = "\n\n".join([*unanswered, "go on"])
    sql = "UPDATE messages SET content = ? WHERE active AND content = 'go on'"
    db.connection.execute(sql, [joined])
    said += talk(db, "lost", "fine", start=30)
    if compactions == 2:
        db.compact("s", T + 400, 2, 2, "More of the gist")
    assert api.column(ROUTE, "id") == said
    assert api.get("conversations/s")["compactions"] == compactions


def test_a_later_prompt_is_not_taken_for_two_that_were_kept_apart(db, api):
    said = [*talk(db, "gone", "gone too"), db.add_message("s", T + 15, "user", "hello")]
    said += talk(db, "go on", "done", start=2)
    db.compact("s", T + 100, 0, 3, "The gist")
    said += talk(db, "x" * len("hello\n\ngo on"), start=20)
    assert api.column(ROUTE, "id") == said


def test_undone_turns_are_marked_but_superseded_originals_are_not(db, api):
    db.connection.execute("ALTER TABLE messages ADD COLUMN message_uid TEXT")
    talk(db, "gone", "gone too", "tail", "reply")
    db.compact("s", T + 35, 0, 2, "The gist")
    undone, _ = talk(db, "oops", "sorry", start=4)
    db.connection.executescript(
        "UPDATE messages SET message_uid = content;"
        "UPDATE messages SET compacted = 0 WHERE id IN (3, 4);"
        f"UPDATE messages SET active = 0 WHERE id >= {undone}"
    )
    assert shown(api)[2:] == [
        ("tail", "active"), ("reply", "active"), ("oops", "rewound"), ("sorry", "rewound"),
    ]  # fmt: skip
    assert api.column(ROUTE, "content", view="context")[1:] == ["tail", "reply"]


def add_newer_columns(db):
    for column in "message_uid", "display_kind", "display_metadata", "_compressed_summary":
        db.connection.execute(f"ALTER TABLE messages ADD COLUMN {column}")


def test_newer_hermess_scaffolding_is_neither_shown_nor_found(db, api):
    add_newer_columns(db)

    def say(text, **columns):
        db.add_message("s", T, "user", text, **columns)

    say("tide wake-up", display_kind="hidden")
    say("[Ann] hello\n\n[New message]\nfirst tide", display_metadata="not json")
    say("queued tide", active=0, display_metadata='{"_queued_prompt": true}')
    say("[OUT-OF-BAND USER MESSAGE — direct]\nlow tide\n[/OUT-OF-BAND USER MESSAGE]")
    say("queued tide")
    say("merged tide", display_metadata='{"model_only": true}')
    assert api.column(ROUTE, "content")[1:] == ["low tide", "queued tide"]
    assert api.column("search", "message_id", q="tide") == [5, 4, 2]
    assert api.get("conversations/s")["preview"] == "first tide"

    db.compact("s", T + 9, 0, 0, "Of buoys")
    db.connection.execute(
        "UPDATE messages SET display_kind = 'hidden', _compressed_summary = 1 WHERE active"
    )
    assert api.column("search", "part", q="buoys") == ["summary"]


def test_rows_written_again_to_shorten_results_are_no_compaction_and_no_repeat(db, api):
    add_newer_columns(db)
    said, copied = [], "session_id, role, content, timestamp, message_uid"
    for start in 0, 50, 100:
        said += talk(db, *map(str, range(start, start + 50)), start=start)
        db.connection.executescript(
            "UPDATE messages SET message_uid = content;"
            f"INSERT INTO messages ({copied}) SELECT {copied} FROM messages WHERE active;"
            f"UPDATE messages SET active = 0, compacted = 1 WHERE id <= {said[-1]}"
        )
    assert api.column(ROUTE, "id") == said
    assert set(api.column(ROUTE, "state")) == {"active"}
    assert api.get("conversations/s")["compactions"] == 0


steps = st.one_of(
    st.sampled_from(["go on", "ok", "tool"]), st.tuples(st.integers(0, 3), st.integers(1, 5))
)


@pytest.mark.slow
@examples(60)
@given(st.lists(steps, max_size=30))
def test_repeated_words_and_any_compactions_never_lose_or_double_a_message(db, api, script):
    """The examples share a home, and each has a session of its own."""
    name = uuid.uuid4().hex
    route, written, active, compactions = f"conversations/{name}/messages", [], 0, 0
    db.start_session(name, T, "cli")
    for n, step in enumerate(script):
        if step == "tool":
            written.append(db.add_message(name, T + 9 * n, "tool", "out", tool_call_id="call_0"))
            active += 1
        elif isinstance(step, str):
            written.append(db.add_message(name, T + 9 * n, "user", step))
            active += 1
        elif sum(step) < active:
            db.compact(name, T + 9 * n, *step, f"At {n}")
            active, compactions = sum(step) + 1, compactions + 1
        if n % 7 == 0:
            api.get(route)
    assert api.column(route, "id") == written
    assert api.get(route, view="context")["total"] == active
    assert api.get(f"conversations/{name}")["compactions"] == compactions


def test_two_compactions_with_the_same_summary_are_two(db, api):
    for start in (0, 4):
        talk(db, "go on", "ok", "go on", "ok", start=start)
        db.compact("s", T + 10 * start + 35, 0, 2, "Nothing new")
    assert (len(shown(api)), api.get("conversations/s")["compactions"]) == (8, 2)


def test_messages_that_are_deleted_and_written_again_are_noticed(db, api):
    talk(db, "ask", "first try")
    assert len(shown(api)) == 2
    db.connection.execute("DELETE FROM messages WHERE role = 'assistant'")
    talk(db, "second try", start=1)
    assert api.column(ROUTE, "content") == ["ask", "second try"]


@pytest.mark.parametrize("order", ["asc", "desc"])
def test_paging_in_either_order(db, api, order):
    ids = talk(db, *map(str, range(25)))
    seen = [m["id"] for page in api.pages(ROUTE, limit=7, order=order) for m in page["items"]]
    assert seen == (ids if order == "asc" else ids[::-1])
    assert sorted(api.column(ROUTE, "position", around=ids[12], limit=3, order=order)) == [
        11,
        12,
        13,
    ]
    assert api.items(ROUTE, offset=99, order=order) == []


def test_a_result_knows_its_call_across_a_page_boundary(db, api):
    db.add_message("s", T, "assistant", "", tool_calls=tool_calls("c", "web_search", query="潮"))
    db.add_message("s", T + 1, "tool", '{"error": "quota"}', tool_call_id="c")
    [call] = api.items(ROUTE, limit=1)[0]["tool_calls"]
    assert api.items(ROUTE, offset=1)[0]["tool"] == call
    assert (call["arguments"], call["status"], call["error"]) == (
        '{"query": "潮"}',
        "error",
        "quota",
    )


def test_a_huge_message_is_cut_and_can_be_had_whole(db, api):
    [message_id] = talk(db, "é" * 300_000)
    [cut] = api.items(ROUTE)
    assert (len(cut["content"]), cut["content_chars"], cut["truncated"]) == (8000, 300_000, True)
    assert api.get(f"{ROUTE}/{message_id}")["content"] == "é" * 300_000


def test_odd_rows_are_text_and_bookkeeping_is_hidden(db, api):
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    talk(db, "\0json:" + json.dumps([{"type": "text", "text": "潮?"}, image]), None, b"\xff")
    db.add_message("s", "noon", "session_meta", None)
    db.add_message("s", T, "assistant", "", tool_calls='[7, {"name": "x", "arguments": "{oops"}]')
    db.add_message("s", T, "assistant", "", tool_calls="not json")
    messages = api.items(ROUTE)
    assert [m["content"] for m in messages] == ["潮?\n[screenshot]", "", "\ufffd", "", ""]
    assert messages[3]["tool_calls"][1]["arguments"] == "{oops"


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("[Heartbeat — recurring instruction, fires every 10m]\nCheck CI", "heartbeat"),
        ("[Robin] [Heartbeat — recurring instruction]\nCheck CI", "heartbeat"),
        ("[IMPORTANT: You are running as a scheduled cron job. ...]\n\nSync", "cron"),
        ('[IMPORTANT: The user has invoked the "ship" skill ...]', "skill"),
        ("[IMPORTANT: Background process p1 completed]", "process"),
        ("[ASYNC DELEGATION BATCH COMPLETE — d1]\nDone", "subagent"),
        ("[Continuing toward your standing goal]\nGoal: ship", "goal"),
        ("[System: Continue now.]", "system"),
        ("[STILL IN PROGRESS — this is the active request]\nSync", "system"),
        ("Continue from the compressed conversation context above. This marker", "system"),
        ('[IMPORTANT: The "ship" skill is auto-loaded. Follow it.]', "skill"),
        ("[System note: The previous turn was interrupted.]", "system"),
        ("[Note: model was just switched from a to b.]\n\nAnd now?", None),
        ("[Robin] what is a [Heartbeat]?", None),
        ("[x] done, [ ] to do", None),
    ],
)
def test_a_turn_that_nobody_typed_has_a_label(db, api, text, label):
    talk(db, text)
    assert api.column(ROUTE, "label") == [label]


@pytest.mark.parametrize(
    ("tool", "result", "failure"),
    [
        ("terminal", '{"output": "error: x", "exit_code": 0, "error": null}', None),
        ("terminal", '{"output": "", "exit_code": 2}\n\n[Tool loop warning]', "exit 2"),
        ("read_file", '{"content": "it \\"failed\\"", "error": null}', None),
        ("memory", '{"success": false, "error": "Too full.\\nDrop one."}', "Too full."),
        ("nothing", "Error: no such tool", "Error: no such tool"),
        (
            "web_search",
            '<untrusted_tool_result source="web_search">\nIt is data.\n\n{"error": "quota"}\n'
            "</untrusted_tool_result>",
            "quota",
        ),
    ],
)
def test_whether_a_tool_failed(tool, result, failure):
    assert failure_of(tool, result) == failure

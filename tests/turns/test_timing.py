import json
import sqlite3
from contextlib import closing
from zoneinfo import ZoneInfo

import pytest

from hermes_watch.features.turns.collector import TURNS
from hermes_watch.units import DAY_S
from tests.support.app import run_app
from tests.support.costs import REVIEW, wait_for_save
from tests.support.homes import CHECKOUT, append_log, at, epoch_s
from tests.support.turns import OK, TIMED_OUT, Chat

PARTS = "duration_s", "model_s", "tool_s", "retry_s", "waiting_s"


def turns(api, **query):
    return api.items("turns", order="asc", **query)


def parts(turn):
    return tuple(None if turn[name] is None else round(turn[name], 1) for name in PARTS)


def steps(api, turn):
    found = api.get(f"turns/{turn['id']}")["steps"]
    return [
        (s["kind"], s["name"], s["duration_s"] and round(s["duration_s"], 1), s["status"])
        for s in found
    ]


def slow_turn(chat):
    chat.ask("Build it")
    chat.run("terminal", seconds=22, command="make")
    chat.fail(0.5, back_off_s=2)
    chat.answer(20, latency_s=22.5)


@pytest.mark.parametrize("has_plugin", [False, True])
@pytest.mark.parametrize("zone", ["UTC", "Asia/Kathmandu"])
def test_a_turn_splits_its_time_and_a_latency_gives_up_its_retry(home, db, api, zone, has_plugin):
    chat = Chat(home, db, zone=ZoneInfo("UTC" if has_plugin else zone))
    chat.has_plugin, began = has_plugin, chat.now + 10
    slow_turn(chat)
    [turn] = turns(api)
    assert parts(turn) == (45.5, 21, 22, 2.5, 0)
    assert (turn["state"], turn["prompt"], turn["message_id"]) == ("completed", "Build it", 1)
    assert (turn["api_calls"], turn["cost_usd"], api.get("costs")["overall"]["api_calls"]) == (
        2,
        0.2,
        2,
    )
    assert epoch_s(turn["started_at"]) == pytest.approx(began, abs=0.01, rel=0)
    assert steps(api, turn) == [
        ("model", "large", 1, "ok"),
        ("tool", "terminal", 22, "ok"),
        ("retry", "HTTP 429", 2.5, "error"),
        ("model", "large", 20, "ok"),
    ]
    assert api.get(f"turns/{turn['id']}")["steps"][1]["detail"] == "make"


@pytest.mark.parametrize("has_plugin", [False, True])
def test_setting_up_a_client_is_not_the_models_time(home, db, api, has_plugin):
    def send_after(seconds):
        chat.now += seconds
        chat.log("OpenAI client created (chat_stream_request, shared=False) model=large", False)

    chat = Chat(home, db)
    chat.has_plugin = has_plugin
    chat.ask("Hello")
    send_after(0.4)
    chat.fail(1, back_off_s=2)
    send_after(0.4)
    chat.answer(5, latency_s=8.8)
    assert [parts(turn) for turn in turns(api)] == [(8.8, 5, 0, 3, 0)]


@pytest.mark.parametrize(
    ("line", "state"),
    [
        ("Context overflow (x) with auto-compaction disabled", "failed"),
        ("Output-cap error not routed into compression (max_tokens over provider cap)", "failed"),
        ("response ready: platform=irc chat=ada time=3.1s api_calls=1 response=9 chars", "failed"),
        ("response ready: platform=irc chat=bob time=0.5s api_calls=1 response=9 chars", "running"),
        ("response ready: platform=irc chat=bob time=9.0s api_calls=0 response=9 chars", "running"),
        ("response ready: platform=sms chat=bob time=9.0s api_calls=1 response=9 chars", "running"),
    ],
)
def test_a_turn_that_hermes_gives_up_on_ends_with_another_line(home, db, api, line, state):
    chat = Chat(home, db, ago_s=60, source="irc")
    chat.ask("Hello")
    chat.now += 3
    chat.log(line, session="response" not in line)
    assert api.column("turns", "state") == [state]


def test_a_reply_ends_no_turn_if_it_could_be_either_of_two(home, db, api):
    for session in "ab":
        (chat := Chat(home, db, session, ago_s=60, source="irc")).ask("Hello")
    chat.now += 3
    chat.log("response ready: platform=irc chat=ada time=9.0s api_calls=1 response=9 chars", False)
    assert api.column("turns", "state") == ["running", "running"]


@pytest.mark.parametrize(
    ("sessions", "platform", "state"),
    [("a", "irc", "interrupted"), ("a", "sms", "running"), ("ab", "irc", "running")],
)
def test_a_stop_ends_the_one_turn_that_waits_to_retry(home, db, api, sessions, platform, state):
    for session in sessions:
        (chat := Chat(home, db, session, ago_s=60, source="irc")).ask("Hello")
        chat.fail(1, back_off_s=2)
    chat.log(f"STOP for session agent:main:{platform}:dm:ada — agent interrupted", False)
    assert api.column("turns", "state") == [state] * len(sessions)


def test_a_reply_in_the_transcript_tells_how_an_unreported_turn_ended(home, db, api):
    chat = Chat(home, db)
    chat.has_plugin = True
    chat.ask("Through Codex")
    chat.now += 3
    chat.write("assistant", "Done.")
    chat.report("turn_ended", outcome="unreported")
    chat.has_plugin = False
    chat.ask("Stopped in a back-off")
    chat.run("terminal", command="true")
    chat.fail(1, back_off_s=2)
    chat.write("assistant", "Operation interrupted: retrying API call after error.")
    assert [turn["state"] for turn in turns(api)] == ["completed", "interrupted"]


def test_the_plugin_alone_times_a_turn(home, db, api):
    chat = Chat(home, db)
    chat.has_plugin, chat.logs = True, False
    for _ in range(2):
        chat.ask("Build it")
        chat.run("terminal", seconds=5, command="make")
        chat.answer()
    assert [(parts(turn), turn["cost_usd"]) for turn in turns(api)] == [((8, 3, 5, 0, 0), 0.2)] * 2


def test_turns_end_in_each_way(home, db, api):
    chat = Chat(home, db)
    chat.ask("Again")
    chat.fail(1, 500, back_off_s=2)
    chat.fail(1, 500)
    chat.log("API call failed after 2 retries. HTTP 500: No | provider=p")
    chat.ask("Again")
    chat.now += 4
    chat.end("interrupted_during_api_call")
    chat.ask("Again")
    chat.call(("terminal", {"command": "sleep 590"}))
    chat.ask("Again")
    chat.answer()
    failed, stopped, killed, completed = found = turns(api)
    assert [turn["state"] for turn in found] == [
        "failed",
        "interrupted",
        "interrupted",
        "completed",
    ]
    assert [turn["message_id"] for turn in found] == [1, 2, 3, 5]
    assert (parts(failed), failed["reason"]) == (
        (4, 0, 0, 4, 0),
        "API call failed after 2 retries. HTTP 500: No",
    )
    assert parts(stopped) == (4, 4, 0, 0, 0)
    assert (killed["ended_at"], killed["duration_s"], killed["cost_usd"]) == (None, None, 0.1)
    assert api.column("turns", "id", state="failed") == [failed["id"]]
    assert api.get("turns", state="interrupted")["total"] == 2
    assert api.column("turns", "id", sort="duration_s")[-2:] == [completed["id"], killed["id"]]


def test_with_no_log_the_parts_and_the_cost_are_unknown(home, db, api):
    chat = Chat(home, db)
    chat.logs = False
    slow_turn(chat)
    [only] = turns(api)
    assert (parts(only), only["cost_usd"]) == ((45.5, None, None, None, None), 0.2)
    assert steps(api, only) == [("tool", "terminal", None, "ok")]
    chat.logs = True
    slow_turn(chat)
    assert [(turn["cost_usd"], turn["timed_by"]) for turn in turns(api)] == [
        (None, None),
        (0.2, "log"),
    ]


def test_messages_that_were_written_together_give_no_duration(home, db, api):
    chat = Chat(home, db)
    chat.write("user", "Hello")
    chat.write("assistant", "Hello.")
    assert [(t["state"], t["started_at"], t["duration_s"]) for t in turns(api)] == [
        ("completed", None, None)
    ]


def test_a_call_that_was_not_logged_leaves_the_models_time_unknown(home, db, api):
    chat = Chat(home, db)
    chat.ask("Hello")
    chat.now += 3
    chat.write("assistant", "Hello.")
    chat.log("Turn ended: reason=text_response(finish_reason=stop) api_calls=1/90")
    [turn] = turns(api)
    assert (parts(turn), turn["total_tokens"]) == ((3, None, 0, 0, 0), None)


def test_parallel_tools_name_no_session_and_count_once(home, db, api):
    other, chat = Chat(home, db, "other"), Chat(home, db)
    other.ask("Wait")
    other.call(("terminal", {"command": "sleep 99"}), seconds=0.5)
    chat.ask("Read both")
    chat.call(("read_file", {"path": "a"}), ("web_search", {"query": "b"}))
    chat.now += 2
    chat.log('tool read_file failed (2.00s): {"error": "No"}', session=False)
    chat.now += 3
    chat.log("tool web_search completed (5.00s, 9 chars)", session=False)
    chat.result(0, {"error": "No"}, logged_s=2)
    chat.logs = False
    chat.result(0)
    chat.logs = True
    chat.answer()
    [turn] = turns(api, conversation="s")
    assert parts(turn) == (8, 3, 5, 0, 0)
    assert steps(api, turn)[1:3] == [
        ("tool", "read_file", 2, "error"),
        ("tool", "web_search", 5, "ok"),
    ]


def test_waiting_for_the_user_is_apart_from_the_tool_or_else_unknown(home, db, api):
    chat, approved = Chat(home, db), OK | {"approval": "Command was approved by the user."}
    for result in TIMED_OUT, approved:
        chat.ask("Clean up")
        chat.run("terminal", result, 60, command="rm -rf build")
        chat.answer()
    chat.has_plugin = True
    chat.ask("Clean up")
    chat.call(("terminal", {"command": "rm -rf build"}))
    chat.report("approval_asked", call_id=chat.call_id, command="rm -rf build")
    chat.now += 12
    chat.report("approval_answered", call_id=chat.call_id, outcome="once")
    chat.result(3, approved, logged_s=15)
    chat.answer()
    found = turns(api)
    assert list(map(parts, found)) == [(63, 3, 0, 0, 60), (63, 3, None, 0, None), (18, 3, 3, 0, 12)]
    assert ("approval", "timed_out", 60, "error") in steps(api, found[0])
    assert steps(api, found[2])[1:3] == [
        ("tool", "terminal", 15, "ok"),
        ("approval", "approved", 12, "ok"),
    ]


def test_a_review_is_no_turn_and_adds_nothing_to_the_next(home, db, api):
    chat = Chat(home, db)
    chat.ask("One")
    chat.answer()
    chat.log(REVIEW)
    chat.ask("Two")
    chat.now += 1
    chat.log("API call #1: model=large provider=custom in=9 out=9 total=18 latency=9.0s")
    chat.now += 0.5
    chat.log("tool skill_manage completed (0.50s, 9 chars)")
    chat.log("Turn ended: reason=text_response api_calls=1/16")
    chat.answer(0.5, latency_s=2)
    assert [(parts(turn), turn["total_tokens"]) for turn in turns(api)] == [
        ((2, 2, 0, 0, 0), 1100)
    ] * 2


def test_subagents_are_nested_in_the_turn_that_started_them(home, db, api):
    chat = Chat(home, db, source="telegram")
    chat.ask("Survey")
    chat.call(("delegate_task", {"goal": "Count"}))
    child = Chat(home, db, "child", 3600 - 12, "subagent", parent_session_id="s")
    child.ask("Count")
    child.run("read_file", path="a")
    child.answer()
    chat.result(20)
    chat.answer()
    chat.ask("Thanks")
    chat.answer()
    first, second = (api.get(f"turns/{turn['id']}") for turn in turns(api, subagents=False))
    [nested] = [step for step in first["steps"] if step["kind"] == "subagent"]
    assert (nested["name"], nested["conversation_id"], nested["cost_usd"]) == (
        "Count",
        "child",
        0.2,
    )
    assert [step["kind"] for step in nested["steps"]] == ["model", "tool", "model"]
    assert [step["kind"] for step in second["steps"]] == ["model"]
    assert [(t["parent_id"], t["source"]) for t in turns(api, conversation="child")] == [
        ("s", "telegram")
    ]


@pytest.mark.slow
def test_asking_after_each_write_gives_what_a_fresh_start_gives(home, db, api, tmp_path):
    chat = Chat(home, db)
    for number in range(4):
        chat.logs = number != 1
        for step in (lambda: chat.ask("Go on"), lambda: chat.run("terminal"), chat.answer):
            step()
            api.get("turns")
        if number == 2:
            db.compact("s", chat.now, head=1, tail=2, summary="So far.")
    with run_app(home, tmp_path / "fresh") as fresh:
        assert turns(api) == turns(fresh)
        assert api.items("activity") == fresh.items("activity")
    assert [turn["cost_usd"] for turn in turns(api)] == [0.2, None, 0.2, 0.2]
    db.connection.executescript("DELETE FROM messages; DELETE FROM sessions")
    assert (api.get("turns")["total"], api.get("activity")["total"]) == (0, 0)


@pytest.mark.slow
@pytest.mark.parametrize(
    "lost", [["agent.log"], ["hermes-watch.jsonl"], ["agent.log", "hermes-watch.jsonl"]]
)
def test_timings_outlive_the_logs_and_the_index(home, db, state_dir, open_api, lost):
    chat = Chat(home, db)
    chat.has_plugin = True
    slow_turn(chat)
    slow_turn(chat)
    with run_app(home, state_dir) as api:
        before = turns(api)
        wait_for_save(api)
        for name in lost:
            (home / "logs" / name).unlink()
        assert turns(api) == before
    for file in state_dir.glob("index.db*"):
        file.unlink()
    assert turns(open_api(home)) == before


def test_the_timings_of_a_format_7_store_are_read(home, db, state_dir, open_api):
    state_dir.mkdir()
    with closing(sqlite3.connect(state_dir / "store.db")) as store, store:
        store.executescript((CHECKOUT / "tests/stores/format-7.sql").read_text())
        store.execute("UPDATE ledgers SET profile_path = ?", [bytes(home)])
    db.start_session("s", at("2026-01-05T12:00"), "cli")
    assert list(map(parts, turns(open_api(home)))) == [(45.5, 21, 22, 2.5, 0)]


def test_odd_and_torn_lines_are_skipped_and_counted(home, db, api):
    chat = Chat(home, db)
    chat.has_plugin = True
    slow_turn(chat)
    odd = [{"event": "tool", "t": 1e300, "session": "s"}, {"event": "call", "t": "now"}, [1]]
    known = {"event": "of_a_later_plugin", "t": chat.now, "session": "s"}
    with (home / "logs/hermes-watch.jsonl").open("a") as file:
        print('{"event": "to', *map(json.dumps, [*odd, known]), "", sep="\n", file=file)
    chat.log("tool terminal completed (soon")
    append_log(home, "2026-13-45 12:00:00,000 INFO [s] agent: Turn ended: reason=x\n")
    page = api.get("turns")
    assert page["sources"] == [{"profile": "default", "has_plugin": True, "skipped_lines": 6}]
    assert (list(map(parts, page["items"])), page["problems"]) == ([(45.5, 21, 22, 2.5, 0)], [])


def test_recorded_homes_have_a_timed_turn_for_each_prompt(recorded):
    api = recorded.api
    found = api.items("turns", limit=1000)
    logs = "".join(log.read_text() for log in recorded.home.glob("**/agent.log"))
    started = logs.count("conversation turn: ") - logs.count("msg='Review the conversation above")
    # A one-shot run turns the log off. Hermes 0.13 keeps no message of an undone or a killed turn.
    assert [turn["prompt"] for turn in found if not turn["timed_by"]] == ["Print one word"]
    assert len(found) == started + 1
    unwritten = {turn["prompt"] for turn in found if not turn["message_id"]}
    assert unwritten <= {"Make it friendlier", "Carry on with the migration"}
    for turn in found:
        assert sum(turn[name] or 0 for name in PARTS[1:]) <= (turn["duration_s"] or 1) + 0.01
    by_prompt = {turn["prompt"]: turn for turn in found}
    assert by_prompt["Try the flaky provider"]["retry_s"] == pytest.approx(6.6, abs=0.3)
    assert by_prompt["Is anyone there?"]["state"] == "failed"
    assert by_prompt["Answer without usage"]["model_s"] is None
    survey = steps(api, by_prompt["Survey the repository with subagents"])
    assert sum(step[0] == "subagent" for step in survey) == 2
    main = api.get("costs", task="main")["overall"]
    assert sum(turn["total_tokens"] or 0 for turn in found) == main["total_tokens"]
    assert sum(turn["cost_usd"] or 0 for turn in found) == pytest.approx(main["cost_usd"])


def test_a_stretch_of_a_transcript_has_its_turns_and_those_with_no_stored_prompt(home, db, api):
    chat = Chat(home, db)
    for prompt in "One", "Lost", "Two", "Three", "Not yet":
        if prompt in ("Lost", "Not yet"):
            chat.now += 10
            chat.log(f"conversation turn: session=s history=0 msg={prompt!r}")
        else:
            chat.ask(prompt)
            chat.answer()
    found = api.items("turns", conversation="s", min_position=1, max_position=3, order="asc")
    assert [(turn["prompt"], turn["position"]) for turn in found] == [
        ("Lost", 2),
        ("Two", 2),
        ("Not yet", None),
    ]
    assert api.http.get("/api/turns?min_position=1").status_code == 422


def test_a_turn_with_no_call_yet_keeps_the_zone_of_its_own_writer(home, db, api):
    chat = Chat(home, db, ago_s=DAY_S, zone=ZoneInfo("Asia/Kathmandu"))
    others = [Chat(home, db, name) for name in "abcdef"]
    for each in chat, chat, *others:
        each.ask("Hello")
        each.answer()
    chat.ask("And now?")
    began = chat.now
    turns(api)
    chat.fail(1)
    last = turns(api, conversation="s")[-1]
    assert epoch_s(last["started_at"]) == pytest.approx(began, abs=0.01, rel=0)


def test_an_edit_of_hermes_s_limit_for_approvals_applies_at_once(home, db, open_core):
    core = open_core(home)
    assert core.gather(TURNS, None).values == [60]
    (home / "config.yaml").write_text("approvals: {timeout: 600}")
    assert core.gather(TURNS, None).values == [600]

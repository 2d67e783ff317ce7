from zoneinfo import ZoneInfo

import pytest

from hermes_watch.core import clocks
from hermes_watch.demo.files import write
from hermes_watch.features.logs import collector
from hermes_watch.hermes.sessions.usage import Counters
from tests.support.homes import append_log, at, log_line

TRACEBACK = 'Traceback (most recent call last):\n  File "x.py", line 3, in run\nValueError: {}\n'


def line(message, second=0, level="INFO", session="s"):
    return log_line(session, message, f"2026-01-05 12:00:{second:02}", level)


def rotate(home):
    for old, new in ("agent.log.1", "agent.log.2"), ("agent.log", "agent.log.1"):
        if (home / "logs" / old).exists():
            (home / "logs" / old).rename(home / "logs" / new)


def messages(api, **query):
    return api.column("logs", "message", **query)


def test_a_traceback_stays_whole_however_it_arrives(home, api):
    append_log(home, line("fine"), line("broke", 1, "ERROR"), TRACEBACK[:40])
    assert api.items("logs")[0]["detail"] == "Traceback (most recent call last):"
    assert messages(api, q="valueerror") == []
    append_log(home, TRACEBACK.format("bad")[40:], line("torn", 2)[:-1])
    [record] = api.items("logs", q="valueerror")
    assert record | {"id": "", "group": ""} == {
        "id": "",
        "profile": "default",
        "file": "agent.log",
        "at": "2026-01-05T12:00:01+00:00",
        "level": "ERROR",
        "logger": "agent.conversation_loop",
        "session_id": "s",
        "message": "broke",
        "detail": TRACEBACK.format("bad").rstrip(),
        "truncated": False,
        "group": "",
    }
    assert messages(api) == ["broke", "fine"]


def test_paging_neither_skips_nor_repeats_across_rotation_and_profiles(home, api):
    work = home / "profiles/work"
    work.mkdir(parents=True)
    for second in range(20):
        append_log(work if second % 3 == 0 else home, line(str(second), second))
        if second == 10:
            rotate(home)
    page = api.get("logs", limit=3)
    assert page["total"] == 20
    seen = page["items"]
    rotate(home)
    append_log(home, line("new", 30))
    for later in api.pages("logs", limit=3, cursor=page["next"]):
        seen += later["items"]
    assert [record["message"] for record in seen] == [str(n) for n in reversed(range(20))]
    assert messages(api, limit=2) == ["new", "19"]


def test_a_log_that_is_cut_short_is_read_afresh(home, api):
    append_log(home, line("first"), line("second"))
    assert messages(api, q="second") == ["second"]
    (home / "logs/agent.log").write_text(line("first"))
    assert (messages(api), messages(api, q="second")) == (["first"], [])


def test_filters(home, api, db):
    db.start_session("a", 10**9, "cli", ended_at=10**9 + 5, end_reason="compression")
    db.start_session("b", 10**9 + 5, "cli", parent_session_id="a")
    db.start_session("sub", 10**9 + 6, "subagent", parent_session_id="b")
    append_log(
        home,
        line("Größe (a+b)", 1, "DEBUG", "a"),
        line("slow disk", 2, "WARNING", "b"),
        line("disk is full", 3, "ERROR", "sub"),
        line("pruned", 4, "INFO", "gone"),
    )
    assert messages(api, level="warning") == ["disk is full", "slow disk"]
    assert messages(api, level="ERROR") == ["disk is full"]
    assert messages(api, q="FULL disk") == ["disk is full"]
    assert messages(api, q="GRÖSSE (a+") == ["Größe (a+b)"]
    assert messages(api, conversation="b") == ["disk is full", "slow disk", "Größe (a+b)"]
    assert messages(api, conversation="gone") == ["pruned"]
    assert messages(api, since="2026-01-05T12:00:02Z", until="2026-01-05T12:00:03Z") == [
        "slow disk"
    ]


@pytest.mark.parametrize("query", [{"level": "loud"}, {"cursor": "WzFd"}, {"q": "x" * 501}])
def test_a_bad_query_names_its_fault(api, query):
    response = api.http.get("/api/logs", params=query)
    assert (response.status_code, response.json()["detail"].split(":")[0]) == (422, *query)


def test_repeats_are_grouped_and_different_faults_are_not(home, api):
    append_log(
        home,
        line("HTTP 500 after 1.5s thread=Thread-4 (run):1405 id=9f8e7d6c", 1, "ERROR", "a"),
        line("HTTP 500 after 12s thread=Pool-2_0:77 id=00ab12cd", 2, "ERROR", "b"),
        line("HTTP 429 after 12s thread=Pool-2_0:77 id=00ab12cd", 3, "ERROR"),
        line("crashed", 4, "WARNING") + TRACEBACK.format("one"),
        line("crashed", 5, "WARNING") + TRACEBACK.format("another"),
        line("fine", 6),
    )
    assert api.column("logs/groups", "count") == [1, 2, 1, 1]
    group = api.items("logs/groups", sort="count")[0]
    assert (group["session_count"], group["first_at"][17:19], group["last_at"][17:19]) == (
        2,
        "01",
        "02",
    )
    assert api.column("logs", "session_id", group=group["id"]) == ["b", "a"]


def test_errors_log_adds_only_what_agent_log_has_lost(home, api):
    append_log(home, line("kept", 5, "ERROR"))
    write(home / "logs/errors.log", line("lost", 1, "ERROR") + line("kept", 5, "ERROR"))
    write(home / "logs/mcp-stderr.log", line("not redacted"))
    assert messages(api) == ["kept", "lost"]


def test_odd_content_is_shown_and_bounded(home, api, monkeypatch):
    (home / "logs").mkdir()
    odd = line("\x1b[31mred\x1b[0m").replace("\n", "\r\n") + log_line(
        "s", "when", "2026-13-45 00:00:00"
    )
    (home / "logs/agent.log").write_bytes(b"stray \xff\n" + (odd + line("x" * 2**19)).encode())
    long, *rest = api.items("logs")
    assert long["truncated"]
    assert [(r["message"], r["level"], bool(r["at"])) for r in rest] == [
        ("when", "INFO", False),
        ("red", "INFO", True),
        ("stray �", None, False),
    ]
    monkeypatch.setattr(collector, "MAX_LISTED_BYTES", 100)
    (home / "logs/new").write_text(line("y" * 200) + line("last"))
    (home / "logs/new").replace(home / "logs/agent.log")
    assert (messages(api)[0], api.problems("logs")) == ("last", {"logs/agent.log": "too_large"})


def test_an_unreadable_log_is_named(home, api):
    (home / "logs/agent.log").mkdir(parents=True)
    assert api.problems("logs") == {"logs/agent.log": "unreadable"}


def test_times_follow_the_writer_s_clock(home, api, db):
    started = at("2026-01-05T03:00:00")
    db.start_session("s", started - 1, "cli")
    db.add_usage("s", started, "m", Counters(1, 10, 1))
    append_log(home, line("API call #1: model=m provider=p in=10 out=1 total=11"))
    assert api.column("logs", "at") == ["2026-01-05T03:00:00+00:00"]


def test_the_tail_is_live_across_rotation(home, server):
    with server.listen() as client:
        append_log(home, line("one"))
        client.until("logs", lambda: messages(server) == ["one"])
        rotate(home)
        append_log(home, line("two", 1))
        client.until("logs", lambda: messages(server) == ["two", "one"])


def test_recorded_warnings_are_each_counted_once(recorded):
    for profile, truth in recorded.profiles:
        levels = recorded.api.column("logs", "level", level="warning", profile=profile, limit=5000)
        assert {level: levels.count(level) for level in levels} == truth["errors_log_records"]
        assert sum(recorded.api.column("logs/groups", "count", profile=profile)) == len(levels)


@pytest.mark.parametrize(
    ("shape", "codes"),
    [
        ('POST https://a.test/v1 "HTTP/1.1 {} No" after {}s', (401, 503)),
        ("Server error '{} No' for url after {}s", (502, 503)),
        ("Request failed ({}) after {}s", (429, 500)),
        ("Script exited with code {} after {}s", (137, 1)),
        ("Worker exit {} after {}s", (137, 1)),
    ],
)
def test_a_status_code_tells_faults_apart_however_it_is_written(home, api, shape, codes):
    messages = [shape.format(code, seconds) for code in codes for seconds in (2, 450)]
    append_log(home, *(line(message, level="ERROR") for message in messages))
    assert api.column("logs/groups", "count") == [2, 2]


def test_the_hour_that_comes_twice_is_dated_by_the_order_of_the_lines(home, api, monkeypatch):
    monkeypatch.setattr(clocks, "system_zone", lambda: ZoneInfo("Europe/Berlin"))
    for clock in "01:50", "02:10", "02:40", "02:05", "02:50", "03:10":
        append_log(home, log_line("s", clock, f"2025-10-26 {clock}:00"))
        if clock == "02:05":
            rotate(home)
    in_utc = [each[11:16] for each in api.column("logs", "at")]
    assert in_utc == ["02:10", "01:50", "01:05", "00:40", "00:10", "23:50"]
    assert messages(api, since="2025-10-26T01:00Z") == ["03:10", "02:50", "02:05"]
    assert messages(api, since="2025-10-26T00:30Z", until="2025-10-26T01:30Z") == ["02:05", "02:40"]

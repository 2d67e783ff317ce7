import json

import pytest

from hermes_watch.demo.database import StateWriter, tool_calls
from hermes_watch.features.conversations import search
from tests.support.homes import at
from tests.support.transcripts import catch_up, chat, remove

T = at("2026-01-05T12:00")
TEXTS = {
    "version": ("user", "It runs on Python 3.12 now"),
    "not the version": ("user", "Items 3, 12 and 3-12"),
    "chinese": ("user", "明天的部署窗口用Docker吗"),
    "japanese": ("assistant", "デプロイ前に必ずテストする"),
    "korean": ("assistant", "배포는 금요일입니다"),
    "in a result": ("tool", '{"output": "数据库迁移失败 docker"}'),
    "operators": ("user", 'say "cats" NOT dogs OR (birds)* -> 100%_sure'),
    "russian": ("user", "Прилив в полдень"),
    "structured": ("user", "\0json:" + json.dumps([{"type": "text", "text": "a swatch"}])),
}


def index(db, layout):
    """Hermes's indexes, filled with what is in `messages` now."""
    if layout == "none":
        return
    starts_with_nul = "(substr(CAST(content AS BLOB), 1, 1) IS x'00')"
    content = f"CAST(substr(CAST(content AS BLOB), 1 + {starts_with_nul}) AS TEXT)"
    text = f"coalesce({content}, '') || ' ' || coalesce(tool_calls, '')"
    trigram_rows = {"inline": "1", "external": "role != 'tool'", "stale": "0"}[layout]
    db.connection.executescript(f"""
        CREATE VIRTUAL TABLE messages_fts USING fts5(content);
        CREATE VIRTUAL TABLE messages_fts_trigram USING fts5(content, tokenize = 'trigram');
        INSERT INTO messages_fts (rowid, content)
            SELECT id, {text} FROM messages WHERE {layout != "stale"};
        INSERT INTO messages_fts_trigram (rowid, content)
            SELECT id, {text} FROM messages WHERE {trigram_rows};
        CREATE TABLE state_meta (key, value);
    """)
    if key := {"external": "fts_storage_version", "stale": "fts_stale"}.get(layout):
        db.connection.execute("INSERT INTO state_meta VALUES (?, '3')", [key])


@pytest.fixture(params=["inline", "external", "stale", "none"])
def layout(request):
    return request.param


def test_words_are_plain_text_in_every_script_and_layout(db, api, layout):
    for name, (role, text) in TEXTS.items():
        db.start_session(name, T, "cli")
        db.add_message(name, T, role, text)
    db.add_message("version", T, "assistant", "", tool_calls=tool_calls("c", "terminal", cmd="zig"))
    index(db, layout)
    expected = {
        "3.12": {"version"},
        "PYTHON now": {"version"},
        "python dogs": set(),
        "docker": {"chinese", "in a result"},
        "部署": {"chinese"},
        "部署窗口": {"chinese"},
        "部署 docker": {"chinese"},
        "数据库": {"in a result"},
        "テスト": {"japanese"},
        "배포": {"korean"},
        "прилив": {"russian"},
        '"cats" NOT': {"operators"},
        '"': {"operators", "in a result", "version"},
        "(birds)*": {"operators"},
        "->": {"operators"},
        "%_": {"operators"},
        "content:say": set(),
        "swatch": {"structured"},
        "zig": {"version"},
        "function": set(),
    }
    found = {q: set(api.column("search", "conversation_id", q=q)) for q in expected}
    assert found == expected


def write_hard_to_find(db):
    """Returns what each query must find: the message, and the part of it."""
    at = chat(db, "s", "The deploy\nwindow of AI", "The window to deploy, he said")

    def add(role, text="", **columns):
        return db.add_message("s", at + 2, role, text, **columns)

    def calls(escapes, **arguments):
        function = {"name": "memory", "arguments": json.dumps(arguments, ensure_ascii=escapes)}
        return json.dumps([{"function": {"name": "todo"}}, {"function": function}])

    once = add("assistant", tool_calls=calls(False, text="部署窗口 🚀 Прилив"))
    twice = add("assistant", tool_calls=calls(True, text="周五下午", cmd='cd C:\\new\nls "a b"'))
    thought = add("assistant", "Three failed.", reasoning="Count the anemones. 海葵")
    result = add("tool", json.dumps({"out": "x " * 5000 + "数据库\nkelp forest"}))
    parts = add("user", "\0json:" + json.dumps([{"type": "text", "text": "看这张图"}]))
    key = "sk-ant-api03-" + "Zq7" * 12
    add("assistant", reasoning=f"Use {key}", tool_calls=calls(True, text=f"Ключ:\n{key}"))
    add("tool", json.dumps({"password": "пароль-Zq7Zq7"}))
    return {
        '"deploy window"': [(1, "content")],
        "“window to deploy”": [(2, "content")],
        "ai": [(1, "content")],
        **{q: [(once, "tool_call")] for q in ("部署窗口", "部署", "🚀", "пРИЛИВ", "memory 窗口")},
        **{q: [(twice, "tool_call")] for q in ("周五下午", "C:\\new", "ls", '"a b"')},
        **{q: [(thought, "reasoning")] for q in ("anemones", "海葵", "three count anemones")},
        **{q: [(result, "content")] for q in ("数据库", '"kelp forest"', "ores")},
        "这张图": [(parts, "content")],
        **{q: [] for q in ("nls", "u90e8", "Zq7Zq7", "пароль", '"window deploy"')},
    }


def found_by(api, queries):
    hits = {q: all_hits(api, q=q) for q in queries}
    return {q: [(hit["message_id"], hit["part"]) for hit in own] for q, own in hits.items()}


def test_what_hermess_indexes_lack_is_found_and_a_secret_is_not(db, api, layout):
    expected = write_hard_to_find(db)
    index(db, layout)
    assert found_by(api, expected) == expected
    [hit] = api.items("search", q="部署窗口")
    assert (hit["tool"], hit["call_index"]) == ("memory", 1)
    assert "部署窗口 🚀" in hit["snippet"]
    for beside_a_secret in "Ключ", "Use", "password":
        [hit] = api.items("search", q=beside_a_secret)
        assert "Zq7Zq7" not in hit["snippet"]


@pytest.mark.slow
def test_a_kept_copy_is_searched_alike(home, db, open_api, tmp_path):
    expected = write_hard_to_find(db)
    api = open_api(home, tmp_path / "keeping", keep_transcripts=True)
    catch_up(api)
    remove(db, "s")
    catch_up(api)
    assert found_by(api, expected) == expected


def test_matches_in_and_out_of_the_index_come_once_and_in_order(db, api, monkeypatch):
    monkeypatch.setattr(search, "QUICK_LIMIT_S", 60)
    db.connection.execute("BEGIN")
    db.start_session("s", T, "cli")
    texts = [("needle", None), ("hay", "needle"), ("needle", "needle")] * 90
    ids = [
        db.add_message("s", T + n, "assistant", text, reasoning=thought)
        for n, (text, thought) in enumerate(texts)
    ]
    index(db, "inline")
    assert [hit["message_id"] for hit in all_hits(api, q="needle", limit=17)] == ids[::-1]


def test_a_slow_scan_never_holds_back_what_the_index_found(db, api, monkeypatch):
    monkeypatch.setattr(search, "QUICK_LIMIT_S", 0)
    db.start_session("s", T, "cli")
    indexed = db.add_message("s", T, "user", "needle")
    thought = db.add_message("s", T + 1, "assistant", "hay", reasoning="needle")
    db.add_message("s", T + 2, "user", "hay", id=5000)
    index(db, "inline")
    pages = api.pages("search", q="needle")
    found = [([hit["message_id"] for hit in p["items"]], p["total_is_exact"]) for p in pages]
    assert found == [([indexed], False), ([thought], True)]


def all_hits(api, **query):
    hits = []
    for page in api.pages("search", **query):
        hits += page["items"]
    assert (page["total"], page["total_is_exact"]) == (len(hits), True)
    return hits


def test_pages_run_through_all_profiles_newest_first(home, db, api, layout):
    work = StateWriter(home / "profiles/work/state.db")
    for offset, writer in enumerate((db, work)):
        writer.connection.execute("BEGIN")
        writer.start_session("s", T, "cli")
        for n in range(offset, 520, 2):
            writer.add_message("s", T + n, "user", f"needle {n}" if n % 4 < 2 else "hay")
        index(writer, layout)
        writer.connection.commit()
    work.close()
    snippets = [hit["snippet"] for hit in all_hits(api, q="needle", limit=33)]
    assert snippets == [f"needle {n}" for n in reversed(range(520)) if n % 4 < 2]
    assert {hit["profile"] for hit in api.items("search", q="needle", profile="work")} == {"work"}


def test_a_scan_that_runs_out_of_time_says_so_and_can_be_continued(db, api, monkeypatch):
    monkeypatch.setattr(search, "TIME_LIMIT_S", 0)
    db.start_session("s", T, "cli")
    db.add_message("s", T, "user", "潮汐")
    db.add_message("s", T, "user", "hay", id=5000)
    page = api.get("search", q="潮汐")
    assert (page["items"], page["total_is_exact"]) == ([], False)
    assert [hit["snippet"] for hit in all_hits(api, q="潮汐")] == ["潮汐"]


def test_a_kept_message_is_one_hit_and_a_summary_opens_at_its_divider(db, api, layout):
    db.start_session("s", T, "cli")
    ids = [db.add_message("s", T + n, "user", text) for n, text in enumerate(("a", "b", "needle"))]
    db.compact("s", T + 9, 0, 1, "We spoke of tides")
    db.add_message("s", T + 20, "user", "later")
    index(db, layout)
    assert api.column("search", "message_id", q="needle") == ids[-1:]
    assert api.items("search", q="REFERENCE") == []
    [hit] = api.items("search", q="tides")
    page = api.get("conversations/s/messages", around=hit["message_id"], limit=1)
    assert (hit["label"], page["compactions"][0]["summary"]) == ("summary", "We spoke of tides")


@pytest.mark.parametrize("query", [{"q": " "}, {"q": "x" * 201}, {"q": "x", "cursor": "WzFd"}])
def test_a_bad_query_is_refused(api, query):
    assert api.http.get("/api/search", params=query).status_code == 422

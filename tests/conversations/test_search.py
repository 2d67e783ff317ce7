import json

import pytest

from hermes_watch.demo.database import StateWriter, tool_calls
from hermes_watch.features.conversations import search
from tests.support.homes import at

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

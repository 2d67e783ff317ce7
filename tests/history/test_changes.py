import os
import shutil
import sqlite3
import time
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hermes_watch.core.paging import Paging
from hermes_watch.core.periods import ALL_TIME
from hermes_watch.demo.database import StateWriter
from hermes_watch.demo.files import write, write_memory
from hermes_watch.features.history.routes import list_changes
from hermes_watch.features.history.snapshots import SNAPSHOTS
from hermes_watch.features.history.tool_routes import list_tool_use
from tests.support.app import run_app, run_core
from tests.support.examples import examples
from tests.support.history import call
from tests.support.homes import CHECKOUT, write_skill
from tests.support.model_server import tool_call
from tests.support.server import PATIENCE_S, eventually

SKILL = "---\nname: brew\ndescription: Make tea.\n---\n\n1. Boil.\n2. Wait  a minute.\n"


@pytest.fixture
def chat(db):
    db.start_session("s", time.time() - 9000, "cli", title="Tea")
    return db


def story(api, **query):
    """Oldest first."""
    signs = {"added": "+", "removed": "-"}
    return [
        (
            change["source"],
            change["action"],
            *(
                signs[line["kind"]] + line["text"]
                for line in change["diff"]
                if line["kind"] in signs
            ),
        )
        for change in reversed(api.items("changes", **query))
    ]


def test_calls_are_replayed_so_a_replacement_shows_the_whole_entry(chat, api):
    call(chat, "memory", action="add", content="Tea is at four.")
    replaced = call(chat, "memory", action="replace", old_text="four", content="Tea is at five.")
    batch = [{"action": "remove", "old_text": "five"}, {"action": "add", "content": "No tea."}]
    call(chat, "memory", operations=batch)
    assert story(api) == [
        ("call", "added", "+Tea is at four."),
        ("call", "changed", "-Tea is at four.", "+Tea is at five."),
        ("call", "removed", "-Tea is at five."),
        ("call", "added", "+No tea."),
    ]
    change = api.items("changes")[2]
    assert (change["conversation_id"], change["conversation_title"]) == ("s", "Tea")
    assert (change["message_id"], change["exact"], change["file"]) == (replaced, True, "MEMORY.md")


@pytest.mark.parametrize(
    "result",
    [
        {"success": False, "error": "Memory is full."},
        {"success": True, "staged": True},
        {"success": True, "message": "Entry already exists (no duplicate added)."},
    ],
)
def test_a_call_that_wrote_nothing_is_no_change(chat, api, result):
    call(chat, "memory", result, action="add", content="x")
    assert story(api) == []


def test_an_entry_known_only_by_a_quotation_says_so(chat, api):
    call(chat, "memory", action="remove", target="user", old_text="holiday")
    [change] = api.items("changes")
    assert (change["file"], change["exact"]) == ("USER.md", False)


def test_edits_made_otherwise_come_from_snapshots_and_the_first_is_no_change(home, api):
    write_memory(home, "MEMORY.md", ["The tide turns at noon.", "Buy rope.", "Kept."])
    write_skill(home, "old")
    assert story(api) == []
    write_memory(home, "MEMORY.md", ["Kept.", "The tide turns at one.", "Paint the hull."])
    assert story(api) == [
        ("snapshot", "changed", "-The tide turns at noon.", "+The tide turns at one."),
        ("snapshot", "removed", "-Buy rope."),
        ("snapshot", "added", "+Paint the hull."),
    ]
    write(home / "SOUL.md", "Be brief.")
    assert story(api)[-1] == ("snapshot", "added", "+Be brief.")


def test_skills_that_come_change_and_go_while_we_are_stopped(home, open_api):
    write_skill(home, "a/edited", body="One.")
    write_skill(home, "a/archived")
    assert story(open_api(home)) == []
    write_skill(home, "a/edited", body="Two.")
    write_skill(home, "b/new")
    (home / "skills/.archive").mkdir()
    shutil.move(home / "skills/a/archived", home / "skills/.archive")
    api = open_api(home)
    found = {c["skill_id"]: c["action"] for c in api.items("changes", kind="skill")}
    assert found == {"a/edited": "changed", "b/new": "added", ".archive/archived": "removed"}
    assert story(api, skill="a/edited") == [("snapshot", "changed", "-One.", "+Two.")]
    assert story(api, kind="memory") == []


def test_a_file_that_is_unreadable_or_saved_differently_has_not_changed(home, api):
    write_memory(home, "MEMORY.md", ["one", "two"])
    assert story(api) == []
    for data in b"\xff\xfe", "\ufeffone\r\n§\r\ntwo\r\n".encode():
        (home / "memories/MEMORY.md").write_bytes(data)
        assert story(api) == []


@pytest.mark.parametrize("delay_s", [0, 1800], ids=["0.19", "0.13 stores a turn at its end"])
def test_a_call_claims_the_change_that_a_snapshot_saw_first(home, chat, api, delay_s):
    write_memory(home, "MEMORY.md", ["Written by hand long ago."])
    story(api)
    write_memory(home, "MEMORY.md", ["New.", "From a review."])
    assert {source for source, *_ in story(api)} == {"snapshot"}
    at = time.time() + delay_s
    call(chat, "memory", at=at, action="add", content="Draft.")
    call(chat, "memory", at=at, action="replace", old_text="Draft", content="New.")
    call(chat, "memory", at=at, action="remove", old_text="by hand")
    assert sorted(story(api)) == [
        ("call", "added", "+Draft."),
        ("call", "changed", "-Draft.", "+New."),
        ("call", "removed", "-Written by hand long ago."),
        ("snapshot", "added", "+From a review."),
    ]


def test_a_turn_that_straddles_the_first_snapshot_keeps_its_changes(home, chat, api):
    call(chat, "memory", at=time.time() - 60, action="add", content="Tea is at four.")
    write_memory(home, "MEMORY.md", ["Tea is at five."])
    story(api)
    call(chat, "memory", action="replace", old_text="four", content="Tea is at five.")
    assert story(api)[1:] == [("call", "changed", "-Tea is at four.", "+Tea is at five.")]


def test_a_skill_s_life_with_a_patch_that_hermes_matched_loosely(home, chat, api):
    story(api)
    write(home / "skills/brew/SKILL.md", SKILL)
    call(chat, "skill_manage", action="create", name="brew", content=SKILL)
    story(api)
    write(home / "skills/brew/SKILL.md", SKILL.replace("Wait  a minute", "Pour"))
    patch = {"old_string": "Wait a minute", "new_string": "Pour"}
    call(chat, "skill_manage", action="patch", name="brew", **patch)
    story(api)
    shutil.rmtree(home / "skills/brew")
    call(chat, "skill_manage", action="delete", name="brew")
    created, patched, deleted = story(api, skill="brew")
    assert (created[:2], created[-1]) == (("call", "added"), "+2. Wait  a minute.")
    assert patched == ("call", "changed", "-2. Wait  a minute.", "+2. Pour.")
    assert (deleted[:2], deleted[-1]) == (("call", "removed"), "-2. Pour.")


def test_a_change_outlives_its_session_and_follows_a_rewritten_message(chat, api):
    arguments = {"call_id": "c", "action": "add", "content": "x"}
    call(chat, "memory", **arguments)
    story(api)
    chat.connection.execute("DELETE FROM messages")
    again = call(chat, "memory", **arguments)
    assert api.column("changes", "message_id") == [again]
    chat.connection.executescript("DELETE FROM messages; DELETE FROM sessions")
    [change] = api.items("changes")
    assert (change["source"], change["conversation_id"]) == ("call", None)


def test_pages_cover_every_profile_once(home, chat, api):
    with closing(StateWriter(home / "profiles/work/state.db")) as work:
        for number in range(5):
            call(
                work if number % 2 else chat, "memory", at=1.7e9, action="add", content=f"{number}"
            )
    seen = []
    for page in api.pages("changes", limit=2, cursor=""):
        seen += [change["diff"][0]["text"] for change in page["items"]]
    assert (sorted(seen), page["total"]) == (list("01234"), 5)
    assert api.get("changes", since="2024-01-01")["total"] == 0
    assert api.http.get("/api/changes?cursor=WzFd").status_code == 422


def test_tool_use_counts_each_call_once(chat, api):
    call(chat, "terminal", {"exit_code": 0}, at=time.time() - 40 * 86_400)
    failed = call(chat, "terminal", {"exit_code": 1, "error": "No: token=hunter2"})
    for _ in range(2):
        call(chat, "terminal", {"exit_code": 0}, call_id="repeated")
    api.get("system/tools")
    chat.compact("s", time.time(), 2, 6, "Earlier.")
    chat.connection.execute("UPDATE sessions SET end_reason = 'compression'")
    chat.start_session("next", time.time(), "cli", parent_session_id="s")
    call(chat, "terminal", {"exit_code": 0}, session="next", call_id="repeated")
    [use] = api.items("system/tools")
    assert (use["calls"], use["failures"], use["message_id"]) == (3, 1, failed)
    assert use["last_error"] == "No: token=[redacted]"
    assert api.column("system/tools", "calls", days=60) == [4]


def test_a_restored_database_is_read_again_and_not_counted_again(home, chat, api):
    call(chat, "terminal")
    with closing(sqlite3.connect(":memory:")) as backup:
        chat.connection.backup(backup)
        for _ in range(3):
            call(chat, "patch")
        api.get("system/tools")
        backup.backup(chat.connection)
    call(chat, "todo")
    counts = {use["tool"]: use["calls"] for use in api.items("system/tools")}
    assert counts == {"terminal": 1, "patch": 3, "todo": 1}


@pytest.mark.slow
def test_a_large_home_is_partial_until_it_is_read_and_is_read_once(
    home, state_dir, chat, open_api, may_scan
):
    with chat.connection:
        chat.connection.execute("BEGIN")
        for _ in range(3000):
            call(chat, "terminal")
    with run_app(home, state_dir) as api:
        page = api.get("system/tools")
        assert (page["partial"], page["problems"][0]["kind"]) == (True, "partial")
        may_scan.set()
        eventually(lambda: not api.get("changes")["partial"])
        call(chat, "memory", action="add", content="Live.")
        assert story(api) == [("call", "added", "+Live.")]
    may_scan.clear()
    page = open_api(home).get("system/tools")
    assert (page["partial"], page["items"][0]["calls"]) == (False, 3000)


def test_damage_on_either_side_is_named(home, state_dir, open_api):
    write(home / "state.db", "Not a database, and long enough to be looked at. " * 9)
    assert open_api(home).problems("changes") == {"state.db": "corrupt"}
    write(state_dir / "store.db", "Not a database, and long enough to be looked at. " * 9)
    assert open_api(home).problems("changes")[str(state_dir / "store.db")] == "unreadable"


STEPS = st.lists(
    st.tuples(st.sampled_from(["call", "hand", "compact"]), st.sampled_from("abcd"), st.booleans()),
    max_size=14,
)


@pytest.mark.slow
@examples(15)
@given(STEPS)
def test_reading_as_it_happens_gives_what_reading_afterwards_does(tmp_path_factory, steps):
    folder = tmp_path_factory.mktemp("history")
    home, entries, made = folder / "home", [], 0
    with (
        closing(StateWriter(home / "state.db")) as db,
        run_core(home, folder / "eager") as eager,
        run_core(home, folder / "late") as late,
    ):

        def snapshot():
            for core in eager, late:
                core.cache.expire(SNAPSHOTS, core.home.default_profile)
                core.gather(SNAPSHOTS, None)

        def read(core):
            changes = list_changes(core, None, Paging(100, None), ALL_TIME).items
            calls = sum(use.calls for use in list_tool_use(core, None, Paging(None, None)).items)
            return sorted((c.action, str(c.diff), c.message_id or 0) for c in changes), calls

        snapshot()
        for how, entry, is_seen in steps:
            if how == "compact":
                db.compact("s", time.time(), 0, min(made, 1) * 2, "Earlier.")
                continue
            action = "remove" if entry in entries else "add"
            entries = sorted({*entries} ^ {entry})
            write_memory(home, "MEMORY.md", entries)
            if is_seen:
                snapshot()
                read(eager)
            if how == "call":
                call(db, "memory", action=action, content=entry, old_text=entry)
                made += 1
        assert read(eager) == read(late)
        assert read(late)[1] == made


def test_a_saved_history_is_read(home, state_dir, open_api):
    state_dir.mkdir()
    with closing(sqlite3.connect(state_dir / "store.db")) as store, store:
        store.executescript((CHECKOUT / "tests/stores/format-5.sql").read_text())
        store.execute("UPDATE histories SET profile_path = ?", [bytes(home)])
    write_memory(home, "MEMORY.md", ["By a call."])
    assert story(api := open_api(home)) == [
        ("call", "added", "+By a call."),
        ("snapshot", "added", "+By hand."),
        ("snapshot", "removed", "-By hand."),
    ]
    assert api.column("system/tools", "calls", days=36_500) == [1]


def test_recorded_homes_tell_what_the_agent_did(recorded):
    api = recorded.api
    assert story(api, kind="memory", profile="default")[5:7] == [
        (
            "call", "changed",
            "-alpha is a CSV importer written in Python 3.10.",
            "+alpha is a CSV importer written in Python 3.12.",
        ),
        ("call", "removed", "-Temporary: the staging box is down."),
    ]  # fmt: skip
    changes = api.items("changes", profile="default")
    assert (len(changes), sum(change["kind"] == "skill" for change in changes)) == (22, 9)
    for change in changes:
        message = api.get(
            f"conversations/{change['conversation_id']}/messages/{change['message_id']}"
        )
        assert message["tool_calls"][0]["name"] in ("memory", "skill_manage")
    shown = [
        call
        for conversation in api.column("conversations", "id", subagents=True)
        for message in api.items(f"conversations/{conversation}/messages", limit=5000)
        if (call := message["tool"])
    ]
    uses = api.items("system/tools", days=36_500)
    assert sum(use["calls"] for use in uses) == len(shown)
    assert sum(use["failures"] for use in uses) == sum(call["status"] == "error" for call in shown)


def test_the_real_hermes_is_credited_with_each_change_once(hermes, server):
    hermes.configure(platform_toolsets={"cli": ["memory", "skills"]})
    story(server)
    process = hermes.start("chat", "-q", "Learn about tea")
    for reply in (
        tool_call("memory", action="add", target="user", content="Likes tea."),
        tool_call("memory", action="replace", target="user", old_text="tea", content="Likes jam."),
        tool_call("skill_manage", action="create", name="brew", content=SKILL),
        tool_call(
            "skill_manage", action="patch", name="brew", old_string="Boil", new_string="Heat"
        ),
        {"content": "Done."},
    ):
        hermes.model.replies.put(reply)
    eventually(lambda: server.get("changes") and process.poll() == 0, 4 * PATIENCE_S)
    assert story(server, skill="brew")[1:] == [("call", "changed", "-1. Boil.", "+1. Heat.")]
    assert [step for step in story(server, kind="memory") if "Likes" in step[-1]] == [
        ("call", "added", "+Likes tea."),
        ("call", "changed", "-Likes tea.", "+Likes jam."),
    ]
    assert server.column("system/tools", "calls") == [2, 2]


def test_a_batch_of_skill_operations_is_replayed(chat, api):
    operations = [
        {"name": "brew", "action": "create", "content": "Boil."},
        {"name": "brew", "action": "patch", "old_string": "Boil", "new_string": "Steep"},
        {"name": "brew", "action": "patch", "content": "Pour."},
    ]
    call(chat, "skill_manage", operations=operations)
    assert story(api, kind="skill") == [
        ("call", "added", "+Boil."),
        ("call", "changed", "-Boil.", "+Steep."),
        ("call", "changed", "-Steep.", "+Pour."),
    ]


def test_old_memories_that_are_unpacked_into_an_empty_home_are_not_new(home, tmp_path, api):
    assert story(api) == []
    write_memory(tmp_path / "backup", "MEMORY.md", ["Buy rope."])
    os.utime(tmp_path / "backup/memories/MEMORY.md", (1e9, 1e9))
    (tmp_path / "backup/memories").rename(home / "memories")
    assert story(api) == []
    write_memory(home, "MEMORY.md", ["Buy rope.", "Paint the hull."])
    assert story(api) == [("snapshot", "added", "+Paint the hull.")]

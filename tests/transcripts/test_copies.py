import json
import random
import sqlite3
import subprocess
import time
import zlib
from contextlib import closing

import pytest

from hermes_watch.demo.database import StateWriter, tool_calls
from hermes_watch.demo.files import write
from hermes_watch.features.transcripts.parts import Part
from hermes_watch.hermes.messages.transcripts import Transcripts
from tests.hermes.test_masking import R
from tests.support.app import run_app
from tests.support.commands import run
from tests.support.hermes import HERMES_PATIENCE_S
from tests.support.homes import CHECKOUT
from tests.support.server import eventually
from tests.support.transcripts import catch_up, chat, remove, texts

pytestmark = pytest.mark.slow


@pytest.fixture
def keeping(home, db, open_api):
    return open_api(home, keep_transcripts=True)


def stored(state_dir):
    """Returns the file's bytes, and those of its parts unpacked."""
    with closing(sqlite3.connect(state_dir / "transcripts.db")) as copies:
        parts = [zlib.decompress(each) for (each,) in copies.execute("SELECT bodies FROM parts")]
    return b"".join([(state_dir / "transcripts.db").read_bytes(), *parts])


def noise(seed, size):
    return random.Random(seed).randbytes(size).hex(" ", 4)


def hits(api, words, **query):
    return [(h["conversation_id"], h["message_id"]) for h in api.items("search", q=words, **query)]


def inside(api, conversation_id, profile=None):
    """Returns all that is served of a transcript."""
    route, found = f"conversations/{conversation_id}", {}
    for view in "history", "context":
        exported = api.get(f"{route}/export", format="json", view=view, profile=profile)
        # A copy counts the characters that are left after masking.
        messages = [each | {"content_chars": None} for each in exported["messages"]]
        found[view] = messages, [each["summary"] for each in exported["compactions"]]
    return found


def test_a_copy_reads_as_the_original_did(home, db, keeping, state_dir):
    write(home / ".env", "SHOP_PASSWORD=plum-Tart7\n")
    at = chat(db, "s", f"Use sk-{R} and plum-Tart7", "港口的浮标 \0 Straße", title="Tides")
    calls = tool_calls("c", "terminal", command="echo \ud800 buoys")
    db.add_message("s", at + 3, "assistant", "", tool_calls=calls, reasoning="Hm, plum-Tart7")
    failure = json.dumps({"error": "No buoys", "exit_code": 1})
    db.add_message("s", at + 4, "tool", failure, tool_call_id="c", tool_name="terminal")
    catch_up(keeping)
    db.compact("s", at + 10, head=1, tail=2, summary="All about lighthouses")
    last = db.add_message("s", at + 20, "user", "x" * 9000)
    catch_up(keeping)
    queries = "buoys", "UOY", "lighthouses", "浮标", "strasse", "plum", R[:6], '"', "terminal echo"
    before = inside(keeping, "s"), [hits(keeping, each) for each in queries]
    markdown = keeping.http.get("/api/conversations/s/export").text
    remove(db, "s")
    after = inside(keeping, "s"), [hits(keeping, each) for each in queries]
    # SQLite's LIKE, which searched the original, does not fold ß.
    assert after[1].pop(4) == [("s", 2)]
    del before[1][4]
    assert after == before
    assert [len(each) for each in after[1][:6]] == [2, 2, 1, 1, 0, 0]
    assert keeping.http.get("/api/conversations/s/export").text == markdown
    found = keeping.get("conversations/s")
    assert (found["kept_transcript"], found["message_count"]) == ("whole", 5)
    assert keeping.items("search", q="buoys")[0]["removed_at"] == found["removed_at"]
    assert len(keeping.get(f"conversations/s/messages/{last}")["content"]) == 9000
    assert keeping.get("conversations/s/context")["parts"]
    assert keeping.get("conversations/s/preview", policy="fixed")["kept_tail"]["messages"]
    data = stored(state_dir)
    assert b"lighthouses" in data
    assert R.encode() not in data
    assert b"plum-Tart7" not in data
    assert (state_dir / "transcripts.db").stat().st_mode & 0o077 == 0


def test_a_new_message_rewrites_one_part_and_an_edit_is_followed(db, keeping, monkeypatch):
    with db.connection:
        db.connection.execute("BEGIN")
        at = chat(db, "s", *(f"Line {n}" for n in range(450)))
    catch_up(keeping)
    written, pack = [], Part.of
    monkeypatch.setattr(Part, "of", lambda rows, bodies: written.extend(rows) or pack(rows, bodies))
    db.add_message("s", at + 500, "user", "One more")
    catch_up(keeping)
    assert len(written) == 51
    db.connection.execute("DELETE FROM messages WHERE content = 'Line 7'")
    catch_up(keeping)
    before = texts(keeping, "s", limit=500)
    remove(db, "s")
    assert texts(keeping, "s", limit=500) == before
    assert len(before) == 450


def test_a_prune_in_the_middle_of_a_copy_loses_nothing(home, db, keeping, monkeypatch):
    at = chat(db, "s", "One", "Two")
    catch_up(keeping)
    bodies = Transcripts.bodies

    def prune_first(self, ids):
        with closing(StateWriter(home / "state.db")) as other:
            remove(other, "s")
        return bodies(self, ids)

    monkeypatch.setattr(Transcripts, "bodies", prune_first)
    db.add_message("s", at + 5, "user", "Three")
    catch_up(keeping)
    assert texts(keeping, "s") == ["One", "Two"]


def test_search_pages_through_copies_and_originals_by_time(db, keeping):
    now, expected = time.time() - 9000, []
    with db.connection:
        db.connection.execute("BEGIN")
        for name in "abc":
            db.start_session(name, now, "cli")
        for n in range(900):
            expected.append((name := "abc"[n % 3], db.add_message(name, now + n, "user", "Buoy")))
    catch_up(keeping)
    remove(db, "a", "b")
    pages = list(keeping.pages("search", q="buoy", limit=70))
    found = [(hit["conversation_id"], hit["message_id"]) for page in pages for hit in page["items"]]
    assert found == expected[::-1]
    assert (pages[-1]["total"], pages[-1]["total_is_exact"]) == (900, True)


def test_a_chain_that_goes_piece_by_piece_and_an_id_that_is_used_again(db, keeping):
    at = chat(db, "first", "Early", "Yes", age_days=3)
    db.end_session("first", at + 5, "compression")
    chat(db, "second", "Late", age_days=2, parent_session_id="first")
    catch_up(keeping)
    remove(db, "first")
    catch_up(keeping)
    assert texts(keeping, "first") == ["Early", "Yes"]
    assert [child["id"] for child in keeping.get("conversations/first")["children"]] == ["second"]
    remove(db, "second")
    catch_up(keeping)
    assert texts(keeping, "first") == texts(keeping, "second") == ["Early", "Yes", "Late"]
    assert keeping.column("conversations", "id", removed=True) == ["first"]
    chat(db, "again", "Before", age_days=2)
    catch_up(keeping)
    remove(db, "again")
    chat(db, "again", "After")
    catch_up(keeping)
    remove(db, "again")
    assert texts(keeping, "again") == ["Before", "After"]


def test_the_limits_drop_the_oldest_and_wider_ones_copy_again(home, db, state_dir):
    for age in range(1, 13):
        chat(db, f"s{age}", noise(age, 50_000), age_days=age)
    chat(db, "huge", *(noise(n, 50_000) for n in range(20, 29)), age_days=0.5)

    def kept(**limits):
        with run_app(home, state_dir, keep_transcripts=True, transcripts=limits) as api:
            catch_up(api)
            status = api.get("transcripts")
        assert (state_dir / "transcripts.db").stat().st_size <= status["max_size_bytes"]
        return status["sessions"], bool(status["dropped_until"])

    assert kept() == (13, False)
    assert kept(max_age_days=4.5) == (5, False)
    (state_dir / "transcripts.db").unlink()
    count, is_full = kept(max_size_mb=0.6)
    assert 5 < count < 10
    assert is_full
    remove(db, "huge", "s1", "s12")
    # Without the option, copies are read and none is dropped.
    with run_app(home, state_dir, transcripts={"max_age_days": 0.1}) as api:
        assert api.by("id", "conversations", removed=True).keys() == {"huge", "s1", "s12"}
        assert api.column("conversations", "kept_transcript", removed=True) == [
            "partial", "whole", "none",
        ]  # fmt: skip
        assert hits(api, noise(1, 50_000)[:17]) == [("s1", 1)]
    assert kept() == (12, False)


def test_a_forgotten_conversation_is_erased_and_not_copied_again(home, db, keeping, state_dir):
    def forget(*arguments):
        return run("forget", *arguments, "--home", home, "--state-dir", state_dir)

    chat(db, "gone", "Quixotic", title="Gone")
    chat(db, "helper", "Quixotic", source="subagent", parent_session_id="gone")
    at = chat(db, "live", "Quixotic")
    chat(db, "other", "Harbour")
    catch_up(keeping)
    remove(db, "helper", "gone", "other")
    assert len(hits(keeping, "quixotic")) == 3
    assert b"xot" in stored(state_dir)
    assert json.loads(forget("gone", "--json").stdout)["deleted_session_ids"] == ["gone", "helper"]
    assert forget("live").stdout.startswith("Deleted the copy of 1 session.")
    assert forget("never").exit_code == 1
    db.add_message("live", at + 5, "user", "Quixotic")
    catch_up(keeping)
    remove(db, "live")
    assert hits(keeping, "quixotic") == texts(keeping, "gone") == texts(keeping, "live") == []
    assert keeping.get("conversations/gone")["cost_usd"] == 0.5
    assert b"xot" not in stored(state_dir)
    assert hits(keeping, "harbour") == [("other", 4)]


def test_copies_follow_a_profile_through_a_rename_a_new_store_and_its_deletion(home, state_dir):
    with closing(StateWriter(home / "profiles/work/state.db")) as db:
        chat(db, "s", "Harbour")
        chat(db, "t", "Ferry")
        with run_app(home, state_dir, keep_transcripts=True) as api:
            catch_up(api)
        remove(db, "s")
    (home / "profiles/work").rename(home / "profiles/job")
    for _ in range(2):
        with run_app(home, state_dir, keep_transcripts=True) as api:
            catch_up(api)
            assert texts(api, "s", profile="job") == ["Harbour"]
            assert hits(api, "harbour", profile="job") == [("s", 1)]
        (state_dir / "store.db").unlink()
    with run_app(home, state_dir) as api:
        catch_up(api)
    (home / "profiles/job").rename(home.with_name("bin"))
    with run_app(home, state_dir) as api:
        assert api.get("conversations/t")["profile"] == "job (deleted)"
        assert texts(api, "t") == ["Ferry"]
        assert hits(api, "ferry") == [("t", 2)]


def test_a_damaged_file_is_named_and_left_alone(home, db, state_dir):
    chat(db, "s", "Harbour")
    chat(db, "live", "Harbour")
    with run_app(home, state_dir, keep_transcripts=True) as api:
        catch_up(api)
    remove(db, "s")
    (path := state_dir / "transcripts.db").write_bytes(b"damaged" * 1000)
    with run_app(home, state_dir, keep_transcripts=True) as api:
        catch_up(api)
        assert api.get("conversations/s")["kept_transcript"] == "unreadable"
        assert hits(api, "harbour") == [("live", 2)]
        for route in "conversations/s/messages", "transcripts", "findings":
            assert api.problems(route) == {str(path): "unreadable"}
        assert api.http.get("/api/conversations/s/export").status_code == 503
    assert path.read_bytes() == b"damaged" * 1000


def test_copies_of_the_first_format_stay_readable(home, db, state_dir):
    chat(db, "s", "Hello")
    with run_app(home, state_dir) as api:
        catch_up(api)
    remove(db, "s")
    with closing(sqlite3.connect(state_dir / "transcripts.db")) as copies:
        copies.executescript((CHECKOUT / "tests/stores/transcripts/format-1.sql").read_text())
    with run_app(home, state_dir) as api:
        assert hits(api, "buoys") == [("s", 3), ("s", 2), ("s", 1)]
        assert api.items("conversations/s/messages")[1]["tool_calls"][0]["error"] == "No buoys"


def test_every_recorded_conversation_survives_the_loss_of_its_database(
    recorded, open_api, tmp_path
):
    api = open_api(recorded.home, tmp_path / "keeping", keep_transcripts=True)
    catch_up(api)
    listed = api.items("conversations", limit=1000)
    intricate = [each for each in listed if each["compactions"] or each["subagents"]]
    assert intricate
    before = [inside(api, each["id"], each["profile"]) for each in intricate]
    for path in [*recorded.home.glob("state.db*"), *recorded.home.glob("profiles/*/state.db*")]:
        path.unlink()
    assert [inside(api, each["id"], each["profile"]) for each in intricate] == before
    removed = api.by("id", "conversations", removed=True, limit=1000)
    for each in listed:
        same = "title", "relation", "parent_id", "cost_usd", "tree", "session_ids", "message_count"
        assert [removed[each["id"]][name] for name in same] == [each[name] for name in same]


def test_a_conversation_outlives_the_real_prune(hermes, home, serve, tmp_path):
    hermes.python(
        "from hermes_state import SessionDB; db = SessionDB(); db.create_session('s', 'cli');"
        "db.append_message('s', 'user', input()); db.end_session('s', 'cli_close')",
        "Where is the harbour?",
    )
    write(
        config := tmp_path / "watch.toml", "keep_transcripts = true\n[transcripts]\nmax_size_mb = 5"
    )
    server = serve("--config", config)
    eventually(lambda: server.get("transcripts")["sessions"])
    pruning = hermes.start(
        "sessions", "prune", "--source", "cli", "--yes", stdout=subprocess.DEVNULL
    )
    assert pruning.wait(HERMES_PATIENCE_S) == 0
    eventually(lambda: server.get("conversations/s")["removed_at"])
    assert texts(server, "s") == ["Where is the harbour?"]
    assert hits(server, "harbour") == [("s", 1)]

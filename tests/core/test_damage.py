"""A source that cannot be read is named on its own topic, and everything else goes on working."""

import os
import shutil
import sqlite3
from contextlib import closing
from itertools import cycle

import pytest

from hermes_watch.demo.database import StateWriter
from hermes_watch.demo.files import write
from hermes_watch.hermes.files import MAX_FILE_BYTES
from hermes_watch.hermes.sessions.usage import Counters
from tests.support.full_home import build_full_home
from tests.support.homes import LIST_ROUTES, at, job, write_jobs
from tests.support.server import eventually

NOON = at("2026-01-05T12:00")
TOPICS_OF = {
    "state.db": {"sessions", "conversations", "costs", "projects"},
    "projects.db": {"projects"},
    "config.yaml": {"memory", "skills", "conversations", "cron", "costs"},
    "models_dev_cache.json": {"conversations", "costs"},
    "memories/MEMORY.md": {"memory"},
    "SOUL.md": {"memory"},
    "skills/.usage.json": {"skills"},
    "cron/jobs.json": {"cron"},
    "cron/executions.db": {"cron"},
    "cron/ticker_heartbeat": {"cron"},
    "logs/memwatch/broken-1.jsonl": {"memwatch"},
}
DAMAGES = {
    "garbage": lambda path: path.write_bytes(b"\xff\xfe\x00 not this\n" * 400),
    "folder": lambda path: path.mkdir(),
    "pipe": os.mkfifo,
    "link loop": lambda path: path.symlink_to(path),
}


@pytest.fixture(scope="module")
def full_home(tmp_path_factory):
    home = tmp_path_factory.mktemp("full") / "hermes"
    build_full_home(home, "delete")
    shutil.rmtree(home / "logs")
    (home / "logs/memwatch").mkdir(parents=True)
    return home


# test_recovery.py gives every source every damage.
@pytest.mark.parametrize(("source", "damage"), list(zip(TOPICS_OF, cycle(DAMAGES))))
def test_damage_is_named_on_its_own_topics_alone(full_home, home, api, source, damage):
    shutil.copytree(full_home, home, dirs_exist_ok=True)
    (home / source).unlink(missing_ok=True)
    DAMAGES[damage](home / source)
    for route in LIST_ROUTES:
        assert list(api.problems(route)) == [source] * (route in TOPICS_OF[source]), route


def test_a_torn_file_leaves_its_last_good_data_on_show_until_it_is_mended(home, api):
    write_jobs(home, job("first"))
    assert api.column("cron", "name") == ["first"]
    write(home / "cron/jobs.json", '{"jobs": [{"name": "sec')
    page = api.get("cron")
    assert page["items"][0]["name"] == "first"
    assert "not valid JSON" in page["problems"][0]["message"]
    assert page["problems"][0]["last_good_at"]
    write_jobs(home, job("second"))
    assert (api.column("cron", "name"), api.problems("cron")) == (["second"], {})


def test_a_truncated_database_is_corrupt_and_its_cost_unknown(full_home, home, api):
    (home / "state.db").write_bytes((full_home / "state.db").read_bytes()[:8192])
    assert api.problems("costs") == {"state.db": "corrupt"}
    assert api.get("costs")["overall"]["cost_usd"] is None


def test_corrupt_messages_do_not_hide_sessions_or_costs(home, api):
    with closing(StateWriter(home / "state.db", "delete")) as db:
        db.start_session("s", NOON, "cli", estimated_cost_usd=2)
        db.add_message("s", NOON, "user", "Hello")
        find = "SELECT rootpage FROM sqlite_master WHERE name = 'messages'"
        [page] = db.connection.execute(find).fetchone()
    with (home / "state.db").open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)
    assert api.get("costs")["overall"]["cost_usd"] == 2
    assert api.problems("sessions") == {"state.db": "corrupt"}


def test_a_missing_database_or_home_is_named_and_not_created(home, api):
    assert api.problems("sessions") == {"state.db": "missing"}
    home.rmdir()
    for route in LIST_ROUTES:
        assert (api.items(route), api.problems(route)) == ([], {str(home): "missing"})
    assert not home.exists()


def test_a_newer_schema_is_read_and_flagged(db, api):
    db.start_session("s", NOON, "cli")
    db.connection.execute("UPDATE schema_version SET version = 99")
    assert api.column("sessions", "id") == ["s"]
    assert api.problems("sessions") == {"state.db": "unknown_version"}


def test_a_counter_that_the_schema_lacks_is_unknown(db, api):
    db.start_session("s", NOON, "cli")
    db.add_usage("s", NOON, "large", Counters(1, 100, cost_usd=1))
    db.connection.execute("ALTER TABLE sessions DROP COLUMN estimated_cost_usd")
    overall = api.get("costs")["overall"]
    assert (overall["input_tokens"], overall["cost_usd"]) == (100, None)
    assert api.problems("costs") == {"state.db": "unknown_version"}


def test_another_programs_database_is_of_unknown_version(home, api):
    with closing(sqlite3.connect(home / "state.db")) as connection:
        connection.execute("CREATE TABLE other (x)")
    assert api.problems("sessions") == {"state.db": "unknown_version"}


@pytest.mark.slow
def test_a_locked_database_is_busy_and_then_recovers(home, api):
    with closing(StateWriter(home / "state.db", "delete")) as db:
        db.connection.execute("BEGIN EXCLUSIVE")
        db.start_session("s", NOON, "cli")
        assert api.problems("sessions") == {"state.db": "busy"}
        db.connection.commit()
    eventually(lambda: api.column("sessions", "id") == ["s"])


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("SOUL.md", "x" * (MAX_FILE_BYTES + 1)),
        ("config.yaml", "[" * 500 + "]" * 500),
        (
            "config.yaml",
            "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60)),
        ),
    ],
    ids=["size", "depth", "aliases"],
)
def test_input_past_a_limit_is_refused(home, api, source, text):
    write(home / source, text)
    assert api.problems("memory") == {source: "too_large"}


def test_a_problem_never_quotes_the_config(home, api):
    write(home / "config.yaml", "model:\n  api_key: hunter2: [\n")
    [problem] = api.get("memory")["problems"]
    assert "line 2" in problem["message"]
    assert "hunter2" not in problem["message"]

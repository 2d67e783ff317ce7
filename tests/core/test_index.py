"""The index can be thrown away at any time, and every answer is then the same."""

import random
import sqlite3
import stat
from contextlib import closing

import pytest

from tests.support.app import core_of, run_app
from tests.support.costs import make_call
from tests.support.full_home import build_full_home
from tests.support.homes import at

NOON = at("2026-01-05T12:00")
QUESTIONS = [
    ("sessions", {}),
    ("conversations", {"sort": "risk"}),
    ("costs", {"by": "conversation", "split": "model"}),
    ("logs", {}),
]


def answers(api):
    return [api.get(route, **query) for route, query in QUESTIONS]


@pytest.fixture
def expected(home, state_dir):
    """The answers for a home of which one session, with its log, is left only in our store."""
    build_full_home(home)
    with run_app(home, state_dir) as api:
        api.get("costs")
    with closing(sqlite3.connect(home / "state.db")) as connection:
        connection.executescript("DELETE FROM sessions WHERE id = 'chat'")
        connection.executescript("DELETE FROM session_model_usage WHERE session_id = 'chat'")
    (home / "logs/agent.log").write_text("")
    with run_app(home, state_dir) as api:
        assert api.get("costs")["pruned"]["total_tokens"] > 0
        return answers(api)


def overwrite_pages(path):
    """All but the first page, so that the file opens and its first query fails."""
    with path.open("r+b") as file:
        file.seek(4096)
        file.write(random.Random(0).randbytes(path.stat().st_size - 4096))


DAMAGE = {
    "deleted": lambda path: path.unlink(),
    "emptied": lambda path: path.write_bytes(b""),
    "garbage": lambda path: path.write_bytes(b"not a database\n" * 900),
    "torn": lambda path: path.write_bytes(path.read_bytes()[:40_000]),
    "overwritten": overwrite_pages,
}


@pytest.mark.slow
@pytest.mark.parametrize("damage", DAMAGE)
def test_an_index_that_was_damaged_between_runs_is_rebuilt(
    home, state_dir, expected, open_api, damage
):
    DAMAGE[damage](state_dir / "index.db")
    assert answers(open_api(home)) == expected


@pytest.mark.slow
def test_an_index_that_is_damaged_under_a_server_is_rebuilt_within_the_request(
    home, state_dir, expected, open_api
):
    api = open_api(home)
    answers(api)
    with (index := core_of(api).index).writing() as tables:
        tables.run("UPDATE session_rows SET json = 'damaged'")
    assert answers(api) == expected
    assert index.is_lost


def test_a_second_process_works_on_a_copy_and_leaves_the_index_alone(home, db, open_core, api):
    db.start_session("s", NOON, "cli")
    make_call(home, db, "s", NOON + 5, usd=0)
    assert api.get("costs")["overall"]["cost_usd"] is None
    with run_app(
        home, core_of(api).state_dir, prices={"large": {"input": 1000, "output": 0}}
    ) as other:
        assert other.get("costs")["overall"]["cost_usd"] == 1
        assert api.get("costs")["overall"]["cost_usd"] is None


def test_it_is_private_and_replaces_the_caches_of_the_release_before_it(
    home, db, state_dir, open_api
):
    for name in "books/" + "0" * 32, "sessions/" + "a" * 32, "sessions/notes.txt":
        (state_dir / name).parent.mkdir(parents=True, exist_ok=True)
        (state_dir / name).touch()
    open_api(home).get("sessions")
    assert not (state_dir / "books").exists()
    assert [path.name for path in (state_dir / "sessions").iterdir()] == ["notes.txt"]
    assert {stat.S_IMODE(path.stat().st_mode) for path in state_dir.glob("index.*")} == {0o600}

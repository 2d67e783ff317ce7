"""The limits in docs/deployment.md, and what users bring, all in one server with capped memory.

The client's patience is the cap on time.
"""

import json
import os
import sqlite3
import time
from contextlib import ExitStack, closing

import pytest
from websockets.exceptions import InvalidStatus

from hermes_watch.core.paging import MAX_LIMIT
from hermes_watch.core.sockets import MAX_CLIENTS
from hermes_watch.demo.database import StateWriter
from hermes_watch.demo.files import write
from hermes_watch.features.logs.collector import MAX_RECORD_BYTES
from hermes_watch.hermes.cron.jobs import MAX_JOBS
from hermes_watch.hermes.files import MAX_FILE_BYTES
from hermes_watch.hermes.sessions.usage import Counters
from hermes_watch.hermes.skill_library import MAX_FOLDERS
from tests.support.confined import with_memory_cap
from tests.support.homes import append_log, append_trace, job, log_line, write_jobs, write_skill
from tests.support.routes import visit_every_route
from tests.support.server import eventually, remove_in_use, run_server

pytestmark = pytest.mark.slow

MEMORY_CAP_MB = 768
FAR_PAST_THE_CAP = 8 * 2**30
ALIASES = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))


@pytest.fixture(scope="module")
def capped(tmp_path_factory):
    root = tmp_path_factory.mktemp("limits").resolve()
    flags = (
        "--home",
        root / "hermes",
        "--state-dir",
        root / "state",
        "--ink-dir",
        root / "hermes/ink",
    )
    with run_server(*flags, command=with_memory_cap(MEMORY_CAP_MB), log=root / "log") as server:
        yield server, root


@pytest.fixture
def server(capped):
    server, root = capped
    yield server
    assert (root / "log").read_text() == ""


@pytest.fixture
def home(capped):
    home = capped[1] / "hermes"
    (home / "ink").mkdir(parents=True)
    yield home
    remove_in_use(home)


@pytest.mark.parametrize(
    ("source", "route"),
    [
        ("SOUL.md", "memory"),
        ("config.yaml", "memory"),
        ("cron/jobs.json", "cron"),
        ("cron/output/a/2026-01-05_12-00-00.md", "cron/runs"),
        ("auth.json", "system"),
        ("models_dev_cache.json", "costs"),
        ("logs/agent.log", "logs"),
        ("logs/memwatch/tui-1.jsonl", "memwatch"),
        ("ink/chat.jsonl", "conversations"),
    ],
)
def test_a_file_far_larger_than_memory_is_refused(server, home, source, route):
    write(home / source, "")
    os.truncate(home / source, FAR_PAST_THE_CAP)
    assert server.problems(route)[source] == "too_large"


@pytest.mark.parametrize(
    ("source", "route", "text"),
    [
        ("config.yaml", "memory", "[" * 10**6),
        ("config.yaml", "memory", ALIASES),
        ("config.yaml", "memory", "- x\n" * 10**6),
        ("cron/jobs.json", "cron", "[" * 10**5),
        ("cron/jobs.json", "cron", json.dumps([{}] * (MAX_JOBS + 1))),
        ("cron/jobs.json", "cron", "[" + "{}," * (MAX_FILE_BYTES // 3 - 9) + "{}]"),
        ("auth.json", "system", "9" * 10**6),
    ],
    ids=["depth", "aliases", "nodes", "JSON depth", "jobs", "JSON values", "digits"],
)
def test_a_small_file_that_would_swell_is_refused(server, home, source, route, text):
    write(home / source, text)
    assert server.problems(route)[source] == "too_large"


def test_an_overlong_line_costs_that_line_alone(server, home):
    long = "x" * 2**23
    append_log(home, log_line("s", long), log_line("s", "After."))
    after, cut = server.column("logs", "message")
    assert (after, len(cut) <= MAX_RECORD_BYTES) == ("After.", True)
    append_trace(home, "tui-1", [(1000, 1), {"t": long}, (1001, 2)])
    assert server.get("memwatch/tui-1")["samples"] == 2


def test_links_that_loop_or_multiply_end(server, home):
    write_skill(home, "kitchen/tea")
    (home / "skills/kitchen/again").symlink_to(home / "skills")
    assert (server.column("skills", "name"), server.problems("skills")) == (["tea"], {})
    # 2**30 paths, with no loop among them.
    (home / "maze/5").mkdir(parents=True)
    for level in range(5):
        (folder := home / f"maze/{level}").mkdir()
        for number in range(64):
            (folder / str(number)).symlink_to(f"../{level + 1}")
    (home / "skills/maze").symlink_to(home / "maze/0")
    [problem] = server.get("skills")["problems"]
    assert f"{MAX_FOLDERS:,} folders" in problem["message"]


def test_a_query_that_never_ends_is_given_up(server, home):
    endless = "WITH RECURSIVE n(i) AS (VALUES (1) UNION ALL SELECT i FROM n) SELECT i FROM n"
    with closing(sqlite3.connect(home / "kanban.db")) as connection:
        connection.execute(f"CREATE VIEW tasks AS SELECT i AS status FROM ({endless}) WHERE i = 0")
    [problem] = server.get("system")["problems"]
    assert (problem["kind"], "too long" in problem["message"]) == ("busy", True)


def test_a_page_past_the_limit_is_refused(server):
    response = server.http.get("/api/sessions", params={"limit": MAX_LIMIT + 1})
    assert (response.status_code, str(MAX_LIMIT) in response.json()["detail"]) == (422, True)


def test_a_client_past_the_limit_is_refused_and_the_others_are_served(server, home):
    with ExitStack() as stack:
        clients = [stack.enter_context(server.listen()) for _ in range(MAX_CLIENTS)]
        for path in "/ws", "/api/findings/ws":
            with pytest.raises(InvalidStatus) as refusal:
                stack.enter_context(server.listen(path))
            assert refusal.value.response.status_code == 503
            assert b"limit" in refusal.value.response.body
        write(home / "SOUL.md", "Changed.")
        for client in clients:
            client.until("memory", lambda: True)
    eventually(lambda: server.get("status")["clients"] == 0)


def test_what_users_bring_is_served_whole(server, home):
    """1.7 MB messages, 300 jobs and 10 profiles."""
    at, long = time.time() - 9000, "Une marée. " * 150_000 + "needle"
    for profile in home, *(home / f"profiles/p{number}" for number in range(9)):
        with closing(StateWriter(profile / "state.db")) as db:
            db.start_session(profile.name, at, "cli")
            db.add_usage(profile.name, at, "large", Counters(1, 100, cost_usd=1))
            for role in "user", "assistant", "tool":
                db.add_message(profile.name, at, role, long if profile.name == "p8" else "Short.")
    hourly = ({"kind": "cron", "expr": f"{n % 60} {n // 60}-23 * * *"} for n in range(300))
    write_jobs(home, *(job(f"job-{n}", schedule=each) for n, each in enumerate(hourly)))
    totals = {"conversations": 10, "system": 10, "cron": 300}
    assert {route: server.get(route)["total"] for route in totals} == totals
    # The server has been reading these profiles while they were made.
    costs = eventually(lambda: (page := server.get("costs"))["problems"] == [] and page)
    assert costs["overall"]["cost_usd"] == 10, costs
    assert server.get("conversations/p8/messages/2")["content"] == long
    # A page of a search has a time limit, which a busy machine can use up.
    assert any(page["items"] for page in server.pages("search", q="needle"))
    visit_every_route(server.http, may_be_empty=True)
